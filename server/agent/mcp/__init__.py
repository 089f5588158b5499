"""Tools of the MCP servers that the user's settings name. `config` does not import the SDK."""
