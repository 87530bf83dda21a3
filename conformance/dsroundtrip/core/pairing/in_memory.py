"""The fingerprints and pairs of rows that are all in memory, as `core.pairing.rule` takes them."""

from __future__ import annotations

import bisect
import collections
import functools
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from dsroundtrip.core.pairing.aligning import Fingerprints, Numbers
from dsroundtrip.core.pairing.fingerprints import (
    HEAD_ROWS,
    NO_FINGERPRINT,
    bare_row,
    field_fingerprint,
    fingerprint_of,
    identifying_fields,
)
from dsroundtrip.core.pairing.rule import DATASET, FREE, LOOSE, SOURCE
from dsroundtrip.core.values.equality_keys import Walk, equality_key
from dsroundtrip.core.values.pictures import is_image
from dsroundtrip.core.values.tagged import DescriptionError, encode

_MOST_CANDIDATES = 50


def _description(row: Any) -> Hashable:
    try:
        return repr(encode(row))
    except DescriptionError:
        return equality_key(row, True)


# Closest twins first, so that 1 does not take the place of True, nor an empty array that of one of another shape.
TWIN_KEYS: dict[str, Callable[[Any], Hashable]] = {
    "exact": _description,
    "typed": lambda row: equality_key(row, True),
    "untyped": lambda row: equality_key(row, False),
}


class RowsInMemory:
    def __init__(self, wrote: list[Any], read: list[Any], is_intact: Callable[[int, int], bool]) -> None:
        """`is_intact` compares a written row with one that was read, by their numbers."""
        self._sides, self._is_intact = {SOURCE: wrote, DATASET: read}, is_intact
        self.rows = {side: len(rows) for side, rows in self._sides.items()}
        self.wholes: Sequence[str] = (*TWIN_KEYS, LOOSE)
        head = wrote[:HEAD_ROWS]
        fields = identifying_fields([*map(bare_row, head)], any(isinstance(row, tuple) for row in head))
        self._fields = {f"field_{number}": field for number, field in enumerate(fields)}
        self.fields: Sequence[str] = list(self._fields)
        self._columns: dict[str, dict[str, list[int]]] = {}
        self.start_again()

    def start_again(self) -> None:
        self._partners: dict[str, dict[int, int]] = {SOURCE: {}, DATASET: {}}

    @property
    def paired(self) -> int:
        return len(self._partners[SOURCE])

    @property
    def places(self) -> dict[int, int]:
        """The partner of each written row that has one, in order."""
        return dict(sorted(self._partners[SOURCE].items()))

    @functools.cached_property
    def _bare(self) -> dict[str, list[Any]]:
        return {side: [*map(bare_row, rows)] for side, rows in self._sides.items()}

    def fingerprints(self, column: str) -> dict[str, list[int]]:
        if column not in self._columns:
            numbers: dict[Hashable, int] = {NO_FINGERPRINT: 0}
            self._columns[column] = {
                side: [numbers.setdefault(key, len(numbers)) for key in self._keys(side, column)] for side in self.rows
            }
            if column == LOOSE:
                self._give_lookalikes_one_fingerprint(*self._columns[column].values())
        return self._columns[column]

    def _keys(self, side: str, column: str) -> Iterable[Hashable]:
        if column in TWIN_KEYS:
            return map(TWIN_KEYS[column], self._sides[side])
        if column == LOOSE:
            return map(fingerprint_of, self._bare[side])
        return (field_fingerprint(row, self._fields[column]) for row in self._bare[side])

    def _give_lookalikes_one_fingerprint(self, ours: list[int], theirs: list[int]) -> None:
        wrote, read = self._sides.values()
        shared = {*ours} & {*theirs}
        numbers, places = ([row for row, it in enumerate(side) if it not in shared] for side in (ours, theirs))
        for number, place in lookalikes(wrote, read, numbers, places, self._is_intact).items():
            theirs[place] = ours[number]

    def add(self, numbers: Numbers, places: Numbers) -> None:
        self._add(numbers.tolist(), places.tolist())

    def _add(self, numbers: list[int], places: list[int]) -> None:
        self._partners[SOURCE].update(zip(numbers, places))
        self._partners[DATASET].update(zip(places, numbers))

    def _grouped(self, keys: dict[str, list[int]], with_paired: bool = False) -> Iterator[tuple[list[int], list[int]]]:
        """The rows of each side that share a key."""
        groups: dict[int, tuple[list[int], list[int]]] = collections.defaultdict(lambda: ([], []))
        for index, side in enumerate(self.rows):
            for row, key in enumerate(keys[side]):
                if key and (with_paired or row not in self._partners[side]):
                    groups[key][index].append(row)
        return iter(groups.values())

    def pair_sole(self, column: str, among_all: bool = False) -> None:
        if self.paired < min(self.rows.values()):
            for numbers, places in self._grouped(self.fingerprints(column), among_all):
                is_sole = len(numbers) == len(places) == 1
                if is_sole and numbers[0] not in self._partners[SOURCE] and places[0] not in self._partners[DATASET]:
                    self._add(numbers, places)

    def pair_in_turn(self, column: str) -> None:
        if self.paired < min(self.rows.values()):
            for numbers, places in self._grouped(self.fingerprints(column)):
                self._add(numbers, places)

    def pair_in_groups(self, groups: dict[str, Iterator[Numbers]], with_copies: bool) -> None:
        keys = {side: [group + 1 for block in blocks for group in block.tolist()] for side, blocks in groups.items()}
        if not with_copies:
            loose = self.fingerprints(LOOSE)
            true_rows = {*loose[SOURCE]}
            keys[DATASET] = [0 if it in true_rows else key for key, it in zip(keys[DATASET], loose[DATASET])]
        for numbers, places in self._grouped(keys):
            self._add(numbers, places)

    def has_repeats(self, side: str, column: str) -> bool:
        fingerprints = [*filter(None, self.fingerprints(column)[side])]
        return len({*fingerprints}) < len(fingerprints)

    def hold_the_same_rows(self) -> bool:
        loose = self.fingerprints(LOOSE)
        return sorted(loose[SOURCE]) == sorted(loose[DATASET])

    def with_a_twin(self, column: str) -> int:
        fingerprints = self.fingerprints(column)
        shared = {*fingerprints[SOURCE]} & {*fingerprints[DATASET]} - {0}
        each = ((side, row, it) for side in self.rows for row, it in enumerate(fingerprints[side]))
        return sum(it in shared and row not in self._partners[side] for side, row, it in each)

    def blocks(self, side: str, column: str) -> Iterator[tuple[Numbers, Numbers]]:
        partners = [self._partners[side].get(row, FREE) for row in range(self.rows[side])]
        yield np.array(partners, np.int64), np.array(self.fingerprints(column)[side], np.int64)

    def ranks(self) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        numbers, places = np.array(list(self.places.items()), np.int64).reshape(-1, 2).T
        yield numbers, places, places.argsort().argsort()

    def keep(self, side: str, blocks: Iterable[Numbers]) -> Fingerprints:
        return _Kept(np.concatenate(list(blocks)))


