"""Sends tasks through Celery and Redis to workers that share no disk with the gateway.

Celery's message holds only an id. The request is stored under that id, and a worker claims it by deleting it. So it
runs at most once however often the message is delivered, and its token is never logged. Replies come back on a list.

A caller with no other run in progress on this gateway goes ahead of every caller's backlog.
"""

import asyncio
import time
import uuid
from collections import Counter
from contextlib import suppress
from typing import Any, cast

from anyio import to_thread
from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError
from redis.asyncio import Redis

from fracta_platform.config.project import Project
from fracta_platform.config.secrets import expand
from fracta_platform.errors import ConfigError
from fracta_platform.runner.errors import busy, interrupted
from fracta_platform.runner.pool import MAX_WAIT_SECONDS, MAX_WAITING
from fracta_platform.runner.replies import Heartbeat, read_reply
from fracta_platform.runner.task_messages import DataTask, Task

QUEUE = "fracta-runs"
FIRST, BACKLOG = 0, 9
"""Celery's priorities. Workers take the lower first."""
_SEPARATOR = ":"
_LISTS = (QUEUE, f"{QUEUE}{_SEPARATOR}{BACKLOG}")  # Celery keeps a list for each priority.
TASK = "fracta.run"
POLL_SECONDS = 2
SILENCE_SECONDS = 10.0  # Twenty heartbeats. A worker that misses them all is considered dead.
KEEP_SECONDS = 60  # RunKeys expire this long after their owner last refreshed them.
CONNECTION: dict[str, Any] = {"socket_connect_timeout": 5, "socket_timeout": 15}


class RunKeys:
    def __init__(self, run: str) -> None:
        self.run = run
        self.request = f"fracta:run:{run}:request"
        self.replies = f"fracta:run:{run}:replies"
        self.waiting = f"fracta:run:{run}:wanted"  # Exists while a gateway is waiting for the answer.


def broker_url(project: Project) -> str:
    url = expand(project.config.strategy.broker_url or "")
    if not url.startswith(("redis://", "rediss://")):
        raise ConfigError("Celery needs strategy.broker_url in fracta.yaml, such as redis://redis:6379/0.")
    return url


def celery_app(url: str) -> Celery:
    app = Celery("fracta", broker=url, set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        worker_disable_prefetch=True,  # A busy worker leaves the queue to the others.
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options=CONNECTION | {"priority_steps": [FIRST, BACKLOG], "sep": _SEPARATOR},
        broker_use_ssl={"ssl_cert_reqs": "required"} if url.startswith("rediss://") else None,
    )
    return app


class Broker:
    """The gateway's side of the queue. The other side is worker.py."""

    def __init__(self, url: str) -> None:
        self._app = celery_app(url)
        self._redis = Redis.from_url(url, max_connections=4 * MAX_WAITING, **CONNECTION)
        self._in_progress: Counter[str] = Counter()

    async def close(self) -> None:
        await self._redis.aclose()
        self._app.close()

    async def ask(self, request: Task | DataTask, on_progress: Heartbeat | None = None) -> bytes:
        keys = RunKeys(uuid.uuid4().hex)
        priority = BACKLOG if self._in_progress[request.caller] else FIRST
        self._in_progress[request.caller] += 1
        try:
            if priority == BACKLOG and await self._queued() >= MAX_WAITING:
                raise busy(f"{MAX_WAITING} runs are already waiting for a worker")
            await self._redis.set(keys.waiting, 1, ex=KEEP_SECONDS)
            await self._redis.set(keys.request, request.encoded(), ex=KEEP_SECONDS)
            await self._enqueue(keys, priority)
            return await read_reply(lambda: self._receive(keys, priority), on_progress)
        except (RedisError, OperationalError) as error:
            raise interrupted(f"the broker cannot be reached ({type(error).__name__})") from None
        finally:
            self._in_progress -= Counter([request.caller])
            with suppress(RedisError):
                await asyncio.shield(self._redis.delete(keys.request, keys.waiting, keys.replies))

    async def _receive(self, keys: RunKeys, priority: int) -> bytes:
        sent_at = alive_at = time.monotonic()
        while True:
            await self._redis.expire(keys.waiting, KEEP_SECONDS)
            if reply := await self._redis.blpop([keys.replies], POLL_SECONDS):
                return cast(bytes, reply[1])
            now = time.monotonic()
            if await self._redis.expire(keys.request, KEEP_SECONDS):  # No worker has claimed it yet.
                alive_at = now
                if now - sent_at > MAX_WAIT_SECONDS:
                    raise busy(f"no worker took the run in {MAX_WAIT_SECONDS:g} s")
                if not await self._queued():  # A worker took the message, and died before it claimed the run.
                    await self._enqueue(keys, priority)
            elif now - alive_at > SILENCE_SECONDS:
                raise interrupted("its worker stopped answering")

    async def _queued(self) -> int:
        return sum([int(await self._redis.llen(name)) for name in _LISTS])

    async def _enqueue(self, keys: RunKeys, priority: int) -> None:
        await to_thread.run_sync(lambda: self._app.send_task(TASK, [keys.run], priority=priority))
