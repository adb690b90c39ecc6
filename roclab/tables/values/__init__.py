"""What a cell means: a number, a label, a unit, a time, or no result."""
