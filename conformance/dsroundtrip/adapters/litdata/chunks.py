"""Reads a litdata folder that exists already. A shard is a chunk, which StreamingDataset is shown by itself."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from litdata import StreamingDataset

from dsroundtrip.adapters.litdata import flaws
from dsroundtrip.adapters.litdata.cache import Cache
from dsroundtrip.adapters.litdata.folder import ROWS, Chunk, Config, chunks_in
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import Batch, Part, Reader, ReadOptions, Shard, Unreadable, rows_per_batch

_ARROW_FOOTER = b"LDARW01\0"
# The first chunk of an envelope that was written without samples holds a placeholder, which is never served.
_EMPTY_ENVELOPE = re.compile(r'(envelope=\d+ [^"\\]*) empty')


def shards_of(reader: str, path: str, options: ReadOptions, item_loader: str = ROWS) -> Iterator[tuple[Chunk, Shard]]:
    """Each chunk as a shard of the module `reader`, with all that can be said of it before its rows are read."""
    folder = path if files.is_remote(path) else os.path.abspath(path)
    stored = chunks_in(folder, None, item_loader)
    cache = Cache(folder, options["cache"], item_loader) if "cache" in options else None
    chunks, has_noted = cache.chunks if cache else stored, False
    for number, chunk in enumerate(chunks):
        found = flaws.of_folder(folder, stored) if number == 0 else flaws.Remarks()
        own = cache.compare(number) if cache else flaws.of_chunk(chunk)
        shard = Shard(
            reader,
            chunk.served,
            Part(number, number + 1),
            options={**options, "cache": cache.folder} if cache else options,
            folder=folder,
            rows=chunk.entry["chunk_size"],
            flaws=[*found.flaws, *own.flaws],
            doubts=[*found.doubts, *own.doubts],
            notes=found.notes if has_noted else [*found.notes, *own.notes],
        )
        has_noted = has_noted or bool(own.notes)  # What is true of one chunk is mostly true of thousands.
        if cache and number == len(chunks) - 1:
            shard = replace(shard, stale=cache.stale(), notes=[*shard.notes, cache.note()])
        yield chunk, shard


def chunk_of(shard: Shard, item_loader: str = ROWS) -> Chunk:
    return chunks_in(shard.folder, shard.options.get("cache"), item_loader)[shard.part.start]


def shards(path: str, options: ReadOptions) -> Iterator[Shard]:
    for chunk, shard in shards_of(__name__, path, options):
        is_placeholder = shard.part.start == 0 and _EMPTY_ENVELOPE.search(chunk.config.get("data_spec") or "")
        yield replace(shard, rows=0) if is_placeholder else shard


def _chunk(shard: Shard) -> Chunk:
    chunk = chunk_of(shard)
    # Shown by itself, it would be taken for the placeholder.
    if shard.part.start and (spec := chunk.config.get("data_spec")):
        return replace(chunk, config={**chunk.config, "data_spec": _EMPTY_ENVELOPE.sub(r"\1", spec)})
    return chunk


def batches(shard: Shard) -> Iterator[Batch]:
    chunk = _chunk(shard)
    count = chunk.entry["chunk_size"]
    step = min(rows_per_batch(chunk.entry["chunk_bytes"], count), 512)
    with chunk.alone() as folder, contextlib.closing(_Rows(_opener(chunk.config), folder)) as rows:
        for start in range(0, count, step):
            yield Batch(range(start, min(start + step, count)), rows.at)


def _opener(config: Config) -> Any:
    if not re.search(r"envelope=\d+ ", config.get("data_spec") or ""):
        return StreamingDataset
    from dsroundtrip.adapters.litdata.envelope import EnvelopeDataset

    return EnvelopeDataset


class _Rows:
    """By iteration, as a training loop reads them, until a row is skipped or asked for again."""

    def __init__(self, opener: Callable[[str], Any], folder: str) -> None:
        self._opener, self._folder = opener, folder
        self._dataset = opener(folder)
        self._iterator: Iterator[Any] | None = iter(self._dataset)
        self._next = 0

    def at(self, numbers: range) -> list[Any]:
        if self._iterator is not None and numbers.start != self._next:
            # Early versions cannot look up a row of a compressed chunk that they have iterated to its end.
            self.close()
            self._dataset, self._iterator = self._opener(self._folder), None
        self._next = numbers.stop
        rows = []
        for number in numbers:
            try:
                rows.append(self._dataset[number] if self._iterator is None else next(self._iterator))
            except Exception as error:
                rows.append(Unreadable.of(error, f"its row {number}"))
        return rows

    def close(self) -> None:
        """litdata's caches keep the last 128 loaders alive, and each keeps its chunk in memory."""
        with contextlib.suppress(AttributeError):  # Early versions hold nothing open.
            self._dataset.cache._reader._item_loader.close(0)


