"""Cross-validation of a whole search: its folds, and the judge of each."""
