"""Times are stored as seconds since the epoch, and shown as ISO 8601 in UTC."""

from datetime import UTC, datetime


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def time_stamp() -> str:
    """Names a saved state. It is valid in a ref and in a file name, and sorts by time."""
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%S.%fZ")
