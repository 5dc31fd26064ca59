"""The record store: rows as they were read, the records merged from them, and their roll-ups."""
