"""One short file for each algorithm. No frames and no printing."""
