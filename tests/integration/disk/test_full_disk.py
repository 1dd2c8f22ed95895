"""The real platform on a small tmpfs that fills up. Mounting one needs root."""

import os
import signal
import subprocess
from contextlib import suppress
from functools import partial

import pytest

from fracta_platform.supervisor.control import status_of
from tests.support.projects import fracta, running_platform
from tests.support.small_strategies import write_step
from tests.support.swarm import Api, make_repository, swarm_project, until
from tests.support.waiting import eventually


@pytest.fixture
def disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder], check=False).returncode:
        pytest.skip("a tmpfs cannot be mounted")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
        for _ in range(64):
            file.write(bytes(2**20))


def test_the_platform_stays_up_names_the_disk_and_recovers(disk, tmp_path):
    project, full = swarm_project(make_repository(disk / "project")), f"disk at {disk} is full"
    with running_platform(project.root) as platform:
        api = Api(project, platform.token())
        script = f"touch {tmp_path}/begun; {until(tmp_path / 'go')}; seq 5000 && touch {tmp_path}/done"
        api.spawn("a", script)
        eventually((tmp_path / "begun").exists)
        supervisor, runner = status_of(project)["pid"], platform.part("runner")["pid"]

        fill(disk)
        os.kill(runner, signal.SIGKILL)  # so that the supervisor has something to record
        (tmp_path / "go").touch()
        doctor = platform.fracta("doctor", check=False)
        assert (doctor.returncode, full in doctor.stdout) == (1, True), doctor.stdout + doctor.stderr
        status = platform.fracta("status", check=False)
        assert (status.returncode, full in status.stderr) == (1, True)
        assert full in api.refused(503, "POST", "/agents", {"task": "b", "contract": "true"})
        assert full in api.refused(503, "POST", "/messages", {"to": "a", "message": "x" * 5000})
        eventually((tmp_path / "done").exists)
        assert api.agent("a")["status"] != "failed"

        (disk / "filler").unlink()
        assert api.ended("a")["status"] == "completed"
        assert api.log("a").split() == [str(number) for number in range(1, 5001)]
        eventually(lambda: status_of(project)["ready"])
        assert status_of(project)["pid"] == supervisor
        api.run("b")
        assert not list(project.state_dir.glob(".*.json.*"))


def test_runs_and_graph_writes_name_the_disk_and_work_again(disk):
    project, full = swarm_project(disk / "project"), f"disk at {disk} is full"
    write_step(project.root / "strategies", "return 42")
    with running_platform(project.root) as platform:
        api = Api(project, platform.token())
        run = partial(api.tool, "strategy_run", name="probe")
        write = partial(api.tool, "graph_update", cypher="CREATE (:Note {text: $text})", params={"text": "x" * 9000})
        eventually(lambda: status_of(project)["ready"])
        assert not run().is_error
        assert not write().is_error

        fill(disk)
        assert full in str(run())
        assert full in str(write())
        assert full in api.refused(503, "POST", "/graph/undo", {})
        assert full in api.refused(503, "POST", "/graph/import", {"format": 1, "nodes": []})
        assert full in platform.fracta("status", check=False).stderr

        (disk / "filler").unlink()
        eventually(lambda: status_of(project)["ready"])
        assert not run().is_error
        eventually(lambda: not write().is_error)
        assert platform.call("graph_query", {"cypher": "MATCH (n:Note) RETURN count(n) AS n"})["rows"] == [{"n": 2}]


def test_up_on_a_full_disk_names_it(disk):
    project = swarm_project(disk / "project")
    fill(disk)
    done = fracta(project.root, "up", check=False)
    assert (done.returncode, f"disk at {disk} is full" in done.stderr) == (1, True), done.stderr
    (disk / "filler").unlink()
    assert (project.state_dir / ".gitignore").read_text() == "*\n"
