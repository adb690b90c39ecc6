"""From a spec and its tables to a result. No I/O: routes and workers call the same code."""
