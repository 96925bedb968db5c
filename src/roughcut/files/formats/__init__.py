"""One adapter for each format, from bytes to a grid of cells."""
