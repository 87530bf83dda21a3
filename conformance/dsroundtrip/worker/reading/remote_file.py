"""A file that is fetched in ranges. They grow while it is read in order, and the latest are kept."""

from __future__ import annotations

import collections
import io
import threading
from collections.abc import Callable
from typing import NamedTuple

# A request takes about as long as a megabyte does.
_WHOLE_FILE = 1 << 20
_SMALLEST = 1 << 18
_LARGEST = 8 << 20
_GROWTH = 4
_KEPT_BYTES = 48 << 20
_KEPT_BLOCKS = 512


class Block(NamedTuple):
    start: int
    content: bytes
    # How many were fetched before it.
    number: int

    @property
    def stop(self) -> int:
        return self.start + len(self.content)


class Blocks:
    """The ranges that were used last, of any file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()  # pyarrow reads in threads of its own.
        self.fetched = 0
        self._kept: collections.OrderedDict[tuple[str, int], Block] = collections.OrderedDict()

    def of(self, url: str) -> list[Block]:
        with self._lock:
            return [block for (name, _), block in self._kept.items() if name == url]

    def touch(self, url: str, block: Block) -> None:
        with self._lock:
            if (url, block.start) in self._kept:
                self._kept.move_to_end((url, block.start))

    def add(self, url: str, start: int, content: bytes) -> Block:
        with self._lock:
            block = self._kept[url, start] = Block(start, content, self.fetched)
            self.fetched += 1
            size = sum(len(one.content) for one in self._kept.values())
            while size > _KEPT_BYTES or len(self._kept) > _KEPT_BLOCKS:
                size -= len(self._kept.popitem(last=False)[1].content)
        return block


class RemoteFile(io.BufferedIOBase):
    def __init__(self, url: str, size: int, fetch: Callable[[int, int], bytes], blocks: Blocks, until: int) -> None:
        """`fetch` gives the bytes from a start to a stop. Nothing past `until` is fetched ahead."""
        self.name, self.mode = url, "rb"
        self._size, self._fetch, self._blocks, self._until = size, fetch, blocks, until
        self._at, self._block = 0, Block(0, b"", 0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._at

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        at = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._at, io.SEEK_END: self._size}[whence]
        if at < 0:
            raise OSError(22, "Invalid argument")
        self._at = at
        return at

    def read(self, size: int | None = -1) -> bytes:
        left = self._size if size is None or size < 0 else size
        parts = []
        while part := self.read1(left):
            parts.append(part)
            left -= len(part)
        return b"".join(parts)

    def read1(self, size: int = -1) -> bytes:
        part = self._ahead(_SMALLEST if size < 0 else size)
        self._at += len(part)
        return part

    def peek(self, size: int = 0) -> bytes:
        """`readline` goes byte by byte without it."""
        return self._ahead(4096)

    def _ahead(self, size: int) -> bytes:
        if not size or self._at >= self._size:
            return b""
        if not self._block.start <= self._at < self._block.stop:
            self._block = self._block_here(size)
        offset = self._at - self._block.start
        return self._block.content[offset : offset + size]

    def _block_here(self, wanted: int) -> Block:
        at, kept = self._at, self._blocks.of(self.name)
        if found := next((block for block in kept if block.start <= at < block.stop), None):
            self._blocks.touch(self.name, found)
            return found
        if self._size <= _WHOLE_FILE:
            return self._blocks.add(self.name, 0, self._fetch(0, self._size))
        ahead = _SMALLEST
        if before := next((block for block in kept if block.stop == at), None):
            # A Parquet file is read at one place for each column, and all of them share the room.
            places = max(self._blocks.fetched - before.number, 1)
            ahead = max(ahead, min(_GROWTH * len(before.content), _KEPT_BYTES // 2 // places))
        stop = max(at + wanted, min(at + ahead, self._until))
        stop = min(stop, at + _LARGEST, self._size, *(block.start for block in kept if block.start > at))
        return self._blocks.add(self.name, at, self._fetch(at, stop))
