"""What a search found, as frozen data, and how it applies to new rows."""
