"""Reads a folder that `save_to_disk` wrote. pyarrow opens each of its files, and datasets makes the rows."""

from __future__ import annotations

import collections
import contextlib
import fnmatch
import functools
import json
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets
import pyarrow as pa

from dsroundtrip.adapters.datasets import origin
from dsroundtrip.adapters.datasets.decoding import Decoder
from dsroundtrip.adapters.pyarrow import ipc_files
from dsroundtrip.adapters.pyarrow.batches import layout_of
from dsroundtrip.adapters.pyarrow.joined import schema_of
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.outcome_builder import error_text
from dsroundtrip.worker.reading import files
from dsroundtrip.worker.reading.batches import BadText, Batch, Reader, ReadOptions, Shard, Unreadable

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_NUMBERED = re.compile(r"data-(\d+)-of-(\d+)\.arrow")
_NOT_INSTALLED = "needs to be installed"


def shards(folder: str, options: ReadOptions) -> list[Shard]:
    decoder = _decoder(folder)
    names = _listed(_state(folder))
    own = (shard for name in names for shard in _of_file(files.child(folder, name)))
    found = [replace(shard, options=options, folder=folder) for shard in own]
    flaws, notes = _against_files(folder, names)
    if decoder.format:
        kind, columns = decoder.format["type"], decoder.format["columns"]
        what = [f"the {kind} format"] if kind else []
        if columns is not None:
            what.append(f"the columns {', '.join(columns)}")
        notes.append(f"{folder} was saved with {' and '.join(what)}, and was read that way, as load_from_disk does.")
    first, *others = found or [Shard(__name__, folder, rows=0, options=options, folder=folder)]
    return [replace(first, flaws=flaws, notes=notes), *others]


def _state(folder: str) -> Any:
    return json.loads(_content(folder, "state.json"))


def _content(folder: str, name: str) -> bytes:
    with files.open_binary(files.child(folder, name)) as file:
        return file.read()


def _listed(state: Any) -> list[str]:
    return [entry["filename"] for entry in state["_data_files"]]


def _against_files(folder: str, names: list[str]) -> tuple[list[str], list[str]]:
    """Flaws and notes. Files of another series are left from an earlier save into the same folder."""
    state, flaws, notes = files.child(folder, "state.json"), [], []
    if twice := [name for name, times in collections.Counter(names).items() if times > 1]:
        flaws.append(f"{state} lists {twice[0]} more than once")
    totals = {int(match[2]) for match in map(_NUMBERED.fullmatch, names) if match}
    for total in sorted(totals):
        own = {name for name in names if name.endswith(f"-of-{total:05}.arrow")}
        if len(own) < total:
            flaws.append(f"{state} lists only {len(own):,} of the {total:,} files data-*-of-{total:05}.arrow")
    if strays := sorted({*fnmatch.filter(files.names_in(folder), "data-*.arrow")} - set(names)):
        notes.append(f"state.json does not list {', '.join(strays[:3])}, so no reader sees the rows in there.")
    return flaws, notes


def _of_file(file: str) -> list[Shard]:
    try:
        found = ipc_files.shards(file, {})
        with files.open_binary(file) as stream:
            stream.seek(-len(_END_OF_STREAM), 2)
            if not found[-1].broken and stream.read() != _END_OF_STREAM:
                found[-1] = replace(found[-1], broken=Unreadable("unreadable", "too few rows", f"{file} is cut off"))
    except (pa.ArrowException, OSError, ValueError) as error:
        found = [Shard(__name__, file, rows=0, broken=Unreadable.of(error, file))]
    return [replace(shard, reader=__name__) for shard in found]


@functools.lru_cache(maxsize=2)
def _decoder(folder: str) -> Decoder:
    try:
        dataset = _without_rows(folder)
    except Exception as error:
        if isinstance(error, ImportError) or _NOT_INSTALLED in str(error):
            raise SetupError(f"{folder} was saved with a format whose package is absent: {error}") from None
        raise BadText(f"{folder}: load_from_disk cannot open it: {error_text(error)}") from None
    shown = dataset.format
    columns = None if shown["columns"] == dataset.column_names else shown["columns"]
    if not shown["type"] and (columns is None or shown["output_all_columns"]):
        return Decoder(dataset.features)
    options = {"type": shown["type"], "columns": columns, "output_all_columns": shown["output_all_columns"]}
    return Decoder(dataset.features, {**options, **shown["format_kwargs"]})


def _without_rows(folder: str) -> Any:
    """`load_from_disk` on a copy whose files are empty, since it would hold a part of every batch in memory."""
    state = _state(folder)
    schemas: list[Any] = []
    for name in _listed(state):
        with contextlib.suppress(pa.ArrowException, OSError, ValueError):  # Each such file is a finding of its own.
            if (schema := schema_of(files.child(folder, name))) not in schemas:
                schemas.append(schema)
    with tempfile.TemporaryDirectory() as copy:
        Path(copy, "dataset_info.json").write_bytes(_content(folder, "dataset_info.json"))
        schemas = schemas or [datasets.DatasetInfo.from_directory(copy).features.arrow_schema]
        empty = [{"filename": f"{number}.arrow"} for number in range(len(schemas))]
        for file, schema in zip(empty, schemas):
            pa.ipc.new_stream(str(Path(copy, file["filename"])), schema).close()
        Path(copy, "state.json").write_text(json.dumps({**state, "_data_files": empty}))
        return datasets.load_from_disk(copy, keep_in_memory=True)


def _decoder_of(shard: Shard) -> Decoder:
    return _decoder(shard.folder).for_options(shard.options)


def batches(shard: Shard) -> Iterator[Batch]:
    return _decoder_of(shard).batches(ipc_files, shard)


def stored_schema(shard: Shard) -> Any:
    return _decoder_of(shard).schema


def layout(shard: Shard) -> dict[str, list[str]]:
    return {**layout_of(stored_schema(shard)), **origin.of_file(shard.file)}


def types(shard: Shard) -> FieldTypes:
    return ipc_files.types(shard, stored_schema(shard))


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
