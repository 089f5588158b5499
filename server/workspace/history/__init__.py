"""What the user's git history says about where changes go. Nothing here calls a model."""
