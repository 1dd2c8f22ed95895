"""Parsers in plain Python, which file formats and tool replies share."""
