"""The pipeline that every run goes through, and its result."""
