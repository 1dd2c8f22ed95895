"""Fetching rows from an MCP tool: templates, paging and replies."""
