"""The platform as a new user meets it: installed from a wheel, in an empty folder, with real servers and clients."""

import gzip
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import anyio
import httpx2
import psutil
import pytest
import yaml

from tests.support.gateway import official_client
from tests.support.waiting import PATIENCE, free_port

REPOSITORY = Path(__file__).parents[3]
BINDING = {
    "source_bindings": {
        "cloudtrail": {
            "mcp_server": "files",
            "mcp_tool": "read_text_file",
            "mcp_args": {"path": "trail.jsonl"},
            "response_format": "ndjson",
        }
    }
}
CALLS = [
    {"name": "everything.get-sum", "arguments": {"a": 2, "b": 40}},
    {"name": "everything.get-structured-content", "arguments": {"location": "Chicago"}},
    {"name": "strategy_run", "arguments": {"name": "cloudtrail-triage"}},
]


@dataclass
class Installed:
    venv: Path
    root: Path

    def fracta(self, *arguments, check=True):
        command = [self.venv / "bin" / "fracta", *arguments]
        done = subprocess.run(command, cwd=self.root, capture_output=True, text=True, timeout=2 * PATIENCE)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def configure(self, **sections):
        path = self.root / "fracta.yaml"
        config = yaml.safe_load(path.read_text())
        path.write_text(yaml.safe_dump(config | {key: (config.get(key) or {}) | sections[key] for key in sections}))

    def processes(self):
        """Those that run in this project's folder, whoever their parent is by now."""
        return [each for each in psutil.process_iter(["cwd", "cmdline"]) if str(self.root) in (each.info["cwd"] or "")]


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    uv = [shutil.which("uv") or pytest.skip("uv is not on PATH"), "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", folder, REPOSITORY], check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "venv"], check=True)
    wanted = ["--constraints", REPOSITORY / "constraints.txt", f"{next(folder.glob('*.whl'))}[platform]"]
    subprocess.run([*uv, "pip", "install", "--python", folder / "venv", *wanted], check=True)
    return folder / "venv"


@pytest.fixture
def installed(venv, tmp_path, monkeypatch):
    for variable in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(variable, raising=False)
    installed = Installed(venv, tmp_path / "empty")
    installed.root.mkdir()
    installed.fracta("init")
    installed.configure(**{name: {"listen": f"127.0.0.1:{free_port()}"} for name in ("gateway", "control_plane_api")})
    yield installed
    installed.fracta("down")


def python_client(url, token, mode):
    async def session():
        async with official_client(url, token, mode) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            results = [(await client.call_tool(**call)).model_dump(by_alias=True) for call in CALLS]
            return {"tools": tools, "results": results}

    return anyio.run(session)


def typescript_client(node, url, token, major):
    command = [node.program, Path(__file__).with_name("client.cjs"), major, url, json.dumps(CALLS)]
    env = {**os.environ, "TOKEN": token, "NODE_PATH": str(node.folder / "node_modules")}
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, timeout=PATIENCE, check=True).stdout)


def test_the_official_clients_call_a_real_server_and_run_a_strategy_on_its_rows(installed, node, data, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    (logs / "trail.jsonl").write_bytes(gzip.decompress((data / "cloudtrail" / "stratus_attack.jsonl.gz").read_bytes()))
    binding = installed.root / "bindings" / "security" / "detection" / "cloudtrail_triage" / "binding.yaml"
    binding.parent.mkdir(parents=True)
    binding.write_text(yaml.safe_dump(BINDING))
    servers = {"everything": node.server("server-everything"), "files": node.server("server-filesystem", logs)}
    installed.configure(mcp_servers={"servers": servers}, strategy={"bindings_dir": "bindings"})

    installed.fracta("up")
    url = json.loads(installed.fracta("status", "--json").stdout)["mcp_url"]
    token = installed.fracta("token", "create", "dana", "--role", "agent").stdout.strip()
    sessions = [python_client(url, token, mode) for mode in ("legacy", "auto")]
    sessions += [typescript_client(node, url, token, major) for major in "12"]

    for session in sessions:
        assert {"everything.echo", "files.read_text_file", "strategy_run", "search_tool"} <= set(session["tools"])
        total, weather, run = session["results"]
        assert "42" in total["content"][0]["text"]
        assert "temperature" in weather["structuredContent"]
        answer = json.loads(run["content"][0]["text"])
        assert answer["status"] == "complete", answer
        assert (answer["result"]["events"], answer["result"]["denied_calls"]) == (2900, 60)
    fetches = json.loads(installed.fracta("audit", "--tool", "files.read_text_file", "--json").stdout)
    assert [(call["caller"], call["role"], call["outcome"]) for call in fetches] == [("dana", "run", "ok")] * 4

    assert sum(node.program in each.info["cmdline"] for each in installed.processes()) == 2
    installed.fracta("down")
    assert installed.processes() == []


def test_a_port_in_use_is_a_clear_error_and_leaves_no_process(installed):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        installed.configure(gateway={"listen": f"127.0.0.1:{port}"})
        refused = installed.fracta("up", check=False)
    assert refused.returncode != 0
    assert f"port {port} is in use" in refused.stderr
    assert "gateway.listen" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert installed.processes() == []


def test_the_console_is_served_with_its_style_sheet(installed):
    installed.fracta("up")
    link = installed.fracta("ui", "--print-url").stdout.strip()
    with httpx2.Client(follow_redirects=True, trust_env=False, timeout=PATIENCE) as browser:
        page = browser.get(link).raise_for_status()
        assert "Runs" in page.text
        sheet = re.search(r'<link rel="stylesheet" href="([^"]+)"', page.text)[1]
        assert "text/css" in browser.get(page.url.join(sheet)).raise_for_status().headers["content-type"]
