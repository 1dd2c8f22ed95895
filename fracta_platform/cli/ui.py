"""`fracta ui`."""

from typing import Annotated

import typer

from fracta_platform.cli.client import control_plane
from fracta_platform.cli.output import print_text


def ui(
    print_url: Annotated[bool, typer.Option("--print-url", help="Print the link, and open no browser.")] = False,
) -> None:
    """Open the web console, signed in with your token's role. The link works once, within two minutes."""
    import webbrowser

    client = control_plane()
    link = client.url + client.post("/console/links")["path"]
    if print_url:
        print_text(link)
    elif webbrowser.open(link):
        print_text(f"The console is open in your browser, at {client.url}/ui/runs")
    else:
        print_text(f"No browser could be opened. This link signs in once, within two minutes:\n{link}")
