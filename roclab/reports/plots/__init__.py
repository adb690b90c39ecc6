"""The plots of a result, one kind to a file. `catalogue` lists them."""
