"""Every canary, against a runner that runs as root and as `nobody`, and with the sandbox off as the control.

Older kernels are imitated by having the Landlock library report an older version, so that it uses no newer right.
"""

import os
import pwd
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import fracta_platform
from fracta_strategies.connections.graph.embedded import embedded_server
from tests.support.canaries import (
    ACTIONS,
    SETTINGS,
    act,
    assert_allowed,
    assert_refused,
    canaries,
    needs_sandbox,
    write_canary_strategy,
)
from tests.support.gateway import running_gateway
from tests.support.projects import write_project
from tests.support.waiting import eventually

pytestmark = [needs_sandbox, pytest.mark.skipif(os.getuid() != 0, reason="changing user needs root")]

OLDER_KERNEL = """
from landlockpy import _syscall
version = min({}, _syscall.abi_version())
_syscall.abi_version = lambda: version
"""


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


@pytest.fixture(scope="module")
def public():
    """A folder that `nobody` can enter, with a copy of Python and of our packages, which may be in root's home."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        standard, source = Path(sysconfig.get_path("stdlib")), Path(fracta_platform.__path__[0]).parent
        library = folder / "python/lib" / standard.name
        ignored = shutil.ignore_patterns("site-packages", "test", "config-*")
        shutil.copytree(standard, library, ignore=ignored, copy_function=link_or_copy)
        ignored = shutil.ignore_patterns("*.pth", "kubernetes", "mypy*", "pandas", "playwright")
        shutil.copytree(sysconfig.get_path("purelib"), folder / "packages", ignore=ignored, copy_function=link_or_copy)
        for package in ("fracta_platform", "fracta_strategies"):
            shutil.copytree(source / package, folder / "packages" / package, dirs_exist_ok=True)
        for shared in standard.parent.glob("lib*.so*"):  # Python's own, and what conda builds its modules against
            link_or_copy(shared.resolve(), library.parent / shared.name)
        (folder / "python/bin").mkdir()
        shutil.copy(sys.executable, folder / "python/bin/python")
        yield folder


@pytest.fixture(
    scope="module",
    params=[
        ("root", "auto", None),
        ("root", "off", None),
        ("nobody", "auto", None),
        ("nobody", "off", None),
        ("root", "auto", 1),
    ],
    ids=str,
)
def site(request, public):
    name, mode, version = request.param
    user, folder = pwd.getpwnam(name), Path(tempfile.mkdtemp(dir=public))
    folder.chmod(0o755)
    (folder / "outside").mkdir()
    settings = SETTINGS | {"strategy": SETTINGS["strategy"] | {"sandbox": mode}}
    project = write_project(folder / "project", **settings, connections={"falkordb": {"enabled": False}})
    if version:
        (project.root / "sitecustomize.py").write_text(OLDER_KERNEL.format(version))
    environment = {
        "PYTHONHOME": str(public / "python"),
        "PYTHONPATH": f"{public / 'packages'}:{project.root}",
        "LD_LIBRARY_PATH": str(public / "python/lib"),
    }
    with ExitStack() as stack:
        given = stack.enter_context(canaries(project, folder / "outside", user))
        command = [public / "python/bin/python", "-m", "fracta_platform", "service", "runner"]
        identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        runner = stack.enter_context(subprocess.Popen(command, cwd=project.root, env=environment, **identity))
        stack.callback(runner.terminate)
        eventually(lambda: project.runner_socket.exists() or runner.poll() is not None)
        gateway = stack.enter_context(running_gateway(project))
        assert act(gateway, "result = os.getuid()")["result"] == user.pw_uid
        yield gateway, given, mode


@pytest.mark.parametrize("action", ACTIONS)
def test_it_is_refused_in_the_sandbox_and_succeeds_without(site, action):
    gateway, given, mode = site
    (assert_allowed if mode == "off" else assert_refused)(act(gateway, ACTIONS[action], given))


def test_a_run_reads_its_input_and_has_capabilities_only_as_unconfined_root(site):
    gateway, _, mode = site
    (gateway.project.root / "input.csv").write_text("n\n1\n2\n")
    write_canary_strategy(gateway.project.root, "reading", requires={"tables": {"t": {}}})
    action = "result = [len(ctx.rows('FROM t')), os.getuid(), open('/proc/self/status').read()]"

    rows, uid, status = act(gateway, action, name="reading", tables={"t": "input*.csv"})["result"]

    assert rows == 2
    assert ("CapPrm:\t0000000000000000" not in status) == (uid == 0 and mode == "off")


@pytest.fixture(scope="module")
def graph_url(public):
    """Open to every user, so that only the sandbox is in the way."""
    with embedded_server(public / "graph") as url:
        address = Path(urlsplit(url).path)
        address.chmod(0o666)
        address.parent.chmod(address.parent.stat().st_mode | 0o011)
        yield url


def test_the_graphs_server_is_out_of_reach_even_with_its_address(site, graph_url):
    """Its commands can connect out. tests/platform/knowledge/test_run_graph.py has those that `ctx.graph` refuses."""
    gateway, _, mode = site
    answer = act(gateway, f"import redis; assert redis.Redis.from_url({graph_url!r}).ping()")
    (assert_allowed if mode == "off" else assert_refused)(answer)
