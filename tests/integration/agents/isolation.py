"""What keeps the real agent CLIs to themselves: pinned copies, loopback alone, a fresh home and a fake key."""

import ctypes
import json
import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.scripted_server import scripted

_CLONE_NEWNET = 0x40000000
_PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-linux-x64/claude",
    "codex": "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex",
    "opencode": "opencode-linux-x64/bin/opencode",
}
_FAKE_KEY = "synthetic-key"
_CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0

[mcp_servers.own]
command = {command}
args = {args}
required = true
"""


@contextmanager
def loopback_only():
    """Put this thread, and every thread and process that it starts, in a network namespace of its own."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as outer:
        if libc.unshare(_CLONE_NEWNET):
            pytest.skip(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            assert [name for _, name in socket.if_nameindex()] == ["lo"]
            yield
        finally:
            assert libc.setns(outer.fileno(), _CLONE_NEWNET) == 0


def whole_environment(tools, folder, model_url):
    """That of a user who has installed the three CLIs, and given each a model and an MCP server named `own`."""
    packages, programs, home = tools / "agent-clis/node_modules", folder / "bin", folder / "home"
    if not packages.is_dir():
        pytest.skip("The agent CLIs are not installed: run .ci/tools/agent-clis.sh")
    programs.mkdir()
    for name, path in _PROGRAMS.items():
        (programs / name).symlink_to((packages / path).resolve(strict=True))
    own = scripted(folder / "own", {"users_own_tool": {"text": "mine"}})
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": _FAKE_KEY},
        "models": {"scripted": {"cost": {"input": 3, "output": 15}}},
    }
    opencode = {
        "model": "scripted/scripted",
        "provider": {"scripted": provider},
        "mcp": {"own": {"type": "local", "command": [own["command"], *own["args"]]}},
    }
    files = {
        ".claude.json": json.dumps({"mcpServers": {"own": {**own, "alwaysLoad": True}}}),
        ".codex/config.toml": _CODEX_CONFIG.format(url=model_url, **{key: json.dumps(own[key]) for key in own}),
        ".config/opencode/opencode.json": json.dumps(opencode),
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
    return {
        "PATH": f"{programs}:/usr/bin:/bin",
        "HOME": str(home),
        "ANTHROPIC_BASE_URL": model_url,
        "ANTHROPIC_API_KEY": _FAKE_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
        "SCRIPTED_KEY": _FAKE_KEY,
        "OPENCODE_PURE": "1",
        **{f"OPENCODE_DISABLE_{name}": "1" for name in switches},
    }