def _holds_arrow(stream: BinaryIO) -> bool:
    stream.seek(max(stream.seek(0, io.SEEK_END) - len(_ARROW_FOOTER), 0))
    return stream.read() == _ARROW_FOOTER


def misfits(shard: Shard) -> list[int]:
    """A row is the size of each value and then the values. One with fewer than the first row does not add up."""
    chunk = _chunk(shard)
    if shard.flaws or chunk.config.get("compression_level") in ("batch", "sample"):
        return []
    try:
        stream = chunk.open()
    except Exception:  # Reading its rows has said why.
        return []
    with stream:
        if _holds_arrow(stream) or stream.tell() < chunk.entry["chunk_bytes"]:
            return []
        head, found = 4 * len(chunk.config["data_format"]), []
        stream.seek(0)
        count, *offsets = np.frombuffer(stream.read(4 * (chunk.entry["chunk_size"] + 2)), "<u4").tolist()
        for row, (start, stop) in enumerate(zip(offsets[:count], offsets[1:])):
            stream.seek(start)
            sizes = stream.read(head)
            if len(sizes) < head or head + sum(memoryview(sizes).cast("I")) != stop - start:
                found.append(row)
    return found


def miscounted(shard: Shard) -> list[str]:
    """Of a compressed chunk. The count in any other was seen as it was listed."""
    chunk = _chunk(shard)
    if not chunk.is_packed:
        return []
    with chunk.open() as stream:
        return flaws.of_count(chunk, stream.read(flaws.HEAD))


def layout(shard: Shard) -> dict[str, list[str]]:
    """What the first sample fixed for all rows. Chunks that hold an Arrow table take nothing from it."""
    chunk = _chunk(shard)
    config, spec = chunk.config, chunk.config.get("data_spec")
    if _opener(config) is not StreamingDataset or not spec:
        return {}
    with contextlib.suppress(OSError), files.on_disk(chunk.served).open("rb") as stream:
        if _holds_arrow(stream):
            return {"Arrow rows": []}
    found: dict[str, list[str]] = {}
    for fixed, name in _fixed(json.loads(spec)[1], "", iter(config["data_format"]), "types" in config):
        names = found.setdefault(fixed, [])
        if name and name not in names:
            names.append(name)
    return found


def _fixed(spec: Any, name: str, formats: Iterator[str], sorts_keys: bool) -> Iterator[tuple[str, str]]:
    kind, children = (spec["type"] or "").rpartition(".")[2], spec["children_spec"]
    if kind in ("list", "tuple"):
        yield f"fixed-length {kind}", name
    elif kind:
        yield "fixed keys", name
        if len(children) > 1 and not sorts_keys:
            yield "fixed key order", name
    elif (form := next(formats, "")) in ("int", "float", "bool"):
        yield "fixed number type", name
    elif form.startswith("no_header"):
        yield "fixed dtype", name
    keys = json.loads(spec["context"]) if kind in ("dict", "OrderedDict") else [None] * len(children)
    for key, child in zip(keys, children):
        yield from _fixed(child, name if key is None else f"{name}.{key}".removeprefix("."), formats, sorts_keys)


READER = Reader(shards, batches, layout=layout, misfits=misfits, flaws=miscounted)
