"""`fracta token`."""

from typing import Annotated, Literal

import typer

from fracta_platform.cli.client import control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_result, print_rows, print_text

commands = typer.Typer(help="Make, list and revoke the tokens of people and clients.", no_args_is_help=True)


@commands.command()
def create(
    name: Annotated[str, typer.Argument(help="Who it is for. The audit trail shows this name.")],
    role: Annotated[Literal["agent", "author", "operator"], typer.Option(help="What it may do.")] = "agent",
    capture: Annotated[bool, typer.Option("--capture", help="Give it large replies as datasets.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print a new token. It cannot be shown again.

    Example: export FRACTA_TOKEN=$(fracta token create dana --role author)
    """
    made = control_plane().post("/tokens", {"name": name, "role": role, "capture": capture})
    print_result(made, as_json, made["token"])


@commands.command("list")
def list_tokens(as_json: JsonFlag = False) -> None:
    """List the tokens that are valid now."""
    print_rows(control_plane().get("/tokens"), ["name", "role", "kind", "capture", "created_at"], as_json)


@commands.command()
def revoke(name: str) -> None:
    """Revoke a token at once, everywhere. Revoking local-operator replaces this machine's own."""
    control_plane().delete(f"/tokens/{segment(name)}")
    print_text(f"Revoked {name}.")
