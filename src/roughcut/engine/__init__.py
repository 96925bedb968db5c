"""Integers only: refine a partition, score candidates, find a conflict."""
