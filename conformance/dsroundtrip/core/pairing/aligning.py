"""Lines up two sequences of fingerprints with few edits, where an edit drops, adds or changes one row.

It looks at a window of each at a time, so memory is bounded, and time grows with the rows and the edits. A bad
alignment can only make more differences than there are, since every pair is still compared.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

ROWS_AT_ONCE = 250_000
_WINDOW = 1 << 15
# The best alignment is exact for so many edits. Past them it is taken piece by piece.
_EDITS_AT_ONCE = 48
# How many rows in a row must agree to show an alignment: powers of two, for distinct rows and for others.
_AGREEING = {True: 4, False: 32}
# How far such rows are sought, and how far they must be for all before them to be passed over.
_REACH = 1 << 19
_FAR = 4096
_MOST_BLIND_EDITS = 4000


class Fingerprints(Protocol):
    """A number for each row of one side."""

    def __len__(self) -> int: ...

    def between(self, start: int, stop: int) -> Numbers: ...


class Run(NamedTuple):
    """So many rows agree, from this number on our side and this place on theirs."""

    number: int
    place: int
    length: int


class OutOfStep(Exception):
    """The two sides differ in too much to be lined up."""


def runs_in_step(ours: Fingerprints, theirs: Fingerprints, are_distinct: bool) -> Iterator[Run]:
    """In order. `are_distinct` says that few rows are alike, so that rows do not agree by chance."""
    if len(ours) != len(theirs):
        is_ours_longer = len(ours) > len(theirs)
        long, short = (ours, theirs) if is_ours_longer else (theirs, ours)
        if sum(run.length for run in _within(long, short)) == len(short):
            for run in _within(long, short):
                yield run if is_ours_longer else Run(run.place, run.number, run.length)
            return
    shorter = min(len(ours), len(theirs))
    start = _agreeing_end(ours, theirs, shorter, from_the_back=False)
    # Of equal rows the first should pair, so the search gets the start of the common end too.
    end = max(_agreeing_end(ours, theirs, shorter - start, from_the_back=True) - _EDITS_AT_ONCE, 0)
    yield Run(0, 0, start)
    yield from _middle(ours, theirs, start, (len(ours) - end, len(theirs) - end), are_distinct)
    yield Run(len(ours) - end, len(theirs) - end, end)


def _each(side: Fingerprints) -> Iterator[int]:
    starts = range(0, len(side), _WINDOW)
    return itertools.chain.from_iterable(side.between(at, min(at + _WINDOW, len(side))).tolist() for at in starts)


def _within(long: Fingerprints, short: Fingerprints) -> Iterator[Run]:
    """Each row of `short` where it first fits. They all do where rows were only left out, however many."""
    candidates, spare = _each(long), len(long) - len(short)
    skipped = start = 0
    for place, wanted in enumerate(_each(short)):
        while next(candidates) != wanted:
            if place > start:
                yield Run(start + skipped, start, place - start)
            skipped, start = skipped + 1, place
            if skipped > spare:
                return
    yield Run(start + skipped, start, len(short) - start)


def _agreeing_end(ours: Fingerprints, theirs: Fingerprints, most: int, from_the_back: bool) -> int:
    def block(side: Fingerprints, start: int, stop: int) -> Numbers:
        return side.between(len(side) - stop, len(side) - start)[::-1] if from_the_back else side.between(start, stop)

    for start in range(0, most, ROWS_AT_ONCE):
        stop = min(start + ROWS_AT_ONCE, most)
        unequal = block(ours, start, stop) != block(theirs, start, stop)
        if unequal.any():
            return start + int(unequal.argmax())
    return most


def _middle(
    ours: Fingerprints, theirs: Fingerprints, start: int, stops: tuple[int, int], are_distinct: bool
) -> Iterator[Run]:
    number = place = next_search = start
    agreeing, edits, blind = _AGREEING[are_distinct], 0, 0
    most_edits = abs(len(ours) - len(theirs)) + max(min(len(ours), len(theirs)) // 4, 2 * _EDITS_AT_ONCE)

    def ahead(rows: int) -> tuple[Numbers, Numbers]:
        return ours.between(number, min(number + rows, stops[0])), theirs.between(place, min(place + rows, stops[1]))

    while number < stops[0] and place < stops[1]:
        path, has_arrived = _fewest_edits(*ahead(_WINDOW))
        sure = [turn for turn, run in enumerate(path) if run.length >= agreeing]
        if has_arrived or sure:
            path, blind = path if has_arrived else path[: sure[-1] + 1], 0
        else:
            path = path[: len(path) // 2 + 1]
            blind += len(path)
            if number >= next_search:
                sizes = itertools.takewhile(lambda size: size <= _REACH, (512 * 4**n for n in itertools.count()))
                skips = next(filter(None, (_nearest_agreement(*ahead(size), agreeing) for size in sizes)), None)
                next_search = number + (min(skips) if skips else _REACH) // 2
                if skips and _is_worth_a_jump(skips):
                    path, blind = [Run(*skips, agreeing)], 0
        edits += len(path) - 1
        if blind > _MOST_BLIND_EDITS or (edits > most_edits and not are_distinct):
            raise OutOfStep
        yield from (Run(number + run.number, place + run.place, run.length) for run in path if run.length)
        last = path[-1]
        number, place = number + last.number + last.length, place + last.place + last.length


def _is_worth_a_jump(skips: tuple[int, int]) -> bool:
    """Over a block that one side lacks, or that is all wrong. Scattered damage is better followed edit by edit."""
    near, far = sorted(skips)
    return near > _FAR or (near <= _EDITS_AT_ONCE and far - near > _EDITS_AT_ONCE // 2)


def _fewest_edits(ours: Numbers, theirs: Numbers) -> tuple[list[Run], bool]:
    """The runs before, between and after the edits, and whether they reach the end. If not, they go furthest.

    For each count of edits and each shift between the sides, it keeps the furthest row that can be reached.
    """
    sizes = len(ours), len(theirs)
    one, other = ours.data, theirs.data

    def run_from(number: int, place: int) -> int:
        most, length = min(sizes[0] - number, sizes[1] - place), 0
        while length < most and one[number + length] == other[place + length]:
            length += 1
            if length == 16:  # Most end sooner, and numpy is slow to start.
                unequal = ours[number : number + most] != theirs[place : place + most]
                return int(unequal.argmax()) if unequal.any() else most
        return length

    # By shift: where the last run ends on our side, its length, and the shift before the last edit.
    first = run_from(0, 0)
    fronts: list[dict[int, tuple[int, int, int]]] = [{0: (first, first, 0)}]

    def arrived() -> int | None:
        for shift, (number, _, _) in fronts[-1].items():
            if (number, number + shift) == sizes or _WINDOW in (number, number + shift):
                return shift
        return None

    while (shift := arrived()) is None and len(fronts) <= _EDITS_AT_ONCE:
        starts: dict[int, tuple[int, int]] = {}
        for step, turn in ((1, 0), (1, -1), (0, 1)):  # A row is changed, dropped or added. Ties go to the first.
            for before, (reached, _, _) in fronts[-1].items():
                number, after = reached + step, before + turn
                if number <= sizes[0] and number + after <= sizes[1] and number > starts.get(after, (-1, 0))[0]:
                    starts[after] = number, before
        fronts.append({})
        for after, (number, before) in starts.items():
            length = run_from(number, number + after)
            fronts[-1][after] = number + length, length, before
    has_arrived = shift is not None
    if shift is None:
        shift = max(fronts[-1], key=lambda shift: (2 * fronts[-1][shift][0] + shift, -abs(shift)))
    path = []
    for front in reversed(fronts):
        end, length, before = front[shift]
        path.append(Run(end - length, end - length + shift, length))
        shift = before
    return path[::-1], has_arrived


def _nearest_agreement(ours: Numbers, theirs: Numbers, agreeing: int) -> tuple[int, int] | None:
    """How many rows of each side come before the nearest stretch that both have."""

    def stretches(hashes: Numbers) -> Numbers:
        width = 1
        while width < agreeing:
            hashes = (hashes[:-width] ^ (hashes[:-width] >> 29)) * (0x5851F42D4C957F2D + 2 * width) + hashes[width:]
            width *= 2
        return hashes

    _, numbers, places = np.intersect1d(stretches(ours), stretches(theirs), return_indices=True)
    if not len(numbers):
        return None
    nearest = (numbers + places).argmin()
    return int(numbers[nearest]), int(places[nearest])
