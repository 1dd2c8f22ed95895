"""File formats, one in each file."""
