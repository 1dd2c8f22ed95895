"""Calling MCP tools, directly or through the gateway."""
