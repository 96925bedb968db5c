"""A result's rules: how they are built, stored, worded, applied and written as SQL."""
