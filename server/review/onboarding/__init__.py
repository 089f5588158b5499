"""`nightdesk learn`: lessons from the repository's history and from other agents' sessions."""
