"""One reader for each format. Each gives a Sheet, and leaves the meaning of cells to others."""
