"""What was acknowledged outlives kill -9."""

import itertools
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from fracta_platform.supervisor.record import SupervisorRecord
from fracta_strategies import FractaError
from tests.support.projects import running_platform
from tests.support.swarm import Api, make_repository, swarm_project, until
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    project = swarm_project(make_repository(tmp_path_factory.mktemp("project")), reaper={"max_concurrent": 8})
    with running_platform(project.root) as platform:
        yield platform


def test_a_hundred_spawns_at_once_never_have_more_than_eight_running_and_all_complete(platform, tmp_path):
    api, names = Api(platform.project, platform.token()), [f"many-{n}" for n in range(100)]
    script = f"echo + >> {tmp_path}/tally; {until(tmp_path / 'go')}; echo - >> {tmp_path}/tally"
    with ThreadPoolExecutor(100) as pool:
        list(pool.map(lambda name: api.spawn(name, script), names))
    eventually(lambda: (tmp_path / "tally").read_text().count("+") == 8)
    (tmp_path / "go").touch()

    assert {api.ended(name)["status"] for name in names} == {"completed"}
    changes = [1 if mark == "+" else -1 for mark in (tmp_path / "tally").read_text().split()]
    assert (len(changes), max(itertools.accumulate(changes))) == (200, 8)


def test_agents_and_mail_outlive_the_control_plane(platform, tmp_path):
    api, names = Api(platform.project, platform.token()), [f"survivor-{n}" for n in range(10)]
    for name in names:
        api.spawn(name, f"echo begun; {until(tmp_path / 'go')}; echo ended")
    eventually(lambda: sum(api.log(name) == "begun\n" for name in names) == 8)
    pid, sent, read = platform.part("control-plane")["pid"], [], []

    def send():
        for n in itertools.count():
            if not api.request("POST", "/messages", {"to": "chessmaster", "message": str(n)}).is_success:
                return
            sent.append(str(n))

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        eventually(lambda: len(sent) >= 20)
        read += api.inbox()
        os.kill(pid, signal.SIGKILL)
        assert sending.exception()
    (tmp_path / "go").touch()
    eventually(lambda: (part := platform.part("control-plane"))["pid"] != pid and part["state"] == "ready")

    assert {(api.ended(name)["status"], api.log(name)) for name in names} == {("completed", "begun\nended\n")}
    while more := api.inbox():
        read += more
    assert [text for _, text in read] in (sent, [*sent, str(len(sent))])  # The last may have lost only its reply.


def test_graph_writes_outlive_twenty_kills_of_the_graph_and_of_the_whole_platform(platform):
    token, acknowledged, done = platform.token(), [], threading.Event()

    def write():
        for n in itertools.takewhile(lambda _: not done.wait(0.01), itertools.count()):
            with suppress(FractaError):
                platform.call("graph_update", {"cypher": "CREATE (:Write {n: $n})", "params": {"n": n}}, token=token)
                acknowledged.append(n)

    def await_writes():
        enough = len(acknowledged) + 3
        eventually(lambda: len(acknowledged) >= enough)

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            for kill in range(20):
                await_writes()
                whole = kill % 4 == 3
                top = SupervisorRecord.read(platform.project).supervisor.pid if whole else platform.part("graph")["pid"]
                for process in [*psutil.Process(top).children(recursive=True), psutil.Process(top)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                if whole:
                    platform.fracta("up")
            await_writes()
        finally:
            done.set()
        writing.result()

    kept = platform.call("graph_query", {"cypher": "MATCH (w:Write) RETURN collect(w.n) AS ns"})["rows"][0]["ns"]
    assert (set(acknowledged) - set(kept), len(set(kept))) == (set(), len(kept))
