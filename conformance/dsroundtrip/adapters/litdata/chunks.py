"""Reads a litdata folder that exists already. A shard is a chunk.

litdata unpacks a compressed chunk beside it, and keeps lock files there. So StreamingDataset is shown a copy of
each chunk, in a folder of our own. From 0.2.78 it refuses a link that leads out of that folder.
"""

from __future__ import annotations

import contextlib
import functools
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from litdata import StreamingDataset
from litdata.streaming.compression import _COMPRESSORS

from dsroundtrip.cell.importing import SetupError
from dsroundtrip.cell.reading.batches import Batch, Shard, Unreadable, rows_per_batch

_ARROW_FOOTER = b"LDARW01\0"


@functools.lru_cache(maxsize=2)
def _index(folder: Path) -> Any:
    return json.loads((folder / "index.json").read_bytes())


def shards(path: str) -> list[Shard]:
    folder = Path(path)
    index = _index(folder)
    if not (isinstance(index, dict) and "chunks" in index):
        raise SetupError(f"{folder / 'index.json'} is not litdata's. To read other files, name them with a glob")
    config = index["config"] or {}
    if config.get("encryption") or config.get("item_loader", "PyTreeLoader") != "PyTreeLoader":
        need = "a key" if config.get("encryption") else f"a {config['item_loader']}"
        raise SetupError(f"reading {path} takes {need}. Give an --adapter whose read(path) opens it as you do")
    if (compression := config.get("compression")) and compression not in _COMPRESSORS:
        raise SetupError(f"{path} is compressed with {compression}, for which litdata has no package here. Install it")
    found = [
        Shard(
            __name__, str(folder / chunk["filename"]), chunk, chunk["chunk_size"], flaws=_flaws(folder, chunk, config)
        )
        for chunk in index["chunks"]
    ]
    listed = {chunk["filename"].partition(".")[0] for chunk in index["chunks"]}
    strays = sorted(file.name for file in folder.glob("chunk-*.bin") if file.name.partition(".")[0] not in listed)
    if found and strays:
        note = f"index.json does not list {len(strays):,} of its chunks, such as {strays[0]}, so no reader sees them."
        found[0] = replace(found[0], notes=[f"{note} An earlier or an unfinished write left them."])
    return found


def _is_raw(file: Path, config: Any) -> bool:
    return not config.get("compression") and file.is_file()


def _flaws(folder: Path, chunk: Any, config: Any) -> list[str]:
    file = folder / chunk["filename"]
    if not _is_raw(file, config) or file.stat().st_size < max(chunk["chunk_bytes"], 4):
        return []
    rows = int(np.fromfile(file, "<u4", 1)[0])
    return [f"{file} holds {rows:,} rows, and index.json says {chunk['chunk_size']:,}"] * (rows != chunk["chunk_size"])


def batches(shard: Shard) -> Iterator[Batch]:
    file, chunk = Path(shard.file).absolute(), shard.part
    config, size = _index(file.parent)["config"], file.stat().st_size
    if not config.get("compression") and size < chunk["chunk_bytes"]:  # litdata would wait minutes for the rest.
        raise EOFError(f"it has {size:,} bytes, and index.json says {chunk['chunk_bytes']:,}")
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(file, Path(folder, file.name))
        Path(folder, "index.json").write_text(json.dumps({"chunks": [chunk], "config": config}))
        rows = _Rows(_opener(config)(folder))
        step = min(rows_per_batch(chunk["chunk_bytes"], chunk["chunk_size"]), 512)
        with contextlib.closing(rows):
            for start in range(0, chunk["chunk_size"], step):
                yield Batch(range(start, min(start + step, chunk["chunk_size"])), rows.at)


def _opener(config: Any) -> Any:
    if not re.search(r"envelope=\d+ ", config.get("data_spec") or ""):
        return StreamingDataset
    from dsroundtrip.adapters.litdata.envelope import EnvelopeDataset

    return EnvelopeDataset


class _Rows:
    """By iteration, as a training loop reads them, until a row is skipped."""

    def __init__(self, dataset: Any) -> None:
        self._dataset, self._iterator, self._next = dataset, iter(dataset), 0

    def at(self, numbers: range) -> list[Any]:
        is_in_step = numbers.start == self._next
        self._next = numbers.stop if is_in_step else -1
        rows = []
        for number in numbers:
            try:
                rows.append(next(self._iterator) if is_in_step else self._dataset[number])
            except Exception as error:
                rows.append(Unreadable.of(error, f"its row {number}"))
        return rows

    def close(self) -> None:
        """litdata's caches keep the last 128 loaders alive, and each keeps its chunk in memory."""
        with contextlib.suppress(AttributeError):  # Early versions hold nothing open.
            self._dataset.cache._reader._item_loader.close(0)


def _holds_arrow(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(max(file.stat().st_size - len(_ARROW_FOOTER), 0))
        return stream.read() == _ARROW_FOOTER


def misfits(shard: Shard) -> list[int]:
    """A row is the size of each value and then the values. One with fewer than the first row does not add up."""
    file = Path(shard.file)
    config = _index(file.parent)["config"]
    if (
        not _is_raw(file, config)
        or shard.flaws
        or file.stat().st_size < shard.part["chunk_bytes"]
        or _holds_arrow(file)
    ):
        return []
    head, found = 4 * len(config["data_format"]), []
    offsets = np.fromfile(file, "<u4", shard.part["chunk_size"] + 1, offset=4).tolist()
    with file.open("rb") as stream:
        for row, (start, stop) in enumerate(zip(offsets, offsets[1:])):
            stream.seek(start)
            sizes = stream.read(head)
            if len(sizes) < head or head + sum(memoryview(sizes).cast("I")) != stop - start:
                found.append(row)
    return found


def layout(shard: Shard) -> dict[str, list[str]]:
    """What the first sample fixed for all rows. Chunks that hold an Arrow table take nothing from it."""
    file = Path(shard.file)
    config = _index(file.parent)["config"]
    if _opener(config) is not StreamingDataset or not config.get("data_spec"):
        return {}
    found: dict[str, list[str]] = {}
    if file.is_file() and _holds_arrow(file):
        return {"Arrow rows": []}
    formats = iter(config["data_format"])
    for mark, name in _marks(json.loads(config["data_spec"])[1], "", formats, "types" in config):
        found.setdefault(mark, [])
        found[mark] += [name] * (bool(name) and name not in found[mark])
    return found


def _marks(spec: Any, name: str, formats: Iterator[str], sorts_keys: bool) -> Iterator[tuple[str, str]]:
    kind, children = (spec["type"] or "").rpartition(".")[2], spec["children_spec"]
    if kind in ("list", "tuple"):
        yield f"fixed-length {kind}", name
    elif kind:
        yield "fixed keys", name
        yield from [("fixed key order", name)] * (len(children) > 1 and not sorts_keys)
    elif (form := next(formats, "")) in ("int", "float", "bool"):
        yield "fixed number type", name
    elif form.startswith("no_header"):
        yield "fixed dtype", name
    keys = json.loads(spec["context"]) if kind in ("dict", "OrderedDict") else [None] * len(children)
    for key, child in zip(keys, children):
        yield from _marks(child, name if key is None else f"{name}.{key}".removeprefix("."), formats, sorts_keys)
