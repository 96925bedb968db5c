"""Keys and functional dependencies of a table with no target, on its raw values."""
