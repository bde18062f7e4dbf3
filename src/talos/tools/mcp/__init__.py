"""MCP servers. Only `connection` imports the SDK, which takes most of a second."""
