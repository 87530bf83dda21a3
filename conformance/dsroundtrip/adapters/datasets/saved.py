"""Reads a folder that `save_to_disk` wrote. pyarrow opens each of its files, and datasets makes the rows."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa

from dsroundtrip.adapters.pyarrow import ipc_files
from dsroundtrip.adapters.pyarrow.batches import ArrowBatch
from dsroundtrip.cell.importing import SetupError
from dsroundtrip.cell.reading.batches import Batch, Shard, Unreadable

coercions = ipc_files.coercions
stored_schema = ipc_files.stored_schema
layout = ipc_files.layout
types = ipc_files.types
# datasets returns these just as Arrow holds them.
_PLAIN_FEATURES = {"Value", "List", "LargeList", "Sequence", "ClassLabel"}
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


def shards(path: str) -> list[Shard]:
    folder = Path(path)
    if (folder / "dataset_dict.json").exists():
        splits = json.loads((folder / "dataset_dict.json").read_bytes())["splits"]
        if len(splits) != 1:
            raise SetupError(
                f"{path} is a DatasetDict with the splits {', '.join(splits)}. Name one, as in {folder / splits[0]}"
            )
        folder /= splits[0]
    state = json.loads((folder / "state.json").read_bytes())
    _info(folder)
    names = [entry["filename"] for entry in state["_data_files"]]
    found = [shard for name in names for shard in _of_file(folder / name)]
    notes = []
    if strays := sorted({file.name for file in folder.glob("data-*.arrow")} - set(names)):
        notes.append(f"state.json does not list {', '.join(strays[:3])}, so no reader sees the rows in there.")
    if state.get("_format_type") or state.get("_format_columns"):
        notes.append("It was saved with a format, which changes rows as they are read. The stored rows were checked.")
    return [replace(shard, notes=notes * (not number)) for number, shard in enumerate(found)]


def _of_file(file: Path) -> list[Shard]:
    try:
        (shard,) = ipc_files.shards(str(file))
        with file.open("rb") as stream:
            stream.seek(-len(_END_OF_STREAM), 2)
            if not shard.broken and stream.read() != _END_OF_STREAM:
                shard = replace(shard, broken=["unreadable", "too few rows", f"{file} is cut off"])
    except (pa.ArrowException, OSError, ValueError) as error:
        shard = Shard(__name__, str(file), rows=0, broken=list(vars(Unreadable.of(error, str(file))).values()))
    return [replace(shard, reader=__name__)]


@functools.lru_cache(maxsize=2)
def _info(folder: Path) -> tuple[Any, bool]:
    """Also whether its features leave the values as they are."""
    text = (folder / "dataset_info.json").read_text(encoding="utf-8")
    return datasets.DatasetInfo.from_dict(json.loads(text)), {*re.findall(r'"_type": "(\w+)"', text)} <= _PLAIN_FEATURES


def batches(shard: Shard) -> Iterator[Batch]:
    info, is_plain = _info(Path(shard.file).parent)

    def decode(batch: Any) -> list[Any]:
        columns = datasets.Dataset(pa.Table.from_batches([batch]), info=info, fingerprint="unused")[:]
        return [dict(zip(columns, values)) for values in zip(*columns.values())] or [{} for _ in range(len(batch))]

    is_as_stored = is_plain and (not info.features or info.features.arrow_schema.equals(stored_schema(shard)))
    return ipc_files.batches(shard, ArrowBatch if is_as_stored else Batch, decode)
