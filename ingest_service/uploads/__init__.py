"""From an uploaded file to checked rows."""
