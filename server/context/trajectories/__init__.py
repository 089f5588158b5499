"""Sessions as training data: writing them out, and fitting runs to a number of tokens."""
