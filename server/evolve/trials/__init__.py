"""Does a skill help here? The agent works on tasks with and without it, in scratch copies."""
