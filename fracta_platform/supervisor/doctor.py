"""`fracta doctor`: what would stop this project from working, and how to fix it.

Every check runs whatever the others found. None changes the store or runs a strategy or an agent.
"""

import asyncio
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fracta_platform.agents.adapters import ADAPTERS
from fracta_platform.config.graph_location import embeds_graph, locate_graph
from fracta_platform.config.project import Project
from fracta_platform.config.secrets import expand, reveal_all
from fracta_platform.errors import ConfigError
from fracta_platform.proxy.backend import login_advice
from fracta_platform.proxy.registry import RegisteredServer, Registry
from fracta_platform.runner.sandbox.support import landlock_abi, limitations, why_unavailable
from fracta_platform.server.http_server import listen
from fracta_platform.store.database import connect_store
from fracta_platform.store.migrations import is_current
from fracta_platform.store.registry import all_servers
from fracta_platform.supervisor.control import status_of
from fracta_platform.util.disks import explain_full_disk, require_space
from fracta_strategies.errors import FractaError, require_extra
from fracta_strategies.host import LoginRequiredError, Roots, connect, counted, listing, nearest, open_graph, scan

_GIT_SECONDS = 10
_BROKER_SECONDS = 5
_MAX_PROBLEMS = 10


@dataclass(frozen=True)
class Finding:
    """An error stops the platform or a backend from working. A warning may be harmless."""

    check: str
    status: Literal["ok", "warning", "error"]
    detail: str


def run_checks(project: Project) -> Iterator[Finding]:
    try:
        warnings = project.warnings
    except ConfigError as error:
        yield Finding("configuration", "error", str(error))
        return
    yield from (Finding("configuration", "warning", warning) for warning in warnings)
    for name, check in _CHECKS.items():
        try:
            yield from check(project)
        except (FractaError, OSError) as error:
            yield Finding(name, "error", str(error))


def _configuration(project: Project) -> Iterator[Finding]:
    project.config.check_variables()
    yield Finding("configuration", "ok", str(project.config_path or "there is no fracta.yaml, so the defaults hold"))


def _disk(project: Project) -> Iterator[Finding]:
    """A quota or a read-only disk shows only when something is written."""
    state = project.state_path("")
    require_space(project.root, state, Path(tempfile.gettempdir()))
    if project.has_store and project.config.runtime.state.driver != "postgres":
        require_space(project.sqlite_path)
    if state.is_dir():
        with explain_full_disk(state), tempfile.TemporaryFile(dir=state, buffering=0) as probe:
            probe.write(b"probe")
    yield Finding("disk", "ok", f"{shutil.disk_usage(project.root).free // 2**20:,} MiB free")


def _ports(project: Project) -> Iterator[Finding]:
    """While the platform runs, its parts hold the ports and are checked instead."""
    report = status_of(project)
    if report.get("config_changed"):
        yield Finding("configuration", "warning", "it has changed since the start. Run: fracta down && fracta up")
    for part in report["parts"]:
        if part["state"] == "ready":
            yield Finding(part["name"], "ok", f"ready at {part['address']}")
        else:
            yield Finding(part["name"], "error", f"{part['last_error'] or part['state']}. See {part['log']}")
    if report["running"]:
        return
    for name, endpoint in (("gateway", project.config.gateway), ("control-plane", project.config.control_plane_api)):
        try:
            listen(endpoint, name).close()
        except FractaError as error:
            yield Finding(name, "error", str(error))
        else:
            yield Finding(name, "ok", f"{endpoint.listen} is free")


def _store(project: Project) -> Iterator[Finding]:
    if not project.has_store:
        yield Finding("store", "ok", "SQLite, to be made by `fracta up`")
        return
    with connect_store(project) as store, store.read() as db:
        schema = "" if is_current(db) else ", whose tables `fracta up` will bring up to date"
        verdict = db.exec_driver_sql("PRAGMA quick_check(1)").scalar() if store.embedded else "ok"
    if verdict != "ok":
        yield Finding(
            "store", "error", f"{project.sqlite_path} is damaged. Move it aside, and `fracta restore` a backup."
        )
    else:
        yield Finding("store", "ok", (f"SQLite at {project.sqlite_path}" if store.embedded else "PostgreSQL") + schema)


def _graph(project: Project) -> Iterator[Finding]:
    location = locate_graph(project)
    if location and not location.embedded:
        with open_graph(location.url, location.name):
            yield Finding("graph", "ok", "the FalkorDB server answers")
    elif not project.config.connections.falkordb.enabled:
        yield Finding("graph", "ok", "switched off")
    elif not embeds_graph(project):
        yield Finding("graph", "warning", "falkordb-bin is not installed. Install it, or set connections.falkordb.url.")
    elif not status_of(project)["running"]:
        yield Finding("graph", "ok", "embedded, to be started by `fracta up`")


def _strategies(project: Project) -> Iterator[Finding]:
    settings = project.config.strategy
    found = scan(Roots((project.path(settings.dir),), settings.library))
    for problem in found.problems[:_MAX_PROBLEMS]:
        yield Finding("strategies", "warning", str(problem))
    for key, folder in [("bindings_dir", settings.bindings_dir), *(("data_dirs", each) for each in settings.data_dirs)]:
        if folder and not project.path(folder).is_dir():
            yield Finding("strategies", "warning", f"{folder} is not a folder. Make it, or change strategy.{key}.")
    yield Finding("strategies", "ok", f"{len(found)} found")


