"""The measures of a 2×2 table, and their intervals."""
