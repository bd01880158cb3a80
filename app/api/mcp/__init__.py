"""MCP, on the same threads as the HTTP API."""
