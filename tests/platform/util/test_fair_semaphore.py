import asyncio
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_platform.util.fair_semaphore import AsyncFairSemaphore, FairQueue, FairSemaphore


class BusyError(Exception):
    pass


def served_order(slots, callers):
    """All arrive at once, and each ends in the order in which it began."""
    queue, order, tickets = FairQueue(slots, 100, BusyError), [], []
    for index, caller in enumerate(callers):
        tickets.append(queue.enter(caller, lambda index=index: order.append(index)))
    for position in range(len(callers)):
        queue.leave(tickets[order[position]])
    return "".join(callers[index] for index in order)


@pytest.mark.parametrize(
    ("slots", "arrived", "served"), [(2, "aaaaaab", "aabaaaa"), (1, "aaabbbcc", "abcabcab"), (1, "abc", "abc")]
)
def test_callers_take_turns(slots, arrived, served):
    assert served_order(slots, arrived) == served


def test_a_caller_that_fills_the_queue_shuts_out_only_itself():
    queue = FairQueue(1, 2, BusyError)
    first, *_ = [queue.enter("a", list) for _ in range(3)]
    with pytest.raises(BusyError, match="2 requests are already waiting"):
        queue.enter("a", list)
    other = queue.enter("b", list)
    queue.leave(first)
    assert other.granted


@given(st.integers(1, 3), st.lists(st.sampled_from("abc") | st.integers(0, 20)))
def test_no_slot_is_idle_or_shared_whoever_leaves(slots, events):
    queue, present = FairQueue(slots, 4, BusyError), []
    for event in events:
        if isinstance(event, str):
            with suppress(BusyError):
                present.append(queue.enter(event, list))
        elif present:
            queue.leave(present.pop(event % len(present)))
        assert sum(ticket.granted for ticket in present) == min(slots, len(present))


def test_a_thread_that_waits_too_long_is_refused_and_takes_no_slot():
    semaphore = FairSemaphore(1, max_waiting=5, max_wait_seconds=0.01, busy=BusyError)
    for _ in range(2):
        with semaphore.slot("a"), pytest.raises(BusyError, match="no slot came free"), semaphore.slot("b"):
            pass


def test_a_task_that_is_cancelled_or_waits_too_long_never_runs():
    semaphore, ran = AsyncFairSemaphore(1, max_waiting=5, max_wait_seconds=0.01, busy=BusyError), []

    async def work(caller):
        async with semaphore.slot(caller):
            ran.append(caller)

    async def main():
        async with semaphore.slot("holder"):
            cancelled = asyncio.create_task(work("cancelled"))
            await asyncio.sleep(0)
            cancelled.cancel()
            with pytest.raises(BusyError, match="no slot came free"):
                await work("late")
        await work("next")

    asyncio.run(main())
    assert ran == ["next"]
