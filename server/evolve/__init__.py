"""Measured improvement: the evolver and skill trials."""
