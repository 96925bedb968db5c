"""Files to typed tables, and back. Nothing is imported here, so that saving a model needs no polars."""
