"""The bootstrap: random weights, the curves that they give, and limits from those."""
