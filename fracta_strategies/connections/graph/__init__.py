"""The FalkorDB client and the embedded server."""
