"""Real servers and synthetic studies, for the tests and the benchmarks."""
