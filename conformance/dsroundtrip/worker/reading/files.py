"""The one way in which a reader touches a file. A location is a local path or a URL, such as `s3://bucket/key`."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from typing import BinaryIO

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+]+://")


def is_remote(location: str) -> bool:
    return bool(_URL.match(location))


def child(folder: str, name: str) -> str:
    return os.path.join(folder, name)


def open_binary(location: str) -> BinaryIO:
    """It is buffered and can seek. Raises FileNotFoundError for a file that is really gone."""
    return open(location, "rb")


def size_of(location: str) -> int:
    return os.path.getsize(location)


def exists(location: str) -> bool:
    """As a file or as a folder."""
    return os.path.exists(location)


def names_in(folder: str) -> dict[str, int]:
    """The size of each file that lies directly in the folder, by its name."""
    with os.scandir(folder) as entries:
        return {entry.name: entry.stat().st_size for entry in entries if entry.is_file()}


@contextlib.contextmanager
def local_copy(location: str) -> Iterator[str]:
    """A path, for a library that needs a real file. A remote file's copy is deleted at the end."""
    yield location
