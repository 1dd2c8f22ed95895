"""A copy of a project never acts on the original, and a project that was moved keeps working."""

import shutil
import subprocess

import pytest

from fracta_platform.config.project import load_project
from fracta_platform.supervisor.control import bring_down, status_of
from fracta_platform.supervisor.record import PartRecord, SupervisorRecord
from fracta_platform.util.processes import ProcessId
from tests.support.swarm import git, make_repository, running_swarm, swarm_project


def committing(name):
    return f"echo {name} > {name}.txt; git add {name}.txt; git commit -qm {name}"


def copy(source, target):
    subprocess.run(["cp", "-r", source, target], check=True)
    return target


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def with_finished_agent(root, **config):
    with running_swarm(swarm_project(root, **config)) as api:
        api.run("a", committing("first"))
    (root / ".fracta" / "location.json").unlink(missing_ok=True)  # as release 0.1.0 left it
    return root


def say_merge_and_kill(root):
    with running_swarm(swarm_project(root)) as api:
        assert api.agent("a")["workspace"] == str(root / ".worktrees" / "a")
        api.say("a", committing("second"))
        assert api.ended("a")["status"] == "completed"
        assert api.ok("POST", "/agents/a/merge")["files"] == ["first.txt", "second.txt"]
        api.kill("a")
    assert (root / "second.txt").exists()
    assert not (root / ".worktrees" / "a").exists()
    assert git(root, "branch", "--format=%(refname:short)") == "main"


def test_say_merge_and_kill_in_a_copy_change_only_the_copy(tmp_path):
    original = with_finished_agent(make_repository(tmp_path / "original"))
    before = snapshot(original)
    say_merge_and_kill(copy(original, tmp_path / "copy"))
    assert snapshot(original) == before


@pytest.mark.parametrize("other_disk", [False, True])
def test_a_moved_project_keeps_working(tmp_path, other_disk):
    original = with_finished_agent(make_repository(tmp_path / "original"))
    if other_disk:
        copy(original, tmp_path / "moved")
        shutil.rmtree(original)
    else:
        original.rename(tmp_path / "moved")
    say_merge_and_kill(tmp_path / "moved")


def test_a_copy_within_the_same_repository_is_refused_the_originals_worktree(tmp_path):
    original = with_finished_agent(make_repository(tmp_path / "repository") / "original")
    before = snapshot(original)
    with running_swarm(swarm_project(copy(original, original.with_name("copy")))) as api:
        assert str(original) in api.refused(409, "POST", "/agents/a/merge")
        assert str(original) in api.refused(409, "DELETE", "/agents/a")
    assert snapshot(original) == before
    assert git(original / ".worktrees" / "a", "log", "-1", "--format=%s") == "first"


def test_a_copy_that_shares_the_store_leaves_the_originals_agents_alone(tmp_path):
    runtime = {"state": {"sqlite": {"path": tmp_path / "shared.db"}}}
    original = with_finished_agent(make_repository(tmp_path / "original"), runtime=runtime)
    with running_swarm(swarm_project(copy(original, tmp_path / "copy"), runtime=runtime)) as api:
        assert str(original) in api.refused(409, "DELETE", "/agents/a")
        assert api.agent("a")["workspace"] == str(original / ".worktrees" / "a")


def test_a_copy_does_not_end_the_originals_running_agent(start, tmp_path):
    original = start()
    original.spawn_held("a")
    with running_swarm(swarm_project(copy(original.root, tmp_path / "copy"))) as api:
        api.kill("a")
    original.release("a")
    assert original.ended("a")["status"] == "completed"


@pytest.mark.parametrize("first_release", [False, True])
def test_down_in_a_copy_does_not_stop_the_original(tmp_path, first_release):
    project = swarm_project(tmp_path / "original")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as supervisor:
        parts = {"runner": PartRecord(str(project.runner_socket))}
        SupervisorRecord(ProcessId.of(supervisor.pid), parts=parts).save(project)
        project.control_plane_file.write_text(project.control_plane_url)
        if first_release:
            project.state_path("location.json").unlink(missing_ok=True)
        copied = load_project(copy(project.root, tmp_path / "copy"))
        assert not bring_down(copied)
        assert not status_of(copied)["running"]
        assert supervisor.poll() is None
        assert load_project(project.root).control_plane_file.exists()
        assert not load_project(copy(project.root, tmp_path / "second copy")).control_plane_file.exists()
        assert bring_down(load_project(project.root))
