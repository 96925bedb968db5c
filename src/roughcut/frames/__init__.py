"""Arrays and frames as named, typed columns."""
