"""Tools of the MCP servers that the user's settings name. Only `servers` and below import the SDK."""
