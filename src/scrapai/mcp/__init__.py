"""The MCP server: a thin shell over the client, for agents."""
