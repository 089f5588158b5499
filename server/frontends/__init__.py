"""The ways in. Each knows one protocol, and none knows another."""
