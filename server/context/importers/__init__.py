"""Readers of other agents' transcripts. They change nothing, and know nothing of the log."""
