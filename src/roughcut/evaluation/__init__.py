"""Cross-validation: of a whole search, and of the prefixes of one."""
