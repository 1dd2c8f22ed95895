"""`fracta service` processes, each in a folder of its own, as they would be in containers."""

import subprocess
import sys
from contextlib import contextmanager, suppress

from fracta_platform.supervisor.parts import answers_ready
from fracta_strategies.connections.mcp.client import client_over
from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.support.projects import clean_environment
from tests.support.waiting import PATIENCE, eventually, free_port


class Service:
    def __init__(self, part, project):
        self.part, self.project = part, project
        self.log = project.root / f"{part}.log"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "fracta_platform", "--root", self.project.root, "service", self.part]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, env=clean_environment(), stdout=log, stderr=log)

    def await_ready(self):
        config = self.project.config
        endpoint = {"gateway": config.gateway, "control-plane": config.control_plane_api}.get(self.part)
        eventually(lambda: self.process.poll() is not None or not endpoint or answers_ready(endpoint.local_url))
        assert self.process.poll() is None, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def running_services(*wanted):
    """Each is a part and its project."""
    services = [Service(*each) for each in wanted]
    try:
        for service in services:
            service.await_ready()
        yield services
    finally:
        for service in services:
            service.process.terminate()
        for service in services:
            with suppress(subprocess.TimeoutExpired):
                service.process.wait(PATIENCE / 6)
            service.kill()


def tools_at(project, token):
    """Calls a tool of the project's gateway, and gives its JSON."""
    client = client_over(GatewayCaller(project.config.gateway.local_url, token))
    return lambda tool, **arguments: client.call_tool(tool, arguments)


@contextmanager
def running_redis(tools, folder):
    port = free_port()
    command = [tools / "redis/bin/redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
        try:
            ping = [tools / "redis/bin/redis-cli", "-p", str(port), "ping"]
            eventually(lambda: subprocess.run(ping, capture_output=True).stdout.startswith(b"PONG"))
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()
