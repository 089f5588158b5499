"""What every layer shares. Knows nothing of the layers above it."""
