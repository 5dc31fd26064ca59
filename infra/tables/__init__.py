"""The one reader of uploaded tables."""
