"""What a stored schema says about a field's values and the rows do not show, and how two such accounts differ.

Encodings say nothing about a value, and have no place here: `large_string`, views, dictionaries, run ends, a fixed
length, the names of list items, and whether a field may be null.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dsroundtrip.core.details import Conversion
from dsroundtrip.core.kinds import Kind

OTHER_LABELS = "label names"


class FieldType(NamedTuple):
    """It travels as a JSON list."""

    # Such as "int" or "text". Rows show a change of family, so only types of one family are compared.
    family: str
    # Its width or unit, such as "int8", and then any others that its file format would store in just this way.
    names: Sequence[str] = ()
    # How many lists lie around a value.
    depth: int = 0
    # What the numbers from 0 on stand for.
    labels: Sequence[str] | None = None
    # Of an ordered category, from the least.
    categories: Sequence[str] | None = None
    # Of a tensor. A flat one is read as one list of all its elements.
    shape: Sequence[int | None] | None = None
    is_flat: bool = False
    extension: str = ""
    # These decide what a stored value means, as the frequency of a period does.
    parameters: Mapping[str, str] = {}
    # What else is said of it.
    metadata: Mapping[str, str] = {}
    # Its values are files: "image" where datasets decodes them as such, and otherwise "file".
    media: str = ""


# By the names that `differences.field_name` gives.
FieldTypes = dict[str, FieldType]


class TypeChange(NamedTuple):
    kind: Kind
    detail: str
    # What each side says.
    wrote: str
    read: str

    @property
    def is_harm(self) -> bool:
        return self.kind != "schema"


class TypedFile(NamedTuple):
    name: str
    rows: int
    types: FieldTypes


class FieldChange(NamedTuple):
    field: str
    change: TypeChange
    # The two files that say so.
    wrote_in: str
    read_in: str


def changes(wrote: FieldType, read: FieldType) -> Iterator[TypeChange]:
    if wrote.family != read.family:
        return
    if wrote.names and read.names and set(wrote.names).isdisjoint(read.names):
        yield TypeChange("schema", Conversion(wrote.names[0], read.names[0]).detail, wrote.names[0], read.names[0])
    if wrote.labels is not None:
        yield from _of_labels(wrote.labels, read.labels)
    if wrote.categories is not None:
        yield from _of_categories(wrote.categories, read.categories)
    if wrote.shape is not None:
        yield from _of_shape(wrote, read)
    if wrote.extension != read.extension:
        one, other = wrote.extension or wrote.family, read.extension or read.family
        yield TypeChange("schema", Conversion(one, other).detail, one, other)
    yield from _of_entries("value", "type parameters", wrote.parameters, read.parameters)
    yield from _of_entries("schema", "field metadata", wrote.metadata, read.metadata)


def _of_entries(kind: Kind, detail: str, wrote: Mapping[str, str], read: Mapping[str, str]) -> Iterator[TypeChange]:
    for key, value in wrote.items():
        if read.get(key, value) != value:
            yield TypeChange(kind, detail, f"{key} is {value}", read[key])


def _of_labels(wrote: Sequence[str], read: Sequence[str] | None) -> Iterator[TypeChange]:
    if read is None:
        yield TypeChange("schema", "no label names", f"the labels are {_some(wrote)}", "plain numbers")
        return
    for number, (one, other) in enumerate(itertools.zip_longest(wrote, read)):
        if one is None:
            yield TypeChange("schema", "more label names", f"there are {len(wrote):,} labels", f"{len(read):,}")
            return
        if one != other:
            yield TypeChange("value", OTHER_LABELS, f"{number} means {one!r}", repr(other) if other else "nothing")
            return


def _of_categories(wrote: Sequence[str], read: Sequence[str] | None) -> Iterator[TypeChange]:
    """A file need only list the categories that it uses."""
    shared = set(wrote).intersection(read or ())
    if read is None or [one for one in wrote if one in shared] != [one for one in read if one in shared]:
        order = "none" if read is None else _some(read)
        yield TypeChange("schema", "category order", f"the order is {_some(wrote)}", order)


def _of_shape(wrote: FieldType, read: FieldType) -> Iterator[TypeChange]:
    shape = tuple(wrote.shape or ())
    if read.shape is None:
        # Where it has become nested lists, the rows show their shape.
        if wrote.is_flat and len(shape) > 1 and read.depth <= wrote.depth:
            yield TypeChange("shape", "rank", f"the shape is {shape}", "a flat list")
    elif len(shape) != len(read.shape):
        yield TypeChange("shape", "rank", f"the shape is {shape}", str(tuple(read.shape)))
    elif any(one != other and None not in (one, other) for one, other in zip(shape, read.shape)):
        yield TypeChange("shape", "extent", f"the shape is {shape}", str(tuple(read.shape)))


def _some(names: Sequence[str]) -> str:
    return f"[{', '.join(map(repr, names[:5]))}{', ...' if len(names) > 5 else ''}]"


class _Run(NamedTuple):
    """Files in a row that give a field one type."""

    type: FieldType
    rows: int
    first_file: str


def between_files(source: Sequence[TypedFile], dataset: Sequence[TypedFile]) -> Iterator[FieldChange]:
    """Any file of the source may have given rows to any of the dataset, unless the two have each type in one place."""
    for field in dict.fromkeys(name for file in source for name in file.types):
        wrote, read = _runs(source, field), _runs(dataset, field)
        if [run[:2] for run in wrote] == [run[:2] for run in read]:
            continue
        wrote, read = _distinct(wrote), _distinct(read)
        shared = [one.type for one in wrote if any(one.type == other.type for other in read)]
        for one, other in itertools.product(wrote, read):
            for change in changes(one.type, other.type):
                if change.is_harm or one.type not in shared or other.type not in shared:
                    yield FieldChange(field, change, one.first_file, other.first_file)


def among_files(dataset: Sequence[TypedFile]) -> Iterator[FieldChange]:
    """Libraries take the first file's word for all of them, so another meaning in a later file is harm."""
    for field in dict.fromkeys(name for file in dataset for name in file.types):
        first, *rest = _distinct(_runs(dataset, field))
        for later in rest:
            for change in changes(later.type, first.type):
                if change.is_harm:
                    yield FieldChange(field, change, later.first_file, first.first_file)


def disputed_labels(source: Sequence[TypedFile], dataset: Sequence[TypedFile]) -> set[str]:
    """The fields in which the two give one number different names."""
    return {found.field for found in between_files(source, dataset) if found.change.detail == OTHER_LABELS}


def _runs(files: Sequence[TypedFile], field: str) -> list[_Run]:
    runs = []
    for kind, alike in itertools.groupby((it for it in files if field in it.types), lambda it: it.types[field]):
        own = list(alike)
        runs.append(_Run(kind, sum(file.rows for file in own), own[0].name))
    return runs


def _distinct(runs: Sequence[_Run]) -> list[_Run]:
    firsts: dict[str, _Run] = {}
    for run in runs:
        firsts.setdefault(repr(run.type), run)
    return list(firsts.values())
