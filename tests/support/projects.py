"""Projects on free ports, and the platform running in them. Importing this needs no extra."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.support.waiting import PATIENCE, eventually, free_port


def write_project(root, **sections):
    """Write root/fracta.yaml with these sections and free ports, and give the Project."""
    from fracta_platform.config.project import load_project

    for endpoint in ("gateway", "control_plane_api"):
        sections[endpoint] = {"listen": f"127.0.0.1:{free_port()}", **sections.get(endpoint, {})}
    (root / "strategies").mkdir(parents=True, exist_ok=True)
    (root / "fracta.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(sections, default=str)), sort_keys=False))
    return load_project(root)


def clean_environment(**more):
    """Ours, without what would point a command at another platform."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FRACTA_")}
    return {**kept, **more}


def fracta(root, *arguments, env=None, check=True):
    """Run the real command in a folder. `env` is added to the environment."""
    command = [sys.executable, "-m", "fracta_platform", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=root, env=clean_environment(**env or {}), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0 or not check, f"fracta {arguments} failed:\n{done.stdout}{done.stderr}"
    return done


@dataclass
class Platform:
    """What `fracta up` has started."""

    project: object
    env: dict

    @property
    def root(self):
        return self.project.root

    @property
    def mcp_url(self):
        return f"{self.project.gateway_url}/mcp"

    def token(self, role="operator"):
        from fracta_platform.auth.tokens import local_token
        from fracta_platform.config.roles import Role
        from fracta_platform.store.database import open_store

        with open_store(self.project) as store:
            return local_token(self.project, store, Role(role))

    def api(self, role="operator"):
        """A client of the control plane's routes."""
        from fracta_platform.server.api_client import ApiClient

        return ApiClient(self.project.control_plane_url, self.token(role))

    def call(self, tool, arguments=None, *, token=None):
        """A gateway tool's JSON value. One that reports an error raises MCPToolError."""
        from fracta_strategies.connections.mcp.client import client_over
        from fracta_strategies.connections.mcp.gateway import GatewayCaller

        return client_over(GatewayCaller(self.mcp_url, token or self.token())).call_tool(tool, arguments or {})

    def fracta(self, *arguments, env=None, check=True):
        return fracta(self.root, *arguments, env={**self.env, **(env or {})}, check=check)

    def part(self, name):
        """The line of `fracta status` for control-plane, gateway, runner or graph: its state, pid and restarts."""
        from fracta_platform.supervisor.control import status_of

        return next(part for part in status_of(self.project)["parts"] if part["name"] == name)


@contextmanager
def running_platform(root, env=None, **sections):
    """`fracta up` in a new project, or in the one at `root` if no section is given. It takes seconds: share it."""
    from fracta_platform.config.project import load_project
    from fracta_platform.supervisor.control import bring_down

    is_new = sections or not (root / "fracta.yaml").exists()
    platform = Platform(write_project(root, **sections) if is_new else load_project(root), env or {})
    try:
        platform.fracta("up")
        yield platform
    finally:
        bring_down(platform.project)


@contextmanager
def served(app, endpoint):
    """An ASGI app of ours, with its lifespan, in a thread of this process. Gives its URL."""
    from fracta_platform.server.http_server import http_server, listen

    server = http_server(app)
    with listen(endpoint, "test service") as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            eventually(lambda: server.started or not thread.is_alive())
            assert server.started
            yield endpoint.local_url
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


@contextmanager
def platform_sandbox(folder):
    """Variables under which any `fracta up` takes free ports. Any platform started below `folder` is then stopped."""
    from fracta_platform.config.project import Project
    from fracta_platform.supervisor.control import bring_down

    try:
        yield {f"FRACTA_{name}_LISTEN": f"127.0.0.1:{free_port()}" for name in ("GATEWAY", "CONTROL_PLANE")}
    finally:
        for record in list(Path(folder).glob("**/.fracta/supervisor.json")):
            bring_down(Project(record.parent.parent))
