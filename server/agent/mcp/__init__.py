"""Tools of the MCP servers that the user's settings name. Reading their settings does not import the SDK."""
