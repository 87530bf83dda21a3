"""Reads a Parquet file below folders named like year=2024, whose values `pyarrow.dataset` adds to each row."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.dataset

from dsroundtrip.adapters.pyarrow import joined, parquet_files
from dsroundtrip.adapters.pyarrow.batches import layout_of, pieces
from dsroundtrip.adapters.pyarrow.exact_values import family_of
from dsroundtrip.adapters.pyarrow.field_types import field_types
from dsroundtrip.adapters.pyarrow.rules import COERCIONS
from dsroundtrip.core.values.field_types import FieldTypes
from dsroundtrip.core.values.literal import show
from dsroundtrip.worker.reading.batches import WHOLE, Batch, Reader, ReadOptions, Shard


def shards(path: str, options: ReadOptions) -> list[Shard]:
    own = (joined if "first" in options else parquet_files).shards(path, options)
    found = [replace(shard, reader=__name__, options=options) for shard in own]
    if found:
        found[0] = replace(found[0], flaws=[*found[0].flaws, *_misplaced(found[0])], notes=_notes(found[0]))
    return found


def _of_files(shard: Shard) -> Reader:
    """A whole file is one that must take the columns of the first."""
    return joined.READER if shard.part == WHOLE else parquet_files.READER


def _named(shard: Shard, name: str, kind: Any, default: Any = None) -> Any:
    """The value of this column's folder. Raises if its name spells none of that type."""
    below = shard.file.removeprefix(shard.options["root"])
    expression = pyarrow.dataset.HivePartitioning(pa.schema([(name, kind)])).parse(below)
    return pyarrow.dataset.get_partition_keys(expression).get(name, default)


def _from_folders(shard: Shard) -> dict[str, Any]:
    """A scalar for each column that the file does not hold."""
    held = parquet_files.stored_schema(shard).names
    return {name: _from_folder(shard, name) for name in shard.options["partitions"] if name not in held}


def _from_folder(shard: Shard, name: str) -> Any:
    """As pyarrow reads it when given the other side's type, unless it would lose something when given none."""
    text = _named(shard, name, pa.string())
    guessed = pa.scalar(text, pa.string())
    if shard.options["partitions"][name]:  # As int64, which most other sides have.
        guessed = pa.scalar(_named(shard, name, pa.int32()), pa.int64())
    with contextlib.suppress(pa.ArrowException, ValueError, OverflowError):  # The rows will show the difference.
        kind = _type_called(shard.options.get("partition_types", {}).get(name, ""))
        loses_zeros = text is not None and str(guessed.as_py()) != text
        if not (loses_zeros and family_of(kind) == "text"):
            return pa.scalar(text, pa.string()).cast(kind)
    return guessed


def _type_called(name: str) -> Any:
    """`type_for_alias` knows no type with parameters."""
    if zoned := re.fullmatch(r"timestamp\[(\w+), tz=(.+)\]", name):
        return pa.timestamp(*zoned.groups())
    if digits := re.fullmatch(r"decimal\d+\((\d+), (-?\d+)\)", name):
        return pa.decimal128(*map(int, digits.groups()))
    return pa.type_for_alias(name)


def _misplaced(shard: Shard) -> Iterator[str]:
    """Some writers keep the column in the files too. Libraries then still serve the folder's value."""
    file = parquet_files.opened(shard.file)
    for field in file.schema_arrow:
        if field.name in shard.options["partitions"] and file.metadata.num_rows:
            # No library takes a value from a name that does not parse. Reading the rows reports a damaged file.
            with contextlib.suppress(pa.ArrowException, OSError, ValueError):
                kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
                (stored,) = next(file.iter_batches(1, columns=[field.name], use_threads=False))[0].to_pylist()
                named = _named(shard, field.name, kind, stored)
                if repr(named) != repr(stored):
                    yield f"{shard.file} holds {show(stored)} in {field.name!r}, and its folder says {show(named)}"


def _notes(shard: Shard) -> list[str]:
    """Of a dataset, the first file speaks for all."""
    if shard.options.get("first", shard.file) != shard.file:
        return []
    notes, others = [], shard.options.get("partition_types", {})
    for name, value in _from_folders(shard).items():
        family, guess = ("int", "whole numbers") if shard.options["partitions"][name] else ("text", "text")
        note = f"Folder names store no types, so pyarrow reads {name!r} as {guess}"
        if family_of(value.type) != family:
            note += f", unless you give it the type. Here it was read as {others[name]}, which the other side has"
        elif family == "int" and "string" in others.get(name, ""):
            note += ". To keep its leading zeros, give pyarrow the type"
        notes.append(f"{note}.")
    return notes


def _order(shard: Shard, held: Sequence[str]) -> list[str]:
    """Nothing stores where a partition's column stood. So it stands where the other side has it, or else last."""
    partitions, like = shard.options["partitions"], list(shard.options.get("like", ()))
    names = [*held, *(name for name in partitions if name not in held)]
    order = [name for name in names if name not in partitions or name not in like]
    for place, name in enumerate(like):
        if name in partitions:
            before = next((other for other in reversed(like[:place]) if other in order), None)
            order.insert(0 if before is None else order.index(before) + 1, name)
    return order


def _with_partitions(batch: Any, shard: Shard, values: dict[str, Any]) -> Any:
    names = batch.schema.names
    fields, columns = list(batch.schema), list(batch.columns)
    for name, value in values.items():
        if name in names:  # The first file holds it, and this one does not.
            columns[names.index(name)] = pa.repeat(value, len(batch)).cast(batch[name].type)
        else:
            fields.append(pa.field(name, value.type))
            columns.append(pa.repeat(value, len(batch)))
    order = _order(shard, names)
    places = sorted(range(len(fields)), key=lambda place: order.index(fields[place].name))
    schema = pa.schema([fields[place] for place in places], batch.schema.metadata)
    return pa.RecordBatch.from_arrays([columns[place] for place in places], schema=schema)


def batches(shard: Shard) -> Iterator[Batch]:
    values = _from_folders(shard)
    for batch in _of_files(shard).batches(shard):
        yield from pieces(_with_partitions(batch.items, shard, values))


def stored_schema(shard: Shard) -> Any:
    empty = pa.RecordBatch.from_pylist([], schema=_of_files(shard).stored_schema(shard))
    return _with_partitions(empty, shard, _from_folders(shard)).schema


def layout(shard: Shard) -> dict[str, list[str]]:
    return layout_of(stored_schema(shard))


def types(shard: Shard) -> FieldTypes:
    """A folder's name has no width, so it differs from none."""
    named = field_types(pa.schema([(name, value.type) for name, value in _from_folders(shard).items()]))
    return {name: kind._replace(names=()) for name, kind in named.items()} | _of_files(shard).types(shard)


READER = Reader(
    shards, batches, coercions=lambda shard: COERCIONS, stored_schema=stored_schema, layout=layout, types=types
)
