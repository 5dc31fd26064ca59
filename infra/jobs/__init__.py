"""Durable jobs. The jobs table is the truth; the broker only wakes workers."""
