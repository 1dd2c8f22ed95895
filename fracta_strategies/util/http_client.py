"""One HTTP request to one of our own services, with a deadline and a size limit.

It uses only the standard library, so that the base install can reach a gateway and a run does not pay for importing
httpx2. It follows no redirect and uses no proxy, so a token goes only to the given URL.
"""

import http.client
import math
import socket
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import BinaryIO, NamedTuple
from urllib.parse import urlsplit

_READ_BYTES = 1024 * 1024


class HttpResponse(NamedTuple):
    status: int
    content_type: str
    body: bytes


class ResponseTooLargeError(OSError):
    """The body is over the caller's limit."""


def http_request(
    method: str,
    url: str,
    timeout: float,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | BinaryIO | None = None,
    max_bytes: float = math.inf,
    connect: Callable[[], socket.socket] | None = None,
) -> HttpResponse:
    """Every failure is an `OSError`. It is a `TimeoutError` if the response is not complete within `timeout`.

    `connect` gives a socket that is connected to the URL's host, in a process that may not open one.
    """
    deadline, address = time.monotonic() + timeout, urlsplit(url)
    kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
    target = f"{address.path}?{address.query}" if address.query else address.path
    content = bytearray()
    try:
        with closing(kind(address.netloc.rpartition("@")[2], timeout=timeout, blocksize=_READ_BYTES)) as connection:
            if connect:
                connection.sock = connect()
                connection.sock.settimeout(timeout)
                if address.scheme == "https":
                    context = ssl.create_default_context()
                    connection.sock = context.wrap_socket(connection.sock, server_hostname=address.hostname)
            connection.request(method, target, body, headers or {})
            sock = connection.sock  # getresponse() may clear the attribute
            with connection.getresponse() as response:
                while not response.isclosed():
                    if len(content) + (response.length or 0) > max_bytes:
                        raise ResponseTooLargeError
                    sock.settimeout(seconds_until(deadline))
                    if not (chunk := response.read1(_READ_BYTES)):
                        break
                    content += chunk
                if response.length:
                    raise http.client.IncompleteRead(b"", response.length)
                return HttpResponse(response.status, response.headers.get_content_type(), bytes(content))
    except http.client.HTTPException as error:
        raise ConnectionError(repr(error)) from error


def seconds_until(deadline: float) -> float:
    """The time left before a `time.monotonic()` deadline. Raises `TimeoutError` once there is none."""
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds
