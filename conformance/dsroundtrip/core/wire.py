"""Messages over a Unix socket, each after its length.

A message is made of Python's plain values and dsroundtrip's own classes, and arrives with the types that it was sent
with. It is a pickle in which any other class is refused, so the host never imports a library under test to read one.
"""

from __future__ import annotations

import io
import pickle
import socket
import struct
from collections import Counter, defaultdict
from typing import Any

HEADER = struct.Struct("!Q")
# The newest that every supported Python reads.
_PROTOCOL = 5
_PLAIN: tuple[type, ...] = (str, int, float, dict, list, tuple, set)
_STANDARD = {(kind.__module__, kind.__name__) for kind in (*_PLAIN, Counter, defaultdict)}


def _may_travel(module: str, name: str) -> bool:
    return module.startswith("dsroundtrip.") or (module, name) in _STANDARD


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Not called for plain values. One of a library's subclass, such as `numpy.str_`, goes as the plain one."""
        kind = value if isinstance(value, type) else type(value)
        if _may_travel(kind.__module__, kind.__name__):
            return NotImplemented
        if isinstance(value, str):
            return str, (str.__str__(value),)  # `str(value)` would give an enum member's name.
        for plain in _PLAIN:
            if issubclass(type(value), plain):
                return plain, (plain(value),)
        raise TypeError(f"a message cannot hold a {kind.__module__}.{kind.__name__}")


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        found = super().find_class(module, name) if _may_travel(module, name) else None
        if not (isinstance(found, type) and _may_travel(found.__module__, found.__name__)):
            raise pickle.UnpicklingError(f"a message cannot hold a {module}.{name}")
        return found


def pack(message: object) -> memoryview:
    stream = io.BytesIO()
    stream.seek(HEADER.size)
    _Pickler(stream, _PROTOCOL).dump(message)
    data = stream.getbuffer()
    HEADER.pack_into(data, 0, len(data) - HEADER.size)
    return data


def is_whole(data: bytearray) -> bool:
    return len(data) >= HEADER.size and len(data) >= HEADER.size + HEADER.unpack_from(data)[0]


def unpack(data: bytearray) -> Any:
    stream = io.BytesIO(data)
    stream.seek(HEADER.size)
    return _Unpickler(stream).load()


def send(channel: socket.socket, message: object) -> None:
    channel.sendall(pack(message))


def receive(channel: socket.socket) -> Any:
    """The next message. Raises EOFError once the other side has gone."""
    data = bytearray()
    _fill(data, HEADER.size, channel)
    _fill(data, HEADER.size + HEADER.unpack(data)[0], channel)
    return unpack(data)


def send_socket(channel: socket.socket, passed: socket.socket, message: object) -> None:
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


def _fill(data: bytearray, size: int, channel: socket.socket) -> None:
    while len(data) < size:
        part = channel.recv(min(size - len(data), 1 << 20))
        if not part:
            raise EOFError
        data += part
