"""A folder of files, or one huge file, read in parts."""
