"""Semaphores that share their slots fairly among callers.

A free slot goes to the caller that holds the fewest, then to the one that was served longest ago. So one caller's
backlog delays another only until the next slot is free. Each caller's own requests are served in order.
"""

import asyncio
import itertools
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

CHECK_SECONDS = 0.5  # How often a waiting thread asks whether its caller is still there.

Busy = Callable[[str], Exception]
"""Makes the error for a request that gets no slot, from the reason."""


@dataclass(eq=False)
class Ticket:
    caller: str
    wake: Callable[[], object]
    granted: bool = False


@dataclass
class _CallerState:
    waiting: deque[Ticket] = field(default_factory=deque)
    held: int = 0
    last_served: int = 0


class FairQueue:
    """The scheduling order, for both semaphores. It never blocks, and has no lock."""

    def __init__(self, slots: int, max_waiting: int, busy: Busy) -> None:
        self._free, self._max_waiting, self._busy = slots, max_waiting, busy
        self._callers: dict[str, _CallerState] = {}
        self._grants = itertools.count(1)

    def enter(self, caller: str, wake: Callable[[], object]) -> Ticket:
        """Calls `wake` once the ticket has a slot. A full queue still takes one request from each other caller."""
        state = self._callers.setdefault(caller, _CallerState())
        if state.waiting and sum(len(each.waiting) for each in self._callers.values()) >= self._max_waiting:
            raise self._busy(f"{self._max_waiting} requests are already waiting")
        state.waiting.append(ticket := Ticket(caller, wake))
        self._grant()
        return ticket

    def leave(self, ticket: Ticket) -> None:
        """Give back its slot, or stop waiting for one."""
        state = self._callers[ticket.caller]
        if ticket.granted:
            state.held -= 1
            self._free += 1
        else:
            state.waiting.remove(ticket)
        if not state.held and not state.waiting:
            del self._callers[ticket.caller]
        self._grant()

    def _grant(self) -> None:
        while self._free and (waiting := [state for state in self._callers.values() if state.waiting]):
            state = min(waiting, key=lambda each: (each.held, each.last_served))
            self._free -= 1
            state.held += 1
            state.last_served = next(self._grants)
            ticket = state.waiting.popleft()
            ticket.granted = True
            ticket.wake()


class FairSemaphore:
    """For threads."""

    def __init__(self, slots: int, *, max_waiting: int, max_wait_seconds: float, busy: Busy) -> None:
        self._queue = FairQueue(slots, max_waiting, busy)
        self._max_wait_seconds, self._busy = max_wait_seconds, busy
        self._lock = threading.Lock()

    @contextmanager
    def slot(self, caller: str, check: Callable[[], object] = lambda: None) -> Iterator[None]:
        """`check` is called while waiting, and raises to give up."""
        granted, deadline = threading.Event(), time.monotonic() + self._max_wait_seconds
        with self._lock:
            ticket = self._queue.enter(caller, granted.set)
        try:
            while not granted.wait(min(CHECK_SECONDS, deadline - time.monotonic())):
                if time.monotonic() >= deadline:
                    raise self._busy(f"no slot came free in {self._max_wait_seconds:g} s")
                check()
            yield
        finally:
            with self._lock:
                self._queue.leave(ticket)


class AsyncFairSemaphore:
    """For the tasks of one event loop. Waiting takes no thread, and a task that is cancelled leaves the queue."""

    def __init__(self, slots: int, *, max_waiting: int, max_wait_seconds: float, busy: Busy) -> None:
        self._queue = FairQueue(slots, max_waiting, busy)
        self._max_wait_seconds, self._busy = max_wait_seconds, busy

    @asynccontextmanager
    async def slot(self, caller: str) -> AsyncIterator[None]:
        granted = asyncio.Event()
        ticket = self._queue.enter(caller, granted.set)
        try:
            try:
                await asyncio.wait_for(granted.wait(), self._max_wait_seconds)
            except TimeoutError:
                raise self._busy(f"no slot came free in {self._max_wait_seconds:g} s") from None
            yield
        finally:
            self._queue.leave(ticket)
