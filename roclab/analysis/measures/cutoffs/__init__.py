"""Cutoffs: where each falls, its 2×2 table, and how well it will hold up."""
