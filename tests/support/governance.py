"""Synthetic runs for the governance ledger."""

import secrets

from fracta_platform.governance.ledger import FinishedRun
from fracta_platform.governance.revision import StrategyRevision

EDITION = StrategyRevision("count-logins", "1", "code-a")


def finished(failed_in=None, *, seconds=1.0, partial=False, uncounted_reason=None, session_id=None):
    """A run that completed, or that failed in the given phase."""
    result = {"status": "complete", "receipt": {"partial": partial, "tables": {"logins": {"rows": 10, "bytes": 5000}}}}
    if failed_in:
        result |= {"status": "error", "structured_error": {"phase": failed_in}}
    return FinishedRun(
        session_id or secrets.token_hex(10), "dana", "person:dana", result, seconds, 200, uncounted_reason
    )
