"""JSON messages over a Unix socket, each after its length."""

from __future__ import annotations

import json
import socket
import struct
from typing import Any

HEADER = struct.Struct("!Q")


def is_whole(data: bytearray) -> bool:
    return len(data) >= HEADER.size and len(data) >= HEADER.size + HEADER.unpack_from(data)[0]


def send(channel: socket.socket, message: Any) -> None:
    send_json(channel, json.dumps(message, separators=(",", ":")))


def send_json(channel: socket.socket, *pieces: str) -> None:
    """The pieces of one message. Samples may be hundreds of megabytes, so they are not joined to the rest."""
    body = [piece.encode() for piece in pieces]
    with channel.makefile("wb") as stream:
        stream.writelines([HEADER.pack(sum(map(len, body))), *body])


def receive(channel: socket.socket) -> Any:
    """The next message. Raises EOFError once the other side has gone."""
    (length,) = HEADER.unpack(_exactly(channel, HEADER.size))
    return json.loads(_exactly(channel, length))


def send_socket(channel: socket.socket, passed: socket.socket, message: Any) -> None:
    socket.send_fds(channel, [b"s"], [passed.fileno()])
    send(channel, message)


def receive_socket(channel: socket.socket) -> tuple[socket.socket, Any]:
    descriptors: list[int] = []
    while not descriptors:  # A stop request that crossed with the runner's own end carries none.
        marker, descriptors, _, _ = socket.recv_fds(channel, 1, 1)
        if not marker:
            raise EOFError
    passed = socket.socket(fileno=descriptors[0])
    passed.set_inheritable(False)
    return passed, receive(channel)


def _exactly(channel: socket.socket, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        part = channel.recv(min(count - len(data), 1 << 20))
        if not part:
            raise EOFError
        data += part
    return data
