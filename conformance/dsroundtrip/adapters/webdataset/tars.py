"""Reads tars that exist already, as `WebDataset(...).decode()` does. Pickles stay bytes: loading one runs code."""

from __future__ import annotations

import array
import contextlib
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from webdataset.autodecode import Decoder

from dsroundtrip.adapters.webdataset import index
from dsroundtrip.adapters.webdataset.fields import KEY, is_media, is_pickled
from dsroundtrip.adapters.webdataset.scanning import DAMAGE, walk
from dsroundtrip.worker.outcome_builder import error_text
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import (
    BATCH_BYTES,
    BATCH_ROWS,
    WHOLE,
    Batch,
    Member,
    Part,
    Reader,
    ReadOptions,
    Shard,
    Unreadable,
    is_lack_of_memory,
)

_SHARD_ROWS = 8192
_SHARD_BYTES = 256 << 20
_MOST_EXTENSIONS = 200
_DECODER = Decoder([lambda name, content: content if is_pickled(name) else None])
_AS_TEXT = "webdataset stores a .cls member as text, and decodes it to an int"
_AS_FILE = "webdataset stores an array of pixels as an image file"
_COERCIONS = [
    {"kind": "order", "wrote": "keys", "source": "webdataset.TarWriter sorts a sample's fields by name"},
    {"kind": "type", "wrote": "numpy.*int*", "read": "int", "source": _AS_TEXT},
    {"kind": "type", "wrote": "numpy.ndarray", "read": "Image", "source": _AS_FILE},
]

# A sample's key, and the content of its members by their extensions.
_Sample = tuple[str, dict[str, bytes]]


class _Scan:
    """Counts a tar's samples by their headers alone."""

    def __init__(self, path: str) -> None:
        self.path = path
        # A hash of each sample's key, which takes far less memory than the key.
        self.keys = array.array("q")
        self.extensions: dict[str, None] = {}
        # The names of the members of the first sample and of the last.
        self.first: list[str] = []
        self.last: list[str] = []
        self.links: list[str] = []

    def shards(self) -> Iterator[Shard]:
        """The last one ends where the tar does. Only a tar that is not compressed has several."""
        start = before = 0
        try:
            with walk(self.path) as tar:
                for entry in tar.entries():
                    if entry.starts_sample:
                        rows, at = len(self.keys) - before, entry.info.offset
                        if not tar.is_packed and rows and (rows >= _SHARD_ROWS or at - start >= _SHARD_BYTES):
                            yield Shard(__name__, self.path, Part(start, at), rows)
                            start, before = at, len(self.keys)
                        self.last = [] if self.keys else self.first
                        self.keys.append(hash(entry.key))
                    self.last.append(entry.info.name)
                    if len(self.extensions) < _MOST_EXTENSIONS:
                        self.extensions[entry.extension] = None
                if tar.link:
                    self.links.append(f"{self.path} has {tar.link} as a link, which webdataset skips")
                problem, stop = tar.bad_end(), tar.tar.offset
                if tar.twice:
                    problem = f"ends. It has {tar.twice} twice in one sample, at which webdataset raises"
        except DAMAGE as error:
            problem, stop = f"is cut off or damaged ({error_text(error)})", WHOLE.stop
            if self.keys:  # Its last member, or one after that, is what cannot be read.
                self.keys.pop()
        broken = None
        if problem:
            message = f"{self.path}, after {len(self.keys):,} samples, {problem}"
            broken = Unreadable("unreadable", "a broken tar", message, self.path)
        yield Shard(__name__, self.path, Part(start, stop), len(self.keys) - before, broken=broken)

    def repeats(self) -> list[str]:
        """On the keys that several samples have. The tar is walked again, up to the first such key's second sample."""
        keys = np.frombuffer(self.keys, "int64")
        order = np.argsort(keys, kind="stable")
        again = order[1:][keys[order[1:]] == keys[order[:-1]]]
        if not len(again):
            return []
        wanted, found = keys[again.min()], list[list[str]]()
        with contextlib.suppress(*DAMAGE), walk(self.path) as tar:
            for entry in tar.entries():
                if len(found) == 2 and entry.starts_sample:
                    break
                if hash(entry.key) == wanted:
                    if entry.starts_sample:
                        found.append([])
                    found[-1].append(entry.info.name)
        one, other = found
        times = f"A key comes again in {len(again):,} of its {len(keys):,} samples"
        if set(one).isdisjoint(other):
            apart = f"{one[0]} and {other[0]} are not side by side, so webdataset makes two samples of them"
            return [f"{self.path} has half samples: {apart}. {times}. Pack it with tar --sort=name"]
        return [f"{self.path} has repeated keys, such as that of {other[0]}. {times}"]


