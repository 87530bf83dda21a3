"""Reads .npy and .npz files. A row is an item of the first axis, unless each file is one sample.

An .npz file gives dicts of its arrays, and so do the .npy `files` of a folder that has one for each column.
"""

from __future__ import annotations

import functools
import posixpath
import shlex
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dsroundtrip.adapters.numpy.arrays import StoredArray, arrays_in, slices, whole
from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.core.comparison.intended import lies_in
from dsroundtrip.core.values.field_types import FieldType, FieldTypes
from dsroundtrip.worker.adapter import PYTHON_NUMBER
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.batches import (
    WHOLE,
    Batch,
    BlankBatch,
    FloatLists,
    Part,
    Reader,
    ReadOptions,
    Shard,
    Unreadable,
    rows_per_batch,
)

# By field. The one array of a row that is no dict has the name "".
Columns = dict[str, StoredArray]

_SHARD_BYTES = 16 << 20
_FLOATS = [np.dtype(name) for name in ("float16", "float32", "float64")]
_FAMILIES = {"i": "int", "u": "int", "f": "float"}
_AS_ARRAY = "numpy holds each value in an array, which has a dtype"
_COERCIONS = [
    {"kind": "type", "wrote": wrote, "read": read, "source": _AS_ARRAY}
    for wrote, read in [
        ("list", "numpy.ndarray"),
        ("tuple", "numpy.ndarray"),
        ("torch.Tensor", "numpy.*"),
        ("numpy.memmap", "numpy.ndarray"),
        ("numpy.ndarray", "numpy.*"),
        ("int", "numpy.*int*"),
        ("float", "numpy.float*"),
        ("complex", "numpy.complex*"),
        ("bool", "numpy.bool*"),
        ("str", "numpy.str_"),
        ("bytes", "numpy.bytes_"),
    ]
] + [{"kind": "dtype", "wrote": PYTHON_NUMBER, "source": _AS_ARRAY}]


def shards(path: str, options: ReadOptions) -> list[Shard]:
    if "files" in options and "" in options.get("like", ()):  # The other side has no columns, so nor has this.
        each: ReadOptions = {"first": options["files"][0], "like": options["like"]}
        return [shard for file in options["files"] for shard in shards(file, each)]
    shard = Shard(__name__, path, rows=0, options=options)
    columns = _columns(shard)
    for array in columns.values():
        if array.size < array.due_size:
            problem = f"{array.place} is cut short: it has {array.size:,} of the {array.due_size:,} bytes of its values"
            return [replace(shard, broken=Unreadable("unreadable", "file", problem, array.file))]
    flaws = [
        f"{array.place} has {array.size - array.due_size:,} bytes after its array, which np.load does not read"
        for array in columns.values()
        if array.size > array.due_size
    ]
    is_sample = _has_a_file_for_each_sample(options)
    found = [replace(shard, rows=1)] if is_sample else _parts(shard, columns)
    notes = []
    if options.get("first") == path:
        reading = "one row" if is_sample else "rows, along its first axis"
        notes.append(f"Each file like {posixpath.basename(path)} was read as {reading}.")
    return [replace(found[0], flaws=flaws, notes=notes), *found[1:]]


