"""A row's hashes: one for each field that has a slot in the seal, and a last one for all the rest."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dsroundtrip.core.comparison.differences import OTHER_FIELDS
from dsroundtrip.core.sealing.encoding import NULL, column_of, encoded
from dsroundtrip.core.values.objects import is_table

HASH_BYTES = 8
MOST_SLOTS = 31
# In place of the hash of a field that is absent or None.
NOTHING = bytes(HASH_BYTES)
_FEWEST_TO_SHARE = 16

Column = list[bytes]


class Slots(NamedTuple):
    """The fields that have a hash of their own."""

    # The `name_hash` of each.
    hashes: Sequence[str]
    # What reports call each. None while a seal is written, when a row is just the bytes of its hashes.
    names: Sequence[str] | None = None
    # Whether a sealed row holds anything else. If none does, a copy's other fields can be told apart by name.
    has_rest: bool = True

    @property
    def row_bytes(self) -> int:
        return HASH_BYTES * (len(self.hashes) + 1)


class Hashing(NamedTuple):
    """How the rows of one shard are hashed."""

    slots: Slots
    # The shape of each tensor field that is read as one flat list.
    shapes: Mapping[str, Sequence[int]] = {}
    # For each field whose labels were sealed under other numbers: that number of each, or its name if it had none.
    labels: Mapping[str, Sequence[int | str]] = {}


@functools.lru_cache(maxsize=4096)
def name_hash(name: str) -> str:
    """Stands for the name of a field or a label."""
    return _hashes(encoded([name]))[0].hex()


def hashed_rows(rows: Sequence[Any], slots: Slots) -> list[Any]:
    """As the bytes that a seal holds or, where the slots have names, as `named_rows` gives them."""
    records = rows if set(map(type, rows)) == {dict} else list(map(_as_record, rows))
    keys = dict.fromkeys(itertools.chain.from_iterable(records))
    by_hash = {name_hash(key): key for key in keys if isinstance(key, str)}
    own = [by_hash.get(slot) for slot in slots.hashes]
    columns = [[NOTHING] * len(rows) if key is None else _of_field(records, key) for key in own]
    taken = {key for key in own if key is not None}
    added: dict[str, Column] = {}
    if not slots.has_rest and slots.names and len(by_hash) <= 2 * MOST_SLOTS:
        others = (key for key in by_hash.values() if key not in taken and key not in (*slots.names, OTHER_FIELDS))
        added = {key: _of_field(records, key) for key in others}
        taken.update(added)
    columns.append([NOTHING] * len(rows) if records is rows and len(taken) == len(keys) else _of_rest(rows, taken))
    if slots.names is None:
        return list(map(b"".join, zip(*columns)))
    return named_rows([*slots.names, *added], [*columns[:-1], *added.values(), columns[-1]])


def named_rows(names: Sequence[str], columns: Sequence[Column]) -> list[Any]:
    """Dicts of hashes, without the fields that hold nothing. Where no field has a slot, a row is its one hash."""
    if not names:
        return columns[0]
    filled = {name: it for name, it in zip((*names, OTHER_FIELDS), columns) if it.count(NOTHING) < len(it)}
    if not filled:
        return [{} for _ in columns[0]]
    rows = [dict(zip(filled, hashes)) for hashes in zip(*filled.values())]
    for name, column in filled.items():
        if NOTHING in column:
            for row in itertools.compress(rows, map(NOTHING.__eq__, column)):
                del row[name]
    return rows


def _is_record(row: Any) -> bool:
    return (isinstance(row, Mapping) and not is_table(row)) or dataclasses.is_dataclass(type(row))


def _as_record(row: Any) -> dict[Any, Any]:
    """Empty for a row that has no fields."""
    if not _is_record(row):
        return {}
    return dict(row) if isinstance(row, Mapping) else {it.name: getattr(row, it.name) for it in dataclasses.fields(row)}


def _of_field(records: Sequence[dict[Any, Any]], key: str) -> Column:
    values = encoded(column_of(records, key))
    if NULL not in values and len(set(values[: 4 * _FEWEST_TO_SHARE])) > _FEWEST_TO_SHARE:
        return _hashes(values)
    distinct = list(set(values))  # Such as labels, each of which is hashed once.
    known = {**dict(zip(distinct, _hashes(distinct))), NULL: NOTHING}
    return list(map(known.__getitem__, values))


def _of_rest(rows: Sequence[Any], taken: set[str]) -> Column:
    rests = [
        {key: it for key, it in _as_record(row).items() if key not in taken} if _is_record(row) else row for row in rows
    ]
    values = encoded(rests)
    return [NOTHING if value == b"{}" else digest for value, digest in zip(values, _hashes(values))]


def _hashes(values: Sequence[bytes]) -> Column:
    sha256 = hashlib.sha256
    return [sha256(value).digest()[:HASH_BYTES] for value in values]
