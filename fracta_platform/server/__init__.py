"""Serving HTTP and MCP: authentication, routes and tool definitions."""
