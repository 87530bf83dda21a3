"""Walks a tar's members in the groups that webdataset makes samples of, and sees what webdataset passes over."""

from __future__ import annotations

import contextlib
import gzip
import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from webdataset.tariterators import base_plus_ext

from dsroundtrip.worker.reading import files

# What reading raises where a tar, or its compression, is damaged.
DAMAGE = (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile, lzma.LZMAError)
# webdataset takes such a member or folder for a note on the tar.
_META = re.compile(r"__[^/]*__($|/)")
_END_BYTES = 2 * tarfile.BLOCKSIZE
# Writers fill a tar's last record with zeros. That is 10 kB by default, and seldom set above 1 MB.
_MOST_END_BYTES = 4 << 20
_CHUNK = 1 << 20


class Entry(NamedTuple):
    """A member that belongs to a sample."""

    info: tarfile.TarInfo
    key: str
    extension: str
    starts_sample: bool


class Walk:
    def __init__(self, tar: tarfile.TarFile, is_packed: bool) -> None:
        self.tar, self.is_packed = tar, is_packed
        # The first member that webdataset skips as a link, and the first at which it raises.
        self.link: str | None = None
        self.twice: str | None = None

    def entries(self) -> Iterator[Entry]:
        """A member's content can be read only until the next one is taken."""
        last, extensions = None, set[str]()
        while (info := self.tar.next()) is not None:
            self.tar.members.clear()  # type: ignore[attr-defined]  # tarfile would keep them all.
            key, extension = base_plus_ext(info.name)
            if key is None or _META.match(info.name):
                continue
            if info.islnk() or info.issym():
                self.link = self.link or info.name
            if not info.isreg():
                continue
            extension = extension.lower()
            is_twice = key == last and extension in extensions
            if is_twice:
                self.twice = self.twice or info.name
            if starts_sample := key != last or is_twice:
                last, extensions = key, set()
            extensions.add(extension)
            yield Entry(info, key, extension, starts_sample)

    def content(self, entry: Entry) -> bytes:
        file = self.tar.extractfile(entry.info)
        assert file is not None
        return file.read()

    def bad_end(self) -> str | None:
        """Once all entries are taken. tarfile ends without a word at a header that is absent, cut or damaged."""
        stream, at = self.tar.fileobj, self.tar.offset
        assert stream is not None
        stream.seek(at)
        size = 0
        while chunk := stream.read(_CHUNK):  # To the end, where a compressed file has its checksum.
            size += len(chunk)
            if chunk.strip(b"\0") and size >= tarfile.BLOCKSIZE:
                return f"has a damaged header or a second archive at byte {at:,}. webdataset skips all after it"
        if size > _MOST_END_BYTES:
            return f"ends in {size:,} bytes of zeros, as when a download stops after it has reserved the file's space"
        return "is cut off: it lacks the blocks that end a tar" if size < _END_BYTES else None


@contextlib.contextmanager
def walk(location: str, start: int = 0) -> Iterator[Walk]:
    """`start` is the place of a member's header, in a tar that is not compressed."""
    with files.open_binary(location) as file:
        file.seek(start)
        with tarfile.open(fileobj=file, mode="r:" if start else "r:*") as tar:
            yield Walk(tar, is_packed=tar.fileobj is not file)
