"""The browser's part of `fracta registry login`.

The browser comes back to a port on loopback. Where it runs on another machine, as over SSH, it cannot reach that port,
and the user pastes the address instead. Both ways are open at once.
"""

import os
import select
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs, urlsplit

from fracta_platform.cli.output import print_text, print_warning
from fracta_platform.errors import BadRequestError

LOGIN_SECONDS = 600  # as long as the gateway keeps the request
_POLL_SECONDS = 0.1
_LOOPBACK = "127.0.0.1"


class _CallbackHandler(BaseHTTPRequestHandler):
    server: "CallbackListener"
    timeout = 10  # browsers open connections that they never use

    def do_GET(self) -> None:
        if not _has_state(self.path, self.server.state):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"You can close this tab. The terminal shows whether the login succeeded.")
        self.server.callback_url = f"http://{_LOOPBACK}:{self.server.port}{self.path}"

    def log_message(self, *_: object) -> None:
        """The default would print the authorization code."""


class CallbackListener(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    state = ""
    callback_url: str | None = None

    def __init__(self, port: int) -> None:
        super().__init__((_LOOPBACK, port), _CallbackHandler)
        self.port = self.server_address[1]


def listen(port: int) -> CallbackListener:
    try:
        return CallbackListener(port)
    except OSError as error:
        raise BadRequestError(f"cannot listen on port {port}: {error.strerror}.", code="port_in_use") from None


@contextmanager
def listening_at(redirect_uri: str, offered: CallbackListener) -> Iterator[CallbackListener]:
    """A pre-registered client has a port of its own. If that is not to be had, pasting still works."""
    address, listener = urlsplit(redirect_uri), offered
    if address.scheme == "http" and address.hostname in (_LOOPBACK, "localhost") and address.port != offered.port:
        try:
            listener = listen(address.port or 80)
        except BadRequestError as error:
            print_warning(f"{error} You will have to paste the address.")
    with listener:
        yield listener


def await_callback(listener: CallbackListener, url: str, state: str, *, open_browser: bool) -> str:
    """Send the user to `url`, and return the address that the browser was sent back to."""
    listener.state = state
    print_text(
        f"Open this link to log in:\n\n{url}\n\n"
        "If the browser is on another machine, it ends on a page that does not load. Paste that page's address here."
    )
    if open_browser and _has_browser():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # some browsers block
    inputs, pasted = [listener.fileno()], b""
    with suppress(OSError, AttributeError):  # There may be no standard input.
        inputs.append(sys.stdin.fileno())
    deadline = time.monotonic() + LOGIN_SECONDS
    while not listener.callback_url:
        if time.monotonic() > deadline:
            raise BadRequestError(f"nobody logged in within {LOGIN_SECONDS // 60} minutes.", code="login_failed")
        for ready in select.select(inputs, [], [], _POLL_SECONDS)[0]:
            if ready == listener.fileno():
                listener.handle_request()
                continue
            if not (chunk := os.read(ready, 65536)):
                inputs.remove(ready)
            *lines, pasted = (pasted + (chunk or b"\n")).split(b"\n")
            for line in filter(None, (line.decode(errors="replace").strip(" \t\r'\"") for line in lines)):
                if line != url and _has_state(line, state):
                    return line if "://" in line.partition("?")[0] else f"http://{line}"
                print_warning("That is not where this login ended. Paste the full address, with its code= and state=.")
    return listener.callback_url


def _has_state(url: str, state: str) -> bool:
    return parse_qs(url.partition("?")[2].partition("#")[0]).get("state") == [state]


def _has_browser() -> bool:
    """Without a desktop, Python would start a text browser, which takes over the terminal."""
    if os.environ.get("BROWSER"):
        return True
    has_desktop = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_desktop) and not os.environ.get("SSH_CONNECTION")
