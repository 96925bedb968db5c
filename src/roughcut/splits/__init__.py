"""`reduce` under scales="auto": columns, cuts and groups chosen together, on the raw values."""
