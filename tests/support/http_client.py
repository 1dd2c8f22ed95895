"""An HTTP client for servers on loopback."""

import httpx2

from tests.support.waiting import PATIENCE


def plain_client(**options):
    """There is no TLS here, and loading the certificates would cost more than most requests."""
    return httpx2.Client(timeout=PATIENCE, trust_env=False, verify=False, **options)
