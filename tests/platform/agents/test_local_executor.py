"""What the local executor gives to git, what it removes without root's rights, and a turn that waits for space."""

import subprocess
import sys
from pathlib import Path

import pytest

from fracta_platform.agents.executors.local import LocalExecutor
from tests.support.projects import write_project
from tests.support.swarm import commit, make_repository, until
from tests.support.waiting import eventually

REMOVE_AS_A_USER = """
import os, pwd, subprocess, tarfile, tempfile, gzip  # while the interpreter can be read
from pathlib import Path
from fracta_platform.agents.workspaces.directory import Directory
from fracta_platform.agents.workspaces.worktree import Worktree

if os.getuid() == 0:
    os.setgid(pwd.getpwnam("nobody").pw_gid)
    os.setuid(pwd.getpwnam("nobody").pw_uid)
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    root, environment = Path(folder), {"PATH": os.defpath, "HOME": folder}
    start = "git init -q; git -c user.name=a -c user.email=a@example.invalid commit -q --allow-empty -m start"
    subprocess.run(["sh", "-ec", start], cwd=root, env=environment, check=True)
    saved = root / "saved"
    for workspace in (Worktree(root, root / "w/a", saved, environment), Directory(root / "w/b", saved)):
        workspace.create(None)
        work = "mkdir -p cache/module empty; echo '*' > cache/.gitignore; echo 1 > cache/module/file; chmod -R a-w ."
        subprocess.run(["sh", "-ec", work], cwd=workspace.path, env=environment, check=True)
        with tarfile.open(workspace.remove()[-1]) as tar:
            print(workspace.path.exists(), f"{workspace.path.name}/cache/module/file" in tar.getnames())
"""


def test_a_user_who_is_not_root_removes_read_only_folders():
    done = subprocess.run([sys.executable, "-c", REMOVE_AS_A_USER], capture_output=True, text=True)
    assert done.stdout == "False True\n" * 2, done.stderr


def test_hooks_and_filters_see_no_secret(tmp_path, monkeypatch):
    for name in ("CONFIGURED_KEY", "REGISTERED_KEY", "FRACTA_TOKEN"):
        monkeypatch.setenv(name, "synthetic-secret")
    monkeypatch.setenv("ORDINARY", "visible")
    root, seen = make_repository(tmp_path / "project"), tmp_path / "seen"
    servers = {"logs": {"local": {"command": "x", "env": {"KEY": "${CONFIGURED_KEY}"}}}}
    executor = LocalExecutor(write_project(root, mcp_servers={"servers": servers}), lambda: ["REGISTERED_KEY"])
    workspace = executor.new_workspace("a")
    workspace.create(None)
    commit(workspace.path, {".gitattributes": "*.txt filter=record\n"})
    script = root / ".git/hooks/post-merge"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f'#!/bin/sh\necho "$1 $ORDINARY:$CONFIGURED_KEY$REGISTERED_KEY$FRACTA_TOKEN" >> "{seen}"\ncat\n')
    script.chmod(0o755)
    with (root / ".git/config").open("a") as config:
        config.write(f'[filter "record"]\nclean = {script} filter\n')
    (workspace.path / "notes.txt").write_text("work\n")
    workspace.merge()
    executor.workspace("a", workspace.branch).remove()
    assert set(seen.read_text().splitlines()) == {"0 visible:", "filter visible:"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_the_reaper_leaves_a_finished_agent_that_waits_for_space(start, tmp_path):
    swarm = start(reaper={"interval": "50ms", "max_age": "1h"})
    swarm.spawn("finished", until(tmp_path / "go"))
    [output] = eventually(lambda: list(swarm.project.state_dir.glob("turns/*/output")))
    exit_code = output.with_name("exit-code.new")
    exit_code.symlink_to("/dev/full")
    (tmp_path / "go").touch()
    eventually(output.with_name("finished").exists)
    swarm.spawn_held("slow")
    real = swarm.store.now
    swarm.store.now = lambda: real() + 4000
    assert swarm.ended("slow")["status"] == "stopped"
    exit_code.unlink()
    assert swarm.ended("finished")["status"] == "completed"
