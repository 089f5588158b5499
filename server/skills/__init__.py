"""What was learned: skills and memory, in git. Knows nothing of sessions or models."""
