"""What the hub and team sync share: reaching a remote, reading what came, and merging it."""
