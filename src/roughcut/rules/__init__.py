"""A result's rules: how they are learned, stored, worded, applied and written as SQL."""
