"""The result, its file format, and what can be made from it."""