def shards(path: str, options: ReadOptions) -> Iterator[Shard]:
    scan = _Scan(path)
    found = scan.shards()
    last = next(found)
    for shard in found:
        yield last
        last = shard
    flaws = [] if last.broken else list(_against_index(path, len(scan.keys)))
    yield replace(
        last,
        flaws=flaws,
        misgrouped=[*scan.repeats(), *scan.links],
        claims={"extensions": list(scan.extensions), "edges": (scan.first, scan.last)},
    )


def _against_index(path: str, samples: int) -> Iterator[str]:
    folder, name = os.path.split(path)
    if (listed := index.listed_as(folder, name)) is None:
        return
    if listed.samples != samples:
        yield f"{listed.index_file} counts {listed.samples:,} samples in {path}, and there are {samples:,}"
    elif listed.size is not None and listed.size != (size := files.size_of(path)):
        yield f"{listed.index_file} says that {path} has {listed.size:,} bytes, and it has {size:,}"
    elif listed.md5 and listed.md5 != _md5(path):
        yield f"{path} does not have the MD5 sum that {listed.index_file} gives it"


def _md5(path: str) -> str:
    digest = hashlib.md5(usedforsecurity=False)
    with files.open_binary(path) as file:
        while chunk := file.read(BATCH_BYTES):
            digest.update(chunk)
    return digest.hexdigest()


def _samples(shard: Shard) -> Iterator[_Sample]:
    """It looks no further than the shard's rows, since the tar may be broken after them."""
    left, sample = shard.rows or 0, None
    with walk(shard.file, shard.part.start) as tar:
        for entry in tar.entries():
            if entry.starts_sample or sample is None:
                if sample:
                    yield sample
                if not left:
                    return
                left, sample = left - 1, (entry.key, dict[str, bytes]())
            sample[1][entry.extension] = tar.content(entry)
            if tar.tar.offset >= shard.part.stop:
                break
    if sample:
        yield sample


def batches(shard: Shard) -> Iterator[Batch]:
    members, folder = shard.options.get("members"), shard.options.get("key_folder", "")

    def decode(samples: Sequence[_Sample]) -> list[Any]:
        return [_row(key.removeprefix(folder), contents, members) for key, contents in samples]

    held: list[_Sample] = []
    size = 0
    for sample in _samples(shard):
        held.append(sample)
        size += sum(map(len, sample[1].values()))
        if size >= BATCH_BYTES or len(held) >= BATCH_ROWS:
            yield Batch(held, decode)
            held, size = [], 0
    if held:
        yield Batch(held, decode)


def _row(key: str, contents: Mapping[str, bytes], members: Mapping[str, Member] | None) -> dict[str, Any]:
    decoded = {extension: _decoded(key, extension, content) for extension, content in contents.items()}
    if members is None:
        return {KEY: key, **decoded}
    row: dict[str, Any] = {}
    for extension, member in members.items():
        if extension == KEY:
            row[member.field] = int(key) if member.form == "int" and key.isdecimal() else key
        elif extension in decoded and row.get(member.field) is None:
            row[member.field] = _in_form(member, extension, contents[extension], decoded.pop(extension))
        elif member.is_filled:
            row.setdefault(member.field, None)
    return row | decoded


def _decoded(key: str, extension: str, content: bytes) -> Any:
    try:
        return _DECODER.decode1(extension, content)
    except Exception as error:
        if isinstance(error, (ImportError, RecursionError)) or is_lack_of_memory(error):
            raise
        raise ValueError(f"{key}.{extension} cannot be decoded: {error_text(error)}") from None


def _in_form(member: Member, extension: str, content: bytes, value: Any) -> Any:
    """The writer stores bytes and text as they are, whatever the extension, so they are compared as stored."""
    if member.form == "list" and isinstance(value, np.ndarray):
        return value.tolist()
    is_text = member.form == "text" or (member.form == "path" and not is_media(extension))
    if not (is_text or member.form == "bytes"):
        return value
    stored = Decoder([], post=[]).decode1(extension, content) if extension.endswith(".gz") else content
    if is_text and not isinstance(value, str):
        return stored.decode(errors="surrogateescape")
    return value if is_text else stored


READER = Reader(shards, batches, coercions=lambda shard: _COERCIONS)