def _parts(shard: Shard, columns: Columns) -> list[Shard]:
    if (rows := _length(columns)) is None:
        shapes = ", ".join(f"{name} is {array.shape}" for name, array in columns.items())
        why = f"its arrays do not share a first axis: {shapes}" if len(columns) > 1 else "no array in it has an axis"
        problem = f"{shard.file} has no rows, since {why}"
        if shard.options.get("first", shard.file) != shard.file:  # The first file has rows, so this one should too.
            return [replace(shard, broken=Unreadable("unreadable", "file", problem, shard.file))]
        raise SetupError(f"{problem}. Say what a row is in a Python source")
    # A zip file's checksum takes all of an array, and so does a row in Fortran order.
    is_rigid = any(array.member or array.is_fortran for array in columns.values())
    step = max(rows if is_rigid else _SHARD_BYTES // max(_row_bytes(columns), 1), 1)
    parts = [Part(start, min(start + step, rows)) for start in range(0, rows, step)]
    return [replace(shard, part=part, rows=part.stop - part.start) for part in parts] or [shard]


def _length(columns: Columns) -> int | None:
    lengths = {array.shape[0] if array.shape else None for array in columns.values()}
    return lengths.pop() if len(lengths) == 1 else None


def _row_bytes(columns: Columns) -> int:
    return sum(array.row_bytes for array in columns.values())


_arrays_in = functools.lru_cache(maxsize=64)(arrays_in)


def _columns(shard: Shard) -> Columns:
    """Their order says nothing, so it is that of the other side."""
    like = list(shard.options.get("like", ()))
    if "files" in shard.options:
        found = {_stem(file): _of_column(file) for file in shard.options["files"]}
    else:
        arrays = _arrays_in(shard.file)
        if like == [""] and len(arrays) == 1:  # An .npz file has to name even its only array.
            return {"": arrays[0]}
        found = {_name(array, shard.options.get("like", {})): array for array in arrays}
    return {name: found[name] for name in sorted(found, key=lambda name: [*like, name].index(name))}


def _of_column(file: str) -> StoredArray:
    try:
        return _arrays_in(file)[0]
    except ValueError as error:
        raise ValueError(f"{posixpath.basename(file)}: {error}") from None


def _stem(file: str) -> str:
    return posixpath.basename(file)[: -len(".npy")]


def _name(array: StoredArray, like: Mapping[str, int]) -> str:
    """A .npy file stores no name. Against rows with one field, it is that field."""
    if array.member is not None:
        return array.member.removesuffix(".npy")
    if array.dtype.names or not like:
        return ""
    if len(like) == 1:
        return next(iter(like))
    likeliest = max(like, key=lambda name: (name == _stem(array.file), like[name] == len(array.shape) - 1, like[name]))
    options = " ".join(f"--ignore {shlex.quote(name)}" for name in like if name != likeliest)
    raise SetupError(
        f"{array.file} holds one array, and the rows of the other side have the fields {', '.join(like)}. Leave out "
        f"those that it does not hold, as in {options}"
    )


def _has_a_file_for_each_sample(options: ReadOptions) -> bool:
    """The first of several files decides: by the axes of the other side's row, or else by having no rows itself."""
    if "first" not in options:
        return False
    like = options.get("like", {})
    try:
        columns = _columns(Shard(__name__, options["first"], options=options))
    except (OSError, ValueError, zipfile.BadZipFile):  # That is a finding of its own.
        return False
    shared = [name for name in columns if name in like and not columns[name].dtype.names]
    return all(len(columns[name].shape) == like[name] for name in shared) if shared else _length(columns) is None


def batches(shard: Shard) -> Iterator[Batch]:
    columns = _columns(shard)
    if shard.part == WHOLE:
        yield Batch([_row({name: whole(array) for name, array in columns.items()})])
        return
    rows = range(*shard.part, rows_per_batch(_row_bytes(columns), 1))
    for arrays in zip(*(slices(array, rows) for array in columns.values())):
        name, first = next(iter(columns)), arrays[0]
        if name and len(columns) == 1 and first.ndim == 2 and first.dtype in _FLOATS:
            yield _Vectors(first, name)
        elif not name and "" in shard.options.get("like", ()):  # The other side has no dicts, so nor has this.
            yield Batch(first)
        else:
            yield Batch(range(len(first)), functools.partial(_rows, dict(zip(columns, arrays))))


class _Vectors(Batch):
    """Rows with one vector of floats each, such as embeddings. They are compared a batch at a time."""

    def __init__(self, matrix: Any, name: str) -> None:
        super().__init__(matrix, lambda items: [{name: vector} for vector in items])
        self._name = name

    def part(self, start: int, stop: int) -> Batch:
        return _Vectors(self.items[start:stop], self._name)

    def float_lists(self) -> dict[str, FloatLists]:
        return {self._name: FloatLists(0, self.items.ravel(), np.full(len(self), self.items.shape[1]))}

    def without(self, fields: Sequence[str]) -> Batch:
        is_left_out = any(lies_in(field_name((0, self._name)), field) for field in fields)
        return BlankBatch.of(len(self)) if is_left_out else self


def _rows(arrays: Mapping[str, Any], numbers: range) -> list[Any]:
    return [_row({name: array[number] for name, array in arrays.items()}) for number in numbers]


def _row(values: Mapping[str, Any]) -> Any:
    return _value(values[""]) if "" in values else {name: _value(value) for name, value in values.items()}


def _value(value: Any) -> Any:
    """An item of a structured array is a dict."""
    if isinstance(value, np.void) and value.dtype.names:
        return {name: _value(value[name]) for name in value.dtype.names}
    return value


def types(shard: Shard) -> FieldTypes:
    found: FieldTypes = {}

    def add(keys: tuple[str, ...], dtype: Any, axes: int) -> None:
        for name in dtype.names or ():
            add((*keys, name), dtype[name].base, axes + dtype[name].ndim)
        if dtype.kind in _FAMILIES:
            found[field_name((0, *keys))] = FieldType(_FAMILIES[dtype.kind], [dtype.name], axes)

    for name, array in _columns(shard).items():
        add((name,) if name else (), array.dtype, len(array.shape) - (shard.part != WHOLE))
    return found


READER = Reader(shards, batches, coercions=lambda shard: _COERCIONS, types=types)
