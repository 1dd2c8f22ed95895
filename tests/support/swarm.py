"""A swarm whose agents are shell scripts: the contract, and whatever is said later, is run by `sh`."""

import json
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from fracta_platform.apps.control_plane import build_app
from fracta_platform.apps.gateway import agent_tools
from fracta_platform.server.routing import Services
from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.support.gateway import running_gateway
from tests.support.http_client import plain_client
from tests.support.projects import served, write_project
from tests.support.waiting import PATIENCE, eventually

SHELL = {"adapter": "command", "command": ["sh", "-c", 'prompt=$(cat); eval "${prompt##*# Your task}"']}


def git(folder, *arguments):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def make_repository(root, files=None):
    root.mkdir(parents=True, exist_ok=True)
    git(root, "init", "--quiet", "--initial-branch", "main")
    for key, value in {"user.name": "Tester", "user.email": "tester@example.com", "commit.gpgsign": "false"}.items():
        git(root, "config", key, value)
    commit(root, {"notes.txt": "first\n", ".gitignore": "*.cache\n__pycache__/\nfracta.yaml\n", **(files or {})})
    return root


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "add", "--", *files)
    git(folder, "commit", "--quiet", "-m", f"Write {', '.join(files)}")


def swarm_project(root, runtimes=None, role="agent", **config):
    agents = {"default_runtime": "shell", "role": role, "agent_runtimes": {"shell": SHELL, **(runtimes or {})}}
    return write_project(root, agents=agents, **config)


def until(path):
    """A line of shell that waits for a file, though not for ever."""
    return f"for _ in $(seq 2400); do [ -e '{path}' ] && break; sleep 0.1; done"


class Api:
    """A control plane, as the bearer of one token sees it."""

    def __init__(self, project, token, http=None):
        self.project, self.root, self.token = project, project.root, token
        self._http = http or plain_client()

    def using(self, token):
        return Api(self.project, token, self._http)

    def person(self, name, role):
        return self.using(self.ok("POST", "/tokens", {"name": name, "role": role})["token"])

    def request(self, method, path, body=None, **query):
        url, headers = f"{self.project.control_plane_url}/api/v1{path}", {"Authorization": f"Bearer {self.token}"}
        headers["Content-Type"] = "application/json"
        content = None if body is None else json.dumps(body)
        return self._http.request(method, url, content=content, params=query or None, headers=headers)

    def ok(self, method, path, body=None, **query):
        reply = self.request(method, path, body, **query)
        assert reply.is_success, reply.text
        return reply.json()

    def refused(self, status, method, path, body=None, **query):
        reply = self.request(method, path, body, **query)
        assert reply.status_code == status, reply.text
        return reply.json()["error"]

    def tool(self, tool, at=None, /, **arguments):
        """The `ToolReply` of the gateway, or of the MCP server at another URL."""
        return GatewayCaller(at or self.project.gateway_url, self.token).call(tool, arguments, PATIENCE)

    def spawn(self, name, script="true", **options):
        return self.ok("POST", "/agents", {"task": name, "contract": script, **options})

    def spawn_held(self, name, script="true"):
        """An agent that runs the script and then waits for `release`. Returns the API as that agent sees it."""
        file = self.project.state_dir / f"{name}.held"
        file.unlink(missing_ok=True)
        self.spawn(name, f"{script}\necho $FRACTA_GATEWAY_TOKEN > '{file}'\n{until(f'{file}.go')}")
        return self.using(eventually(lambda: file.exists() and file.read_text().strip()))

    def release(self, name):
        (self.project.state_dir / f"{name}.held.go").touch()

    def agents(self):
        return {agent["name"]: agent for agent in self.ok("GET", "/agents")}

    def agent(self, name):
        return self.ok("GET", f"/agents/{name}")

    def ended(self, name):
        return eventually(lambda: (agent := self.agent(name))["status"] not in ("queued", "running") and agent)

    def run(self, name, script="true", **options):
        """Spawn an agent that must complete."""
        self.spawn(name, script, **options)
        agent = self.ended(name)
        assert agent["status"] == "completed", (agent["reason"], self.log(name))
        return agent

    def say(self, name, message):
        return self.ok("POST", f"/agents/{name}/say", {"message": message})

    def send(self, to, message):
        return self.ok("POST", "/messages", {"to": to, "message": message})

    def inbox(self):
        return [(each["from"], each["message"]) for each in self.ok("POST", "/inbox")["messages"]]

    def log(self, name):
        return self.ok("GET", f"/agents/{name}/logs")["log"]

    def kill(self, name, **options):
        return self.ok("DELETE", f"/agents/{name}", **options)

    def stop_all(self):
        for status in ("queued", "running"):
            for name, agent in self.agents().items():
                if agent["status"] == status:
                    self.kill(name, keep_files=True)


@contextmanager
def running_swarm(project):
    """A control plane and a gateway in threads of this process. Gives the operator's view."""
    with running_gateway(project, [agent_tools]) as gateway:
        app = build_app(Services(project, gateway.store))
        with served(app, project.config.control_plane_api):
            api = Api(project, gateway.token())
            api.store = gateway.store
            try:
                yield api
            finally:
                api.stop_all()
