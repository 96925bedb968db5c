"""Files and frames → named, typed columns."""
