"""The exact searches: every reduct, the shortest, and every combination of scales."""
