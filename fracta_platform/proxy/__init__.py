"""The gateway: one MCP endpoint for every backend's tools and for our own."""
