"""A URL as a `Path`, so that one set of rules serves for local folders and for object stores."""

import errno
import fnmatch
import io
import os
import stat
from collections.abc import Collection, Generator
from glob import has_magic
from pathlib import Path, PosixPath
from typing import IO, Any, Self

from dsroundtrip.runtime.sources.locating.listing import current_listing, require_client
from dsroundtrip.worker.reading.files import is_remote, open_binary
from dsroundtrip.worker.reading.stores import checked_url

# A key may have parts that a path would drop, as in data//a.csv. Inside a path they stand behind this mark.
_MARK = "\0"
_ODD_PARTS = ("", ".", "..")


def as_path(location: str) -> Path:
    """The reverse of `str`."""
    if not is_remote(location):
        return Path(location)
    scheme, _, key = location.partition("://")
    return StorePath(f"/{scheme}:", *map(_marked, key.rstrip("/").split("/")))


def path_at(text: str, base: Path) -> Path:
    """What a user or a dataset card names, from `base` on. It is absolute and has no "..", and links stay."""
    if is_remote(text):
        require_client(url := checked_url(text))
        return as_path(url)
    return type(base)(os.path.abspath(os.path.join(*base.parts, text)))


def names_in(folder: Path) -> list[str]:
    """As `iterdir`, without the cost of a path for each."""
    return folder.names() if isinstance(folder, StorePath) else os.listdir(folder)


def _marked(part: str) -> str:
    return _MARK + part if part in _ODD_PARTS else part


class StorePath(PosixPath):
    """s3://bucket/key has the parts of /s3:/bucket/key. What is there is answered from a listing, with no request."""

    def __str__(self) -> str:
        text = super().__str__().replace(_MARK, "")
        return text[1:].replace(":/", "://", 1) if self._is_in_a_store() else text

    def _is_in_a_store(self) -> bool:
        parts = self.parts
        return len(parts) > 2 and parts[0] == "/" and parts[1].endswith(":")

    def is_dir(self, **_: object) -> bool:
        return self._is_in_a_store() and current_listing().is_folder(str(self))

    def is_file(self, **_: object) -> bool:
        return self._is_in_a_store() and current_listing().size(str(self)) is not None

    def exists(self, **_: object) -> bool:
        return self.is_file() or self.is_dir()

    def resolve(self, strict: bool = False) -> Self:
        return self

    def stat(self, **_: object) -> os.stat_result:
        if not self.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))
        size = current_listing().size(str(self))
        return os.stat_result((stat.S_IFDIR if size is None else stat.S_IFREG, 0, 0, 0, 0, 0, size or 0, 0, 0, 0))

    def names(self) -> list[str]:
        return [_marked(name) for name in self._listed_names()]

    def _listed_names(self) -> Collection[str]:
        return current_listing().names(str(self)) if self._is_in_a_store() else ()

    def iterdir(self) -> Generator[Self, None, None]:
        yield from (self / name for name in self.names())

    def glob(self, pattern: str, **_: object) -> Generator[Self, None, None]:
        """As `glob.glob`, a wildcard matches no hidden name."""
        first, slash, rest = pattern.lstrip("/").partition("/")
        if first == "**":
            if self.is_dir():
                yield from self.glob(rest) if rest else [self]
                for child in self._matching("*"):
                    yield from child.glob(pattern) if rest or child.is_dir() else [child]
        elif rest and not has_magic(first):
            yield from (self / first).glob(rest)
        elif rest:
            if self.is_dir():  # This lists all below it at once.
                for child in self._matching(first):
                    yield from child.glob(rest)
        else:
            yield from (child for child in self._matching(first) if not slash or child.is_dir())

    def _matching(self, pattern: str) -> list[Self]:
        names = self._listed_names()
        if not has_magic(pattern):
            return [self / pattern] if pattern in names else []
        found = fnmatch.filter(names, pattern)
        return [self / _marked(name) for name in found if pattern.startswith(".") or not name.startswith(".")]

    def open(self, mode: str = "r", *_: object, **text: Any) -> IO[Any]:  # type: ignore[override]
        self.stat()
        stream = open_binary(str(self))
        return stream if mode == "rb" else io.TextIOWrapper(stream, **text)

    def read_bytes(self) -> bytes:
        """For a file that describes the others, and is asked for again and again."""
        self.stat()
        return current_listing().content(str(self))

    def read_text(self, encoding: str | None = None, errors: str | None = None, newline: str | None = None) -> str:
        return io.TextIOWrapper(io.BytesIO(self.read_bytes()), encoding, errors, newline).read()
