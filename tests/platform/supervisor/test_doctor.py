import json
import shutil
import socket

import pytest

from fracta_platform.config.mcp_servers import McpServer
from fracta_platform.proxy.registry import Registry
from tests.support.projects import write_project
from tests.support.scripted_server import scripted, survivors
from tests.support.waiting import free_port


@pytest.fixture
def doctor(cli, project):
    def findings(**sections):
        """The exit code, and what each check said, for the project with these sections."""
        if sections:
            write_project(project.root, **sections)
        done, said = cli("doctor", "--json"), {}
        for each in json.loads(done.out):
            said[each["check"]] = said.get(each["check"], "") + f"{each['status']}: {each['detail']}\n"
        return done.code, said

    return findings


def test_a_sound_project_passes_and_is_left_as_it_was(doctor, project, tmp_path):
    code, said = doctor(mcp_servers={"servers": {"logs": {"local": scripted(tmp_path / "logs", {"a": {}, "b": {}})}}})
    assert code == 0
    assert said["server logs"] == "ok: 2 tools\n"
    assert ("`git init`" if shutil.which("git") else "Install git") in said["git"]
    assert sorted(path.name for path in project.root.iterdir()) == ["fracta.yaml", "strategies"]
    assert survivors(tmp_path / "logs") == []


def test_every_fault_is_found_in_one_pass_each_with_its_mend(doctor, project, tmp_path):
    broken = project.root / "strategies" / "broken"
    broken.mkdir()
    (broken / "contract.yaml").write_text("description: nameless\n")
    (broken / "strategy.py").touch()
    (project.root / "state.db").write_text("notes\n" * 100)
    servers = {
        "absent": {"local": {"command": "no-such-program"}},
        "secret": {"local": {"command": "cat", "env": {"KEY": "${UNSET_HERE}"}}},
        "lax": {"local": scripted(tmp_path / "lax", {"drop": {}}), "tool_policy": {"deny": ["dorp"]}},
        "logs": {"local": scripted(tmp_path / "logs", {"search": {}})},
    }
    sources = {
        "sign-ins": {"mcp_server": "logs", "mcp_tool": "serch", "fields": {"ip": "source_ip"}},
        "dns": {"mcp_server": "log", "mcp_tool": "search", "fields": {"ip": "source_ip"}},
    }
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, said = doctor(
            gateway={"listen": f"127.0.0.1:{taken.getsockname()[1]}"},
            mcp_servers={"servers": servers},
            sources=sources,
            strategy={"data_dirs": ["missing"]},
            runtime={"state": {"sqlite": {"path": "state.db"}}},
            connections={"falkordb": {"url": f"redis://:synthetic-secret@127.0.0.1:{free_port()}"}},
            agents={"agent_runtimes": {"mine": {"adapter": "command", "command": "no-such-agent"}}},
        )
    expected = {
        "configuration": "uses ${UNSET_HERE}, which is not set. Set it",
        "gateway": "Change gateway.listen",
        "control-plane": "is free",
        "store": "file is not a database",
        "graph": "error: Cannot reach the graph",
        "strategies": "name is missing",
        "server absent": "no-such-program",
        "server lax": "its tool_policy names dorp, but its tools are drop",
        "server logs": "Did you mean 'search'?",
        "source dns": "Did you mean 'logs'?",
        "agent mine": "needs 'no-such-agent'",
    }
    assert code == 1
    assert {check: said[check] for check, words in expected.items() if words not in said[check]} == {}
    assert "strategy.data_dirs" in said["strategies"]
    assert "synthetic-secret" not in str(said)


def test_a_server_that_was_added_to_the_registry_is_checked_too(doctor, project, store, tmp_path):
    server = McpServer.model_validate({"local": scripted(tmp_path / "late", {}, start="exit")})
    Registry(project, store).add({"late": server}, overwrite=False)
    code, said = doctor()
    assert (code, said["store"]) == (1, f"ok: SQLite at {project.sqlite_path}\n")
    assert "fracta registry remove" in said["server late"]


def test_a_broken_configuration_is_the_only_finding(cli, project):
    project.config_path.write_text("reaper:\n  max_age: long\n")
    done = cli("doctor")
    assert (done.code, done.out.count("\n")) == (1, 1)
    assert done.out.startswith(f"error    configuration: {project.config_path}:2: reaper.max_age")


@pytest.mark.parametrize(
    ("mode", "reason", "version", "said"),
    [
        ("auto", None, 11, "ok: Landlock 11 and seccomp close"),
        ("auto", None, 4, "cannot signal its own children"),
        ("auto", "it is old", 0, "warning: there is none, because it is old"),
        ("required", "it is old", 0, "error: nothing can run"),
        ("off", None, 11, "warning: it is off"),
    ],
)
def test_it_says_what_the_kernel_enforces(doctor, monkeypatch, mode, reason, version, said):
    monkeypatch.setattr("fracta_platform.supervisor.doctor.why_unavailable", lambda: reason)
    monkeypatch.setattr("landlockpy.abi_version", lambda: version)
    code, findings = doctor(strategy={"sandbox": mode})
    assert (said in findings["sandbox"], code) == (True, int(mode == "required"))
