"""The `nightdesk` command: parses arguments, calls an operation, prints the result."""
