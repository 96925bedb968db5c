"""`reduce`: the core, the forward search, pruning and coarsening."""
