"""Callers take turns for the runner's processes."""

from concurrent.futures import ThreadPoolExecutor

from fracta_platform.util.fair_semaphore import FairQueue
from tests.support.runner import GATED
from tests.support.waiting import PATIENCE, eventually


def test_one_callers_backlog_delays_another_only_until_a_process_is_free(write, run, tmp_path, monkeypatch):
    entered, enter = [], FairQueue.enter
    monkeypatch.setattr(FairQueue, "enter", lambda *given: (enter(*given), entered.append(given))[0])
    write("held", GATED, params={"folder": {"type": "str"}, "n": {"type": "int"}})
    write("trivial")
    with ThreadPoolExecutor(7) as threads:
        try:
            for n in range(6):
                threads.submit(run, "held", params={"folder": str(tmp_path), "n": n})
                eventually(lambda n=n: len(entered) > n)
            trivial = threads.submit(run, "trivial", "author")
            eventually(lambda: len(entered) == 7)
            (tmp_path / "end-0").touch()
            assert trivial.result(PATIENCE)["result"] == 1
            assert not (tmp_path / "began-3").exists()
        finally:
            for n in range(6):
                (tmp_path / f"end-{n}").touch()
