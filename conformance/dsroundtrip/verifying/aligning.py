"""Pairs rows by position where some were dropped or added, so that the rows after those do not all differ.

An anchor is a pair of rows that share a print that no other row has. Between two anchors, rows pair in order. A bad
alignment can only make more differences than there are, since every pair is still compared.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from dsroundtrip.cell.verifying.tally import DATASET, SOURCE
from dsroundtrip.verifying.pairing import ROWS_AT_ONCE, Numbers, Pairing

# So many rows pair in order, from these numbers in the source and in the dataset.
Run = tuple[int, int, int]

# How many rows in a row must agree to show an alignment, and how far it is sought.
_AGREEING = 24
_REACH = 100_000
_MOST_FAILED_SEARCHES = 200


def align(pairs: Pairing, columns: Sequence[str], folder: Path) -> bool:
    """False, with nothing paired, where the rows are in another order."""
    if pairs.hold_the_same_rows():
        return False
    for column in columns:
        pairs.pair_sole(column, among_all=True)
    prints = _Prints(pairs.loose_file(SOURCE)), _Prints(pairs.loose_file(DATASET))
    ends = np.array([pairs.rows[SOURCE]]), np.array([pairs.rows[DATASET]])
    with (folder / "runs").open("w+b") as file:
        try:
            for run in _runs(_then(pairs.in_source_order(), ends), *prints):
                file.write(np.array(run, "<i8").tobytes() if run[2] else b"")
        except _Crossed:
            return False
        finally:
            pairs.start_again()
        file.seek(0)
        while block := file.read(24 * ROWS_AT_ONCE):
            _add(pairs, np.frombuffer(block, "<i8").reshape(-1, 3))
    return True


def _then(
    anchors: Iterable[tuple[Numbers, Numbers]], last: tuple[Numbers, Numbers]
) -> Iterator[tuple[Numbers, Numbers]]:
    yield from anchors
    yield last


def _add(pairs: Pairing, runs: Numbers) -> None:
    ends = np.cumsum(runs[:, 2])
    for start in range(0, ends[-1], ROWS_AT_ONCE):
        turns = np.arange(start, min(start + ROWS_AT_ONCE, ends[-1]))
        own = np.searchsorted(ends, turns, "right")
        offsets = turns - (ends - runs[:, 2])[own]
        pairs.add(runs[own, 0] + offsets, runs[own, 1] + offsets)


class _Crossed(Exception):
    """Two anchors are in another order in the dataset."""


class _Prints:
    def __init__(self, file: Path) -> None:
        self._file = file

    def between(self, start: int, stop: int) -> Numbers:
        return np.fromfile(self._file, "<i8", max(stop - start, 0), offset=8 * start)


def _runs(anchors: Iterable[tuple[Numbers, Numbers]], ours: _Prints, theirs: _Prints) -> Iterator[Run]:
    """The last anchor is the two row counts."""
    start, before = (0, 0), (-1, -1)
    for numbers, places in anchors:
        numbers, places = np.append(before[0], numbers), np.append(before[1], places)
        if (np.diff(places) <= 0).any():
            raise _Crossed
        for gap in np.flatnonzero(np.diff(numbers) != np.diff(places)).tolist():
            left, right = (int(numbers[gap]) + 1, int(places[gap]) + 1), (int(numbers[gap + 1]), int(places[gap + 1]))
            yield *start, left[0] - start[0]
            if right[0] - left[0] > right[1] - left[1]:
                yield from _in_a_gap(ours, left[0], right[0], theirs, left[1], right[1])
            else:
                turned = _in_a_gap(theirs, left[1], right[1], ours, left[0], right[0])
                yield from ((number, place, length) for place, number, length in turned)
            start = right
        before = int(numbers[-1]), int(places[-1])
    yield *start, before[0] - start[0]


def _in_a_gap(long: _Prints, at: int, stop: int, short: _Prints, other: int, other_stop: int) -> Iterator[Run]:
    """Passes over as many rows of the long side as it has too many, where that brings the two back in step."""
    failures, window = 0, 256
    while other < other_stop and (surplus := (stop - at) - (other_stop - other)) and failures < _MOST_FAILED_SEARCHES:
        ahead = short.between(other, min(other + window, other_stop))
        unequal = np.flatnonzero(ahead != long.between(at, at + len(ahead)))
        length = int(unequal[0]) if len(unequal) else len(ahead)
        window = 256 if len(unequal) else min(2 * window, ROWS_AT_ONCE)
        if not length:
            ahead = ahead[:_AGREEING]
            skip = _skip(long.between(at, at + min(surplus, _REACH) + len(ahead)), ahead)
            at, length = at + (skip or 0), int(not skip)
            failures += skip is None
        yield at, other, length
        at, other = at + length, other + length
    yield at, other, other_stop - other


def _skip(long: Numbers, ahead: Numbers) -> int | None:
    """The shortest skip after which the most rows agree. 0 where the first row has only changed; None if none does."""
    starts = np.append(0, np.flatnonzero(long[: len(long) - len(ahead) + 1] == ahead[0]))
    agreeing = 0
    for offset in range(1, len(ahead)):
        still = starts[long[starts + offset] == ahead[offset]]
        if not len(still):
            break
        starts, agreeing = still, offset
    skips = starts[starts > 0]
    if len(skips) and (starts[0] or not agreeing or len(ahead) < _AGREEING):
        return int(skips[0])
    return 0 if agreeing else None
