"""The encoded table and its target."""
