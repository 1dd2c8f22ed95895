"""Messages on a stream socket: a length, then that many bytes. A partial message is never returned."""

import select
import socket
import struct
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import StreamReader

CHUNK_BYTES = 1 << 20
_LENGTH = struct.Struct("!I")


def framed(message: bytes) -> bytes:
    return _LENGTH.pack(len(message)) + message


def send(peer: socket.socket, message: bytes) -> None:
    peer.sendall(framed(message))


def receive(peer: socket.socket, max_bytes: int = 2**32) -> bytes:
    """The next message. Raises EOFError if the peer disconnects before it is complete."""
    (length,) = _LENGTH.unpack(_read_exactly(peer, _LENGTH.size))
    if length > max_bytes:
        raise OSError(f"a message of {length:,} bytes is too large")
    return _read_exactly(peer, length)


def take(received: bytearray) -> bytes | None:
    """Remove and return the first message, if all of it is there."""
    if len(received) < _LENGTH.size or len(received) < (end := _LENGTH.size + _LENGTH.unpack_from(received)[0]):
        return None
    message = bytes(received[_LENGTH.size : end])
    del received[:end]
    return message


async def receive_async(peer: "StreamReader") -> bytes:
    (length,) = _LENGTH.unpack(await peer.readexactly(_LENGTH.size))
    return await peer.readexactly(length)


def readable(*peers: socket.socket, within: float = 0) -> list[socket.socket]:
    """The sockets that have data, or whose peer has disconnected."""
    poll = select.poll()
    for peer in peers:
        poll.register(peer, select.POLLIN)
    ready = {descriptor for descriptor, _ in poll.poll(within * 1000)}
    return [peer for peer in peers if peer.fileno() in ready]


def _read_exactly(peer: socket.socket, count: int) -> bytes:
    received = bytearray()
    while len(received) < count:
        try:
            chunk = peer.recv(min(count - len(received), CHUNK_BYTES))
        except ConnectionResetError:
            chunk = b""
        if not chunk:
            raise EOFError
        received += chunk
    return bytes(received)
