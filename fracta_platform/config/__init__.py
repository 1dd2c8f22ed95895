"""fracta.yaml, secrets, and where a project keeps its state."""
