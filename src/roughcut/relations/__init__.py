"""Reducts under relations in which rows are alike without being equal, and ensembles of bireducts."""
