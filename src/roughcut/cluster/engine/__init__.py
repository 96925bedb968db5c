"""The engine on Dask: the same kernels, with the records on the workers."""
