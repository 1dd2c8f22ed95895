import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fracta_platform.supervisor import parts
from fracta_platform.supervisor.control import bring_down, ensure_up, status_of
from fracta_platform.supervisor.record import PartRecord, SupervisorRecord
from fracta_platform.util.processes import ProcessId
from tests.support.projects import Platform, clean_environment, running_platform, write_project
from tests.support.scripted_server import scripted, survivors
from tests.support.waiting import PATIENCE, eventually


def family_of(platform):
    """The supervisor and every process that descends from it."""
    supervisor = psutil.Process(status_of(platform.project)["pid"])
    return [ProcessId.of(each.pid) for each in [supervisor, *supervisor.children(recursive=True)]]


def living(processes):
    return [each for each in processes if each.alive()]


def with_backend(folder, **options):
    return {"servers": {"logs": {"local": scripted(folder, {"ping": {"json": {"pong": True}}}, **options)}}}


@pytest.fixture
def project(tmp_path):
    project = write_project(
        tmp_path / "a project's folder" / ("deep" * 20), mcp_servers=with_backend(tmp_path / "logs")
    )
    yield project
    bring_down(project)


def test_up_starts_every_part_once_restarts_those_that_die_and_down_leaves_no_process(project, cli, tmp_path):
    with ThreadPoolExecutor(3) as threads:
        assert sorted(threads.map(ensure_up, [project] * 3)) == [False, False, True]
    platform, report = Platform(project, {}), cli("status", "--json").json()
    assert {"control-plane", "gateway", "runner"} <= {part["name"] for part in report["parts"]}
    assert platform.call("logs.ping") == {"pong": True}
    assert f"up already. The gateway is at {platform.mcp_url}" in cli("controlplane", "start").out

    first_family = family_of(platform)
    for part in report["parts"]:
        os.kill(part["pid"], signal.SIGKILL)
    eventually(lambda: all(part["restarts"] and part["state"] == "ready" for part in status_of(project)["parts"]))
    assert platform.part("gateway")["last_error"] == "it was killed by signal 9"
    assert platform.call("logs.ping") == {"pong": True}
    assert cli("token", "list", "--json").json()[0]["name"] == "local-operator"

    project.config_path.write_text("gateway: [broken")
    assert "the configuration has changed" in cli("controlplane", "status").err
    family = family_of(platform)
    assert cli("controlplane", "stop").out == "fracta is down.\n"
    assert living(first_family + family) == survivors(tmp_path / "logs") == []
    assert (cli("status").code, cli("down").code) == (1, 0)


def test_the_parts_end_with_a_supervisor_that_is_killed(tmp_path):
    with running_platform(tmp_path / "project", mcp_servers=with_backend(tmp_path / "logs")) as platform:
        family = family_of(platform)
        os.kill(family[0].pid, signal.SIGKILL)
        eventually(lambda: not living(family))
        assert json.loads(platform.fracta("status", "--json", check=False).stdout)["running"] is False


def test_in_the_foreground_ctrl_c_stops_everything(project):
    command = [sys.executable, "-m", "fracta_platform", "up", "--foreground"]
    with subprocess.Popen(command, cwd=project.root, env=clean_environment(), stderr=subprocess.PIPE, text=True) as up:
        try:
            assert "fracta is up" in up.stderr.readline()
            family = family_of(Platform(project, {}))
        finally:
            up.send_signal(signal.SIGINT)
        assert (up.wait(PATIENCE), up.stderr.read(), living(family)) == (0, "", [])


@pytest.mark.parametrize(
    ("command", "section"), [(["up"], "gateway"), (["service", "control-plane"], "control_plane_api")]
)
def test_a_port_in_use_is_named_with_the_key_that_moves_it(project, cli, command, section):
    endpoint = getattr(project.config, section)
    with socket.create_server((endpoint.host, endpoint.port)):
        done = cli(*command)
    assert done.code == 1
    assert f"port {endpoint.port} is in use by another program. Change {section}.listen" in done.err
    assert not status_of(project)["running"]


def test_a_part_that_cannot_start_stops_the_rest_and_its_last_words_are_the_error(project, cli):
    project.sqlite_path.write_text("notes\n" * 100)
    done = cli("up")
    assert done.code == 1
    assert "did not start: cannot open the state store" in done.err
    assert living(part.process for part in SupervisorRecord.read(project).parts.values() if part.process) == []


def test_down_spares_a_stranger_that_has_the_pid_in_a_stale_record(project, cli):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        stale = ProcessId(stranger.pid, ProcessId.of(stranger.pid).started - 1)
        _ = project.state_dir
        SupervisorRecord(stale, parts={parts.GATEWAY: PartRecord(project.gateway_url, stale)}).save(project)
        assert "is not running" in cli("down").out
        assert stranger.poll() is None


def test_an_agent_may_not_stop_the_platform(cli, monkeypatch):
    monkeypatch.setenv("FRACTA_AGENT", "scout")
    assert "is for operators" in cli("down").err
