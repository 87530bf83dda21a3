"""In which form a side's first rows hold each field, so that the other side can give its files in that form too."""

from __future__ import annotations

import itertools
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dsroundtrip.core.comparison.differences import Path, field_name
from dsroundtrip.core.values.pictures import is_image
from dsroundtrip.worker.reading.batches import Shard, ValueForm
from dsroundtrip.worker.reading.cursor import Cursor, Watcher
from dsroundtrip.worker.reading.media import MEDIA_SUFFIXES, is_file_entry
from dsroundtrip.worker.verifying.inspection import Inspection

_ROWS = 64
_MOST_FIELDS = 1000
_DEEPEST = 8


class Contents(NamedTuple):
    # By the key of each top-level field, in the order of the rows, and the keys that hold None in some row.
    forms: dict[str, ValueForm]
    with_none: set[str]
    # The fields, also nested ones, that hold a sound or a video that is decoded already.
    decoded: set[str]
    # The keys that hold text with a slash.
    with_slash: Collection[str] = ()


@dataclass(frozen=True)
class ReadContents(Inspection[Contents]):
    shards: Sequence[Shard]
    # The fields in which the other side holds files.
    media: Sequence[str]

    def inspect(self, watch: Watcher) -> Contents:
        cursor = Cursor(self.shards)
        cursor.watch = watch
        order: list[str] = []
        forms: dict[str, set[ValueForm]] = {}
        with_none, decoded, with_slash = set[str](), set[str](), set[str]()
        for _, row in itertools.islice(cursor.numbered(), _ROWS):
            if not isinstance(row, dict) or len(order) > _MOST_FIELDS:
                continue
            keys = [key for key in row if isinstance(key, str)]
            for before, key in zip([None, *keys], keys):
                if key not in forms:  # An optional field keeps its place among the others.
                    order.insert(0 if before is None else order.index(before) + 1, key)
                    forms[key] = set()
                if row[key] is None:
                    with_none.add(key)
                else:
                    forms[key].add(_form_of(row[key]))
            with_slash.update(key for key in keys if isinstance(row[key], str) and "/" in row[key])
            decoded.update(self._decoded(row, (0,)))
        return Contents({key: _common(forms[key]) for key in order}, with_none, decoded, with_slash)

    def _decoded(self, value: Any, path: Path) -> Iterator[str]:
        if type(value) is list:
            for item in value[:1]:
                yield from self._decoded(item, path)
        elif field_name(path) in self.media:
            if value is not None and _form_of(value) in ("array", "other"):
                yield field_name(path)
        elif type(value) is dict and len(path) < _DEEPEST:
            for key, item in value.items():
                yield from self._decoded(item, (*path, key))


def _form_of(value: Any) -> ValueForm:
    if isinstance(value, str):
        return "path" if os.path.splitext(value)[1].lower() in MEDIA_SUFFIXES else "text"
    if isinstance(value, bytes):
        return "bytes"
    if isinstance(value, (os.PathLike, bytearray, memoryview)) or is_file_entry(value):
        return "file"
    if is_image(value):
        return "image"
    if getattr(value, "ndim", 0):
        return "array"
    if type(value) is int:
        return "int"
    return "list" if type(value) is list else "other"


def _common(forms: set[ValueForm]) -> ValueForm:
    if len(forms) == 1:
        return next(iter(forms))
    if forms == {"path", "text"}:
        return "text"
    return "file" if forms and forms <= {"path", "bytes", "file"} else "other"
