"""Every measured figure of the project. Run `python -m benchmarks --help`."""
