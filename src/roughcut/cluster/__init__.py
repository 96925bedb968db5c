"""Everything that runs on Dask, for tables larger than memory."""