def _sandbox(project: Project) -> Iterator[Finding]:
    """This is about this machine. Each Celery worker decides for its own."""
    mode, reason = project.config.strategy.sandbox, why_unavailable()
    if mode == "off":
        yield Finding("sandbox", "warning", "it is off, so any strategy has your permissions. Remove strategy.sandbox.")
    elif reason and mode == "required":
        yield Finding("sandbox", "error", f"nothing can run, because {reason}. Set strategy.sandbox: auto.")
    elif reason:
        effect = "Strategies run with your permissions, and a model's code only after `fracta strategy promote`."
        yield Finding("sandbox", "warning", f"there is none, because {reason}. {effect}")
    else:
        older = f". On this kernel, {'; '.join(limits)}" if (limits := limitations()) else ""
        enforced = f"Landlock {landlock_abi()} and seccomp close files, the network and other processes"
        yield Finding("sandbox", "ok", f"{enforced}, but do not hide a file's existence or size{older}")


def _broker(project: Project) -> Iterator[Finding]:
    settings = project.config.strategy
    if settings.executor != "celery":
        return
    require_extra("celery", "cluster")
    import redis

    try:
        url = expand(settings.broker_url or "")
        with redis.Redis.from_url(url, socket_timeout=_BROKER_SECONDS) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        yield Finding("broker", "error", f"{str(error).rstrip('.')}. Check strategy.broker_url.")
    else:
        yield Finding("broker", "ok", "Redis answers")


def _backends(project: Project) -> Iterator[Finding]:
    """Each is started or reached as the gateway would, all at once, and asked for its tools."""

    async def probe_all() -> list[Finding]:
        return await asyncio.gather(*(_probe(project, backend) for backend in backends.values()))

    with _registered(project) as backends:
        yield from asyncio.run(probe_all())
    for name, source in project.config.sources.items():
        if source.mcp_server and source.mcp_server not in backends:
            hint = nearest(source.mcp_server, backends) or " Add it under mcp_servers."
            yield Finding(f"source {name}", "warning", f"there is no server named {source.mcp_server!r}.{hint}")


async def _probe(project: Project, backend: RegisteredServer) -> Finding:
    check = f"server {backend.name}"
    try:
        async with connect(backend.locate()) as connection:
            tools = [tool.name for tool in await connection.list_tools()]
    except LoginRequiredError as error:
        return Finding(check, "error", login_advice(backend.name, error))
    except FractaError as error:
        return Finding(check, "error", f"{error}\nFix its entry, or take it out with `fracta registry remove`.")
    if idle := backend.idle_patterns(tools):
        return Finding(check, "warning", f"its tool_policy names {listing(idle)}, but its tools are {listing(tools)}.")
    for name, source in project.config.sources.items():
        if source.mcp_server == backend.name and source.mcp_tool and source.mcp_tool not in tools:
            hint = nearest(source.mcp_tool, tools) or f" It has: {listing(tools)}."
            return Finding(check, "warning", f"it has no tool {source.mcp_tool!r}, which the source {name} uses.{hint}")
    return Finding(check, "ok", counted(len(tools), "tool"))


@contextmanager
def _registered(project: Project) -> Iterator[dict[str, RegisteredServer]]:
    """The servers that an operator added, and those in the current fracta.yaml. Their logins need the store."""
    declared = project.config.mcp_servers.servers
    backends = {name: RegisteredServer(name, project.root, server) for name, server in declared.items()}
    with ExitStack() as stack:
        if project.has_store:
            with suppress(FractaError):  # the store's own check reports its errors
                store = stack.enter_context(connect_store(project))
                with store.read() as db:
                    rows = all_servers(db) if is_current(db) else {}
                current = Registry(project, store).current()[0] if rows else {}
                for name, backend in current.items():
                    if name in rows and not rows[name].declared:
                        backends[name] = backend
                    elif name in backends:
                        backends[name] = replace(backends[name], login=backend.login)
        yield backends


def _git(project: Project) -> Iterator[Finding]:
    if project.config.runtime.backend != "local":
        return
    without = "so agents get plain folders, which cannot be merged"
    if not shutil.which("git"):
        yield Finding("git", "warning", f"it is not installed, {without}. Install git.")
        return
    command = ["git", "-C", str(project.root), "rev-parse", "--verify", "--quiet", "HEAD"]
    if subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_GIT_SECONDS).returncode:
        yield Finding("git", "warning", f"there is no commit here, {without}. Run `git init`, and commit.")
    else:
        yield Finding("git", "ok", "each agent gets a worktree")


def _agents(project: Project) -> Iterator[Finding]:
    """An agent CLI that is missing matters only where it is the default, or has been configured."""
    if project.config.runtime.backend == "kubernetes":
        require_extra("kubernetes", "cluster")
        yield Finding("agents", "ok", f"they run as Jobs, in the image {project.config.runtime.kubernetes.image}")
        return
    agents = project.config.agents
    for name, runtime in agents.agent_runtimes.items():
        adapter = ADAPTERS[runtime.adapter]
        program = runtime.command[0] if runtime.command else adapter.program or ""
        search = reveal_all(runtime.env, project.root).get("PATH")
        if path := shutil.which(project.path(program) if "/" in program else program, path=search):
            yield Finding(f"agent {name}", "ok", str(path))
        elif name == agents.default_runtime or runtime.model_fields_set != {"adapter"}:
            yield Finding(f"agent {name}", "warning", f"`fracta spawn` needs {program!r}. {adapter.install_hint}")


_CHECKS: dict[str, Callable[[Project], Iterator[Finding]]] = {
    "configuration": _configuration,
    "disk": _disk,
    "ports": _ports,
    "store": _store,
    "graph": _graph,
    "strategies": _strategies,
    "sandbox": _sandbox,
    "broker": _broker,
    "servers": _backends,
    "git": _git,
    "agents": _agents,
}
