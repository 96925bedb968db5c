"""Learn the ladders of a table in parts, and encode it on the workers."""
