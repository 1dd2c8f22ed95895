"""Datasets on the gateway: table references, loading, querying, capture, and saving a query as a strategy."""
