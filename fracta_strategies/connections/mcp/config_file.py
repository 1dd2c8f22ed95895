"""The files in which MCP clients list their servers, as Claude, Cursor, VS Code, Gemini and Windsurf write them.

Each client's own variables become `${VAR}`, or the paths that they stand for. No value is read from the environment.
"""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from fracta_strategies.connections.mcp.servers import INPUT_PREFIX, LocalServer, RemoteServer, Server
from fracta_strategies.errors import UsageError, require_extra
from fracta_strategies.util.text import clip
from fracta_strategies.util.validation_errors import describe_errors

_CLIENT_VARIABLE = re.compile(r"\$\{(?:(?P<kind>env|input):)?(?P<name>[^${}]+)\}")
_CLIENT_FOLDERS = (".vscode", ".cursor")


class _Entry(BaseModel):
    """One server in the file. Every client adds keys of its own, so unknown ones are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: Literal["stdio", "local", "sse", "http", "streamable-http", "streamable_http", "streamableHttp"] | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str | bool | None] = {}
    env_file: str | None = Field(None, alias="envFile")
    cwd: str | None = None
    url: str | None = Field(None, validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = {}


def read_mcp_config(path: Path) -> dict[str, Server]:
    """The servers in the file, by name, with their variables not yet expanded."""
    document = _parse(path)
    # VS Code's settings.json has under "mcp" what its mcp.json has at the top.
    if isinstance(document, dict) and "mcpServers" not in document and "mcp" in document:
        document = document["mcp"]
    keys = [key for key in ("servers", "mcpServers") if isinstance(document, dict) and key in document]
    if not any(isinstance(document[key], dict) for key in keys):
        raise UsageError(f'{path}: expected {{"mcpServers": {{"NAME": {{"command": ...}}}}}}, or "servers" likewise.')
    variables = _ClientVariables(path, document.get("inputs"))
    return {
        name: server
        for key in keys
        if isinstance(document[key], dict)
        for name, raw in document[key].items()
        if (server := _server(path, key, name, raw, variables))
    }


def _parse(path: Path) -> Any:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        try:
            return json.loads(text)  # Far faster than json5, and ~/.claude.json has megabytes.
        except json.JSONDecodeError:
            require_extra("json5", "mcp")
            import json5

            return json5.loads(text)
    except OSError as error:
        raise UsageError(f"Cannot read the MCP configuration {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        reason = clip(str(error).replace("<string>:", "line ").rstrip("."), 200)
        raise UsageError(f"{path}: the MCP configuration is not JSON: {reason}.") from None


class _ClientVariables:
    def __init__(self, path: Path, inputs: object) -> None:
        folder = path.absolute().parent
        workspace = folder.parent if folder.name in _CLIENT_FOLDERS else folder
        self._predefined = {
            "workspaceFolder": str(workspace),
            "workspaceFolderBasename": workspace.name,
            "userHome": "${HOME}",
            "pathSeparator": os.sep,
            "/": os.sep,
        }
        declared = [each for each in inputs if isinstance(each, dict)] if isinstance(inputs, list) else []
        self._defaults = {str(each.get("id")): str(each["default"]) for each in declared if "default" in each}

    def translate(self, text: str) -> str:
        return _CLIENT_VARIABLE.sub(self._replacement, text)

    def _replacement(self, match: re.Match[str]) -> str:
        kind, name = match["kind"], match["name"]
        if kind == "env":
            return f"${{{name}}}"
        if kind == "input":
            variable = INPUT_PREFIX + re.sub(r"[^A-Z0-9]", "_", name.upper())
            default = self._defaults.get(name)
            return f"${{{variable}}}" if default is None or "}" in default else f"${{{variable}:-{default}}}"
        return self._predefined.get(name, match[0])


def _server(path: Path, key: str, name: str, raw: object, variables: _ClientVariables) -> Server | None:
    if not isinstance(raw, dict):
        raise UsageError(f"{path}: {key}.{name} must be an object with a command or a url.")
    if raw.get("disabled") in (True, "true") or raw.get("enabled") is False:
        return None
    try:
        entry = _Entry.model_validate({field: value for field, value in raw.items() if value is not None})
    except ValidationError as error:
        raise UsageError(f"{path}: {describe_errors(error.errors(), key, name)}.") from None
    translate = variables.translate
    if entry.command and not entry.url:
        env = {
            variable: json.dumps(value) if isinstance(value, bool) else translate(value)
            for variable, value in entry.env.items()
            if value is not None
        }
        return LocalServer(
            name,
            translate(entry.command),
            tuple(map(translate, entry.args)),
            env,
            entry.cwd and translate(entry.cwd),
            env_file=entry.env_file and translate(entry.env_file),
        )
    if entry.url and not entry.command:
        headers = {header: translate(value) for header, value in entry.headers.items()}
        return RemoteServer(
            name,
            translate(entry.url),
            headers,
            "sse" if entry.type == "sse" else "streamable-http",
            has_client_oauth=bool(raw.get("oauth") or raw.get("auth")),
        )
    raise UsageError(f"{path}: {key}.{name} needs either a command or a url.")
