"""Small helpers that know nothing of strategies."""
