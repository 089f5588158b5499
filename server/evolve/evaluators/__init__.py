"""The evaluators that a spec can name."""
