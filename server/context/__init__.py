"""What happened: the session log and what is made from it. Knows nothing of skills or providers."""
