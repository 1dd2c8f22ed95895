"""Watches the embedded FalkorDB for a query that it cannot stop itself.

FalkorDB checks a query's time and memory between rows, never inside one expression, and such a query holds up every
write. The only cure is to end the server. It loses nothing that it has acknowledged, and is started again.
"""

import time
from contextlib import closing
from typing import Any

import redis

from fracta_strategies.host import QUERY_SECONDS

POLL_SECONDS = 0.25
MAX_SECONDS = QUERY_SECONDS + 5  # no client of ours allows a query longer
MAX_GROWTH_BYTES = 2 * 2**30  # twice what the server allows a query


def watch(url: str, max_seconds: float = MAX_SECONDS, max_growth_bytes: int = MAX_GROWTH_BYTES) -> str:
    """Returns when the server has ended or must be ended, and says why."""
    text = {"decode_responses": True, "encoding_errors": "replace"}  # a query's text may be cut inside a character
    with closing(redis.Redis.from_url(url, protocol=2, socket_timeout=2 * MAX_SECONDS, **text)) as server:
        try:
            before = previous = _memory(server)
            while True:
                seconds, memory = _longest_query(server), _memory(server)
                before = previous if seconds < POLL_SECONDS else before
                if seconds > max_seconds:
                    return f"a query could not be stopped after {max_seconds:g} s"
                if seconds and memory - before > max_growth_bytes:
                    return f"a query took more than {max_growth_bytes // 2**20:,} MB"
                previous = memory
                time.sleep(POLL_SECONDS)
        except redis.ConnectionError:
            return "its process is gone"
        except redis.TimeoutError:
            return "it stopped answering"


def _memory(server: redis.Redis) -> int:
    return int(server.info("memory")["used_memory"])


def _longest_query(server: Any) -> float:
    _, running = server.execute_command("GRAPH.INFO", "RunningQueries")
    durations = (dict(zip(each[::2], each[1::2], strict=True))["Execution duration"] for each in running)
    return max(map(float, durations), default=0.0) / 1000
