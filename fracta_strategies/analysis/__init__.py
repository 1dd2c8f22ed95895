"""What can be learned about a strategy without running it."""
