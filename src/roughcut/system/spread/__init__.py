"""Encoding a table that is on Dask's workers, to the same ladders as in memory."""
