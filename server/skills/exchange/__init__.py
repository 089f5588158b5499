"""What the hub and team sync share: reaching a remote, and reading and showing what came."""
