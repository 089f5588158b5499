"""Notices what the user made of the agent's edits."""
