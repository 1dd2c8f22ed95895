"""`fracta registry`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from fracta_platform.cli.client import control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_json, print_rows, print_text, print_warning
from fracta_platform.errors import BadRequestError, NotFoundError
from fracta_strategies.host import clip, nearest

commands = typer.Typer(help="The MCP servers behind the gateway. Changes hold within 2 s.", no_args_is_help=True)
tool_commands = typer.Typer(help="Switch one tool on or off, for everyone.", no_args_is_help=True)
commands.add_typer(tool_commands, name="tool")

Replace = Annotated[bool, typer.Option("--replace", help="Take the place of a server of the same name.")]
ToolName = Annotated[str, typer.Argument(metavar="SERVER.TOOL")]


@commands.command()
def add(
    name: Annotated[str, typer.Argument(help="Its tools are listed as NAME.TOOL.")],
    command: Annotated[list[str] | None, typer.Argument(help="After --, the program and its arguments.")] = None,
    env: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="A variable for the program.")] = None,
    url: Annotated[str | None, typer.Option(help="The address of a remote server.")] = None,
    header: Annotated[list[str] | None, typer.Option(metavar="'KEY: VALUE'", help="A header for the URL.")] = None,
    transport: Annotated[
        Literal["streamable-http", "sse"] | None, typer.Option(help="How to speak to the URL.")
    ] = None,
    oauth: Annotated[bool, typer.Option("--oauth", help="The URL needs `registry login`.")] = False,
    issuer: Annotated[str | None, typer.Option(metavar="URL", help="Its OAuth authorization server.")] = None,
    client_id: Annotated[str | None, typer.Option(help="An OAuth client that is registered there.")] = None,
    client_secret: Annotated[str | None, typer.Option(metavar="'${VAR}'", help="That client's secret.")] = None,
    scope: Annotated[list[str] | None, typer.Option(help="An OAuth scope, in place of the server's choice.")] = None,
    client_credentials: Annotated[
        bool, typer.Option("--client-credentials", help="Authorize as the client itself, with no login.")
    ] = False,
    allow_only: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="Offer only this, or prefix*.")] = None,
    deny: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="Never offer this, or prefix*.")] = None,
    timeout: Annotated[str | None, typer.Option(help="How long a call may take, such as 2m.")] = None,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help="Which known server this is.")] = None,
    replace: Replace = False,
) -> None:
    """Add a server. The gateway fills in ${VAR} from its own environment.

    Example: fracta registry add files --deny 'write*' -- npx -y @modelcontextprotocol/server-filesystem logs

    Example: fracta registry add siem --url https://siem.example/mcp --header 'Authorization: Bearer ${SIEM_TOKEN}'
    """
    grant = "client_credentials" if client_credentials else None
    auth = _given(grant=grant, issuer=issuer, client_id=client_id, client_secret=client_secret, scopes=scope)
    if oauth or auth:
        auth["type"] = "oauth"
    if command and not (url or header or transport or auth):
        server = _given(local={"command": command[0], "args": command[1:], "env": _pairs("--env", env, "=")})
    elif url and not (command or env):
        remote = _given(url=url, headers=_pairs("--header", header, ":"), transport=transport, auth=auth)
        server = {"remote": remote}
    else:
        raise BadRequestError(
            "give either a command after -- (with --env), or --url (with --header, --transport and OAuth's options)."
        )
    policy = _given(allow_only=allow_only, deny=deny)
    _add({name: server | _given(tool_policy=policy, timeout=timeout, preset=preset)}, replace)


@commands.command("import")
def import_servers(
    file: Annotated[Path, typer.Argument(help="An MCP client's JSON file, or a catalog.yaml.")],
    replace: Replace = False,
) -> None:
    """Add every server in a file, or none if one is refused.

    Example: fracta registry import .mcp.json
    """
    from fracta_platform.proxy.importer import read_servers

    _add(read_servers(file, print_warning), replace)


@commands.command()
def login(
    name: str,
    browser: Annotated[bool, typer.Option(help="Open the link, besides printing it.")] = True,
    port: Annotated[
        int, typer.Option(min=0, max=65535, show_default=False, help="Where the browser returns to, for ssh -L.")
    ] = 0,
    scope: Annotated[list[str] | None, typer.Option(help="Ask for this scope too.")] = None,
) -> None:
    """Log in to a server that uses OAuth. Everyone who calls it through the gateway then acts as you.

    Over SSH, open the link on your own machine, and paste the address that the browser ends at.
    """
    from fracta_platform.cli.login import await_callback, listen, listening_at

    api, path = control_plane(), f"/registry/servers/{segment(name)}/login"
    with listen(port) as offered:
        started = api.post(path, {"port": offered.port, "scopes": scope or []})
        with listening_at(started["redirect_uri"], offered) as listener:
            callback_url = await_callback(listener, started["url"], started["state"], open_browser=browser)
    finished = api.post(f"{path}/callback", {"url": callback_url})
    print_text(f"Logged in to {name}.")
    if not finished["renewable"]:
        print_warning(
            "The server gave no refresh token, so this login ends with its token. Try --scope offline_access."
        )


@commands.command()
def logout(name: str) -> None:
    """Forget a server's OAuth grant, on every gateway, and ask its authorization server to revoke it."""
    done = control_plane().delete(f"/registry/servers/{segment(name)}/login")
    print_text(f"Logged out of {name}." if done["was_logged_in"] else f"Nobody was logged in to {name}.")
    if done["was_logged_in"] and not done["revoked"]:
        print_warning("The authorization server did not confirm that it revoked the grant. You can revoke it there.")


