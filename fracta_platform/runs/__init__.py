"""Runs as the gateway sees them: their sessions in the store, and waiting for their answers."""
