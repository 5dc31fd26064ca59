"""Failure types; reports and orders reconciled into failures and unnecessary layovers."""