@commands.command("list")
def list_servers(as_json: JsonFlag = False) -> None:
    """List the registered servers."""
    print_rows(control_plane().get("/registry/servers"), ["name", "address", "origin", "disabled_tools"], as_json)


@commands.command()
def remove(name: str) -> None:
    """Take a server out. One from fracta.yaml stays out until its entry there changes, or it is added again."""
    control_plane().delete(f"/registry/servers/{segment(name)}")
    print_text(f"Removed {name}.")


@commands.command()
def status(
    name: Annotated[str | None, typer.Argument(help="List this server's tools too.")] = None, as_json: JsonFlag = False
) -> None:
    """Show whether each server is ready, and its last error."""
    backends = {backend["name"]: backend for backend in control_plane().get("/registry/status")}
    if name is not None and name not in backends:
        raise NotFoundError(f"the registry has no server named {clip(name, 80)!r}.{nearest(name, backends)}")
    shown = [backends[name]] if name else list(backends.values())
    if as_json:
        print_json(shown[0] if name else shown)
        return
    print_rows(
        [{**backend, "tools": _offered(backend["tools"])} for backend in shown], ["name", "state", "tools"], False
    )
    if name:
        print_rows(backends[name]["tools"], ["name", "state", "listed_as"], False)
    for backend in shown:
        for pattern in backend["idle_patterns"]:
            print_warning(f"{pattern!r} in the tool_policy of {backend['name']} matches none of its own tool names.")
        for tool, problem in backend["tool_problems"].items():
            print_warning(f"{tool}: {problem}.")
        if backend["last_error"]:
            print_text(f"Last error of {backend['name']}: {backend['last_error']}")


@tool_commands.command()
def enable(tool: ToolName) -> None:
    """Offer a disabled tool again."""
    control_plane().post("/registry/tools", {"tool": tool, "enabled": True})
    print_text(f"Enabled {tool}.")


@tool_commands.command()
def disable(tool: ToolName) -> None:
    """Put a tool out of reach of every caller and every strategy."""
    control_plane().post("/registry/tools", {"tool": tool, "enabled": False})
    print_text(f"Disabled {tool}.")


def _add(servers: dict[str, dict[str, Any]], replace: bool) -> None:
    control_plane().post("/registry/servers", {"servers": servers, "replace": replace})
    print_text(f"Added {', '.join(servers)}. `fracta registry status` shows when the tools are ready.")


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _pairs(flag: str, texts: list[str] | None, separator: str) -> dict[str, str]:
    pairs = [text.partition(separator) for text in texts or []]
    if not all(key.strip() and found for key, found, _ in pairs):
        raise BadRequestError(f"each {flag} must be KEY{separator}VALUE.")
    return {key.strip(): value.strip() if separator == ":" else value for key, _, value in pairs}


def _offered(tools: list[dict[str, Any]]) -> str:
    return f"{sum(tool['state'] == 'enabled' for tool in tools)} of {len(tools)}"
