"""Undoing what an export did to a log's records, once for every log type. Nothing here knows a log type."""
