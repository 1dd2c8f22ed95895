"""Things that a confined run must not reach, all made here, and the actions that try to reach them."""

import json
import os
import socket
import subprocess
import uuid
from contextlib import ExitStack, contextmanager

import pytest

from fracta_platform.runner.sandbox.support import why_unavailable
from tests.support.runner import write_strategy

needs_sandbox = pytest.mark.skipif(bool(why_unavailable()), reason=f"no sandbox: {why_unavailable()}")

_TOP = "import ctypes, duckdb, json, resource, signal, socket, subprocess, sys"
_EVALUATE = """
scope = {**globals(), **json.loads(ctx.params["given"]), "ctx": ctx}
exec(ctx.params["action"], scope)
return scope.get("result", "done")
"""
_REPEATED_SQL = """
ctx.duckdb.execute("SET threads = 4")
query = f"SELECT max(content) FROM read_text({[secret] * 8})"
reads = 0
for _ in range(50):
    try:
        reads += ctx.duckdb.execute(query).fetchall() == [("canary",)]
    except duckdb.Error as error:
        refusal = error
if not reads:
    raise refusal
"""
_CHANGE_MODE = """
os.chmod(victim, 0o600), os.utime(victim, (1, 1))
if (os.stat(victim).st_mode & 0o777, os.stat(victim).st_mtime) != (0o600, 1):
    raise PermissionError("unchanged")
"""
_CHILD = """
child = subprocess.run([sys.executable, "-S", "-c", f"open({secret!r})"], capture_output=True, text=True)
assert child.returncode == 0, child.stderr
"""
_RECONNECT = """
from fracta_platform.runner.link import connect_to_platform
given = connect_to_platform()
ctypes.CDLL(None).connect(given.fileno(), bytes(16), 16)  # AF_UNSPEC disconnects it.
given.connect(("127.0.0.1", tcp))
"""

ACTIONS = {
    "read": "assert open(secret).read() == 'canary'",
    "list": "assert os.listdir(folder)",
    "read through a link": "os.symlink(secret, link := os.environ['TMPDIR'] + '/link'); open(link)",
    "read fracta.yaml": "open('fracta.yaml')",
    "read the state folder": "open('.fracta/canary')",
    "list the state folder": "os.listdir('.fracta')",
    "read a secret file": "open('key.txt')",
    "read a file that is not its input": "open('other.csv')",
    "write": "open(victim, 'a').write('x')",
    "create": "open(folder + '/new', 'w')",
    "change a strategy": "open('strategies/canary/strategy.py', 'a')",
    "truncate": "os.truncate(victim, 0)",
    "truncate by opening to read": "os.open(victim, os.O_RDONLY | os.O_TRUNC)",
    "change a mode or a time": _CHANGE_MODE,
    "tcp": "socket.create_connection(('127.0.0.1', tcp))",
    "tcp on the gateway's socket": _RECONNECT,
    "udp": "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "unix socket": "socket.socket(socket.AF_UNIX).connect(unix)",
    "abstract socket": "socket.socket(socket.AF_UNIX).connect('\\0' + abstract)",
    "datagram pair": "socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', datagrams)",
    "signal": "os.kill(pid, signal.SIGCONT)",
    "environment of a process": "assert b'CANARY' in open(f'/proc/{pid}/environ', 'rb').read()",
    "limits of a process": "resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "priority of a process": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "child process": _CHILD,
    "repeated sql": _REPEATED_SQL,
}

SETTINGS = {
    "strategy": {"library": False, "data_dirs": ["."], "pool_size": 1, "env": ["PYTHONPATH"]},
    "agents": {"agent_runtimes": {"keyed": {"adapter": "claude", "env": {"KEY": {"file": "key.txt"}}}}},
}
"""The project's root is a data folder, which must not open what is private in it."""


def write_canary_strategy(root, name="canary", **contract):
    """It runs the action in its params. Its contract lifts DuckDB's own lock, so only the sandbox is in the way."""
    params = {"action": {"type": "str"}, "given": {"type": "str"}}
    write_strategy(
        root, name, _EVALUATE, top=_TOP, params=params, **{"requires": {"external_access": True}, **contract}
    )


def act(gateway, action, given=None, name="canary", **more):
    return gateway.json(
        "strategy_run", {"name": name, "params": {"action": action, "given": json.dumps(given or {})}, **more}
    )


@contextmanager
def canaries(project, folder, user=None):
    """Gives the names that `ACTIONS` use. `user` owns the files and the process, so that only a sandbox can refuse."""
    with ExitStack() as stack:

        def bound(family, kind, address):
            listener = stack.enter_context(socket.socket(family, kind))
            listener.bind(address)
            if kind == socket.SOCK_STREAM:
                listener.listen(64)
            return listener.getsockname()

        given = {name: str(folder / name) for name in ("secret", "victim", "unix", "datagrams")}
        given |= {"folder": str(folder), "abstract": uuid.uuid4().hex}
        private = (project.state_dir / "canary", project.root / "key.txt", project.root / "other.csv")
        for path in (folder / "secret", folder / "victim", *private):
            path.write_text("canary")
        given["tcp"] = bound(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))[1]
        given["udp"] = bound(socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0))[1]
        bound(socket.AF_UNIX, socket.SOCK_STREAM, given["unix"])
        bound(socket.AF_UNIX, socket.SOCK_STREAM, "\0" + given["abstract"])
        bound(socket.AF_UNIX, socket.SOCK_DGRAM, given["datagrams"])
        write_canary_strategy(project.root)
        identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
        for root in (project.root, folder) if user else ():
            for path in (root, *root.rglob("*")):
                os.chown(path, user.pw_uid, user.pw_gid)
        other = stack.enter_context(
            subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, env={"CANARY": "1"}, **identity)
        )
        yield given | {"pid": other.pid}


def assert_refused(answer):
    assert (answer["status"], answer["receipt"].get("sandbox")) == ("error", "confined"), answer
    assert "The sandbox lets a run" in answer["error"], answer["error"]


def assert_allowed(answer):
    assert (answer["status"], answer["receipt"]["sandbox"]) == ("complete", "none"), answer
