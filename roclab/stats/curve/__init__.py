"""One ROC curve: its tally, its areas and heights, and its cutoffs."""