class _Kept:
    def __init__(self, fingerprints: Numbers) -> None:
        self._fingerprints = fingerprints

    def __len__(self) -> int:
        return len(self._fingerprints)

    def between(self, start: int, stop: int) -> Numbers:
        return self._fingerprints[start:stop]


def _holds_an_image(value: Any) -> bool:
    if isinstance(value, (dict, list, tuple)):
        return any(map(_holds_an_image, value.values() if isinstance(value, dict) else value))
    return is_image(value)


def lookalikes(
    wrote: list[Any], read: list[Any], numbers: list[int], places: Iterable[int], is_intact: Callable[[int, int], bool]
) -> dict[int, int]:
    """Pairs among these rows. An intact image may come back as an array, or through a lossy codec, so with no twin.

    Among the rows that agree in all else, those that are nearest in brightness are tried first.
    """
    if not any(_holds_an_image(wrote[row]) for row in numbers):
        return {}

    def blurred(row: Any) -> tuple[Hashable, float]:
        walk = Walk()
        walk.brightness = []
        return equality_key(row, False, walk), sum(walk.brightness)

    free: dict[Hashable, list[tuple[float, int]]] = collections.defaultdict(list)
    for place in places:
        key, brightness = blurred(read[place])
        bisect.insort(free[key], (brightness, place))
    pairs, changed = {}, []
    for row in numbers:
        key, own = blurred(wrote[row])
        nearest = sorted((abs(brightness - own), place, brightness) for brightness, place in free[key])
        for _, place, brightness in nearest[:_MOST_CANDIDATES]:
            if is_intact(row, place):
                pairs[row] = place
                free[key].remove((brightness, place))
                break
        else:
            changed.append((row, key, own))
    for row, key, own in changed:
        if free[key]:
            free[key].remove(twin := min(free[key], key=lambda one: abs(one[0] - own)))
            pairs[row] = twin[1]
    return pairs
