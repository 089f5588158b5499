"""A strict model server that follows a script, for tests and benchmarks."""
