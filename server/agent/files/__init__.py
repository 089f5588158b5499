"""The user's files: reading, editing, undo and feedback."""
