"""The one rule by which each row finds its partner on the other side. `check` and `verify` both follow it.

In order, rows pair by position, unless two or more of them are `strangers` there or the counts differ. Then:

1. Rows pair whose content, or whose value in an identifying field, no other row has.
2. Rows that are alike pair as the two sides line up with the fewest edits.
3. What is left between the same two pairs has changed, and pairs in order.
4. What is left and alike has moved. The rest is missing or extra.

The rule sees only fingerprints, which `Pairs` holds in memory or on disk.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Final, Literal, Protocol

import numpy as np

from dsroundtrip.core.pairing.aligning import ROWS_AT_ONCE, Fingerprints, Numbers, OutOfStep, Run, runs_in_step
from dsroundtrip.core.pairing.moves import Moves, Ranked

Side = Literal["source", "dataset"]
SOURCE: Final = "source"
DATASET: Final = "dataset"
# The column of fingerprints that looks through types.
LOOSE = "loose"
# In place of a partner's number.
FREE = -1
# A stranger is a harmed row that no identifying field ties to its partner. So many may mean that rows are out of step.
ENOUGH_STRANGERS = 2
# Fewer rows than this may agree by chance.
_FEWEST_TO_TELL = 4
# Where rows are not told apart, damage in place is likelier than a shift, unless it takes this many times the faults.
_PREFERENCE_FOR_POSITION = 1.5


class Pairs(Protocol):
    """The fingerprints of both sides, and the pairs so far. 0 says that a row has none, and matches nothing."""

    # The columns of fingerprints: of the whole row, from the strictest to LOOSE, and of the fields that identify it.
    wholes: Sequence[str]
    fields: Sequence[str]
    rows: dict[str, int]

    @property
    def paired(self) -> int: ...

    def start_again(self) -> None: ...

    def add(self, numbers: Numbers, places: Numbers) -> None: ...

    def pair_sole(self, column: str, among_all: bool = False) -> None:
        """Free rows whose fingerprint no other row of either side has: no other free row, or none `among_all`."""

    def pair_in_turn(self, column: str) -> None:
        """Of the free rows that share a fingerprint, the first of each side, then the second, and so on."""

    def pair_in_groups(self, groups: dict[str, Iterator[Numbers]], with_copies: bool) -> None:
        """The same for a number that is given for each row. A copy is a row of the dataset that the source has too."""

    def has_repeats(self, side: str, column: str) -> bool: ...

    def hold_the_same_rows(self) -> bool: ...

    def with_a_twin(self, column: str) -> int:
        """How many free rows have a fingerprint that the other side has too."""

    def blocks(self, side: str, column: str) -> Iterator[tuple[Numbers, Numbers]]:
        """The partner and the fingerprint of every row."""

    def ranks(self) -> Iterator[tuple[Numbers, Numbers, Numbers]]:
        """The pairs in the source's order: the two rows, and how many pairs come earlier in the dataset."""

    def keep(self, side: str, blocks: Iterable[Numbers]) -> Fingerprints: ...


def pair_in_order(pairs: Pairs) -> None:
    _pair_sole_rows(pairs)
    if _is_done(pairs):
        return
    are_distinct, is_reordered = _has_distinct_rows(pairs), pairs.hold_the_same_rows()
    is_in_doubt, is_even = not (are_distinct or is_reordered), pairs.rows[SOURCE] == pairs.rows[DATASET]
    twins = [pairs.with_a_twin(column) for column in pairs.wholes]
    ours, theirs = _identities(pairs, pairs.wholes[twins.index(max(twins))])
    alike = pairs.paired
    try:
        if max(twins):
            alike += _pair_runs(pairs, runs_in_step(ours, theirs, are_distinct), ours, theirs, not is_reordered)
        may_stay = is_in_doubt and is_even
    except OutOfStep:
        if is_in_doubt and is_even:
            return _pair_by_position(pairs)
        pairs.start_again()
        _pair_sole_rows(pairs)
        _pair_twins(pairs)
        alike, may_stay = pairs.paired, is_in_doubt
    for column in pairs.fields:
        pairs.pair_sole(column)
    is_shuffled = not is_reordered and not _pair_between_pairs(pairs, are_distinct)
    faults = sum(pairs.rows.values()) - alike - pairs.paired
    if may_stay and _faults_by_position(ours, theirs) <= _PREFERENCE_FOR_POSITION * faults:
        return _pair_by_position(pairs)
    _pair_twins(pairs)
    if is_shuffled:
        _guess_the_rest(pairs, are_distinct)


def pair_in_any_order(pairs: Pairs, is_whole: bool = True) -> None:
    """`is_whole` says that every row of both sides could be read."""
    _pair_twins(pairs)
    for column in pairs.fields:
        pairs.pair_sole(column)
    if is_whole:
        _guess_the_rest(pairs, _has_distinct_rows(pairs))


def pair_by_key(pairs: Pairs) -> None:
    """The key is the first field. Rows that share one, or that have none, pair by content."""
    pairs.pair_sole(pairs.fields[0])
    _pair_twins(pairs)
    pairs.pair_in_turn(pairs.fields[0])


def moved_pairs(pairs: Pairs) -> Iterator[tuple[Numbers, Numbers]]:
    """The rows that are out of order, and their places."""
    if not _ascend(pairs):
        moves = Moves(_ranked(pairs))
        for block in _ranked(pairs):
            has_moved = moves.among(block)
            yield block.numbers[has_moved], block.places[has_moved]


def _is_done(pairs: Pairs) -> bool:
    return pairs.paired == min(pairs.rows.values())


def _has_distinct_rows(pairs: Pairs) -> bool:
    return pairs.paired >= _FEWEST_TO_TELL and 2 * pairs.paired > min(pairs.rows.values())


def _pair_sole_rows(pairs: Pairs) -> None:
    for column in (*pairs.wholes, *pairs.fields):
        pairs.pair_sole(column, among_all=True)


def _pair_twins(pairs: Pairs) -> None:
    for column in pairs.wholes:
        pairs.pair_in_turn(column)


def _pair_by_position(pairs: Pairs) -> None:
    pairs.start_again()
    count = min(pairs.rows.values())
    for start in range(0, count, ROWS_AT_ONCE):
        numbers = np.arange(start, min(start + ROWS_AT_ONCE, count))
        pairs.add(numbers, numbers)


def _identities(pairs: Pairs, column: str) -> tuple[Fingerprints, Fingerprints]:
    """An even number that a row shares with its partner alone, or for a free row an odd one, from its fingerprint."""

    def of(side: str) -> Iterator[Numbers]:
        start = 0
        for partners, fingerprints in pairs.blocks(side, column):
            numbers = np.arange(start, start + len(fingerprints)) if side == SOURCE else partners
            yield np.where(partners == FREE, 2 * fingerprints + 1, 2 * numbers)
            start += len(fingerprints)

    return pairs.keep(SOURCE, of(SOURCE)), pairs.keep(DATASET, of(DATASET))


def _faults_by_position(ours: Fingerprints, theirs: Fingerprints) -> int:
    count = min(len(ours), len(theirs))
    spans = ((start, min(start + ROWS_AT_ONCE, count)) for start in range(0, count, ROWS_AT_ONCE))
    return abs(len(ours) - len(theirs)) + sum(int((ours.between(*it) != theirs.between(*it)).sum()) for it in spans)


def _pair_runs(pairs: Pairs, runs: Iterable[Run], ours: Fingerprints, theirs: Fingerprints, with_changed: bool) -> int:
    """Pairs the free rows of these runs, and of those between two runs with one shift. Returns how many are alike."""
    numbers: list[Numbers] = []
    places: list[Numbers] = []
    alike = waiting = 0
    ends = itertools.chain([Run(0, 0, 0)], runs, [Run(len(ours), len(theirs), 0)])
    for shift, group in itertools.groupby(ends, lambda run: run.place - run.number):
        first = next(group)
        stop = max(run.number + run.length for run in itertools.chain([first], group))
        for start in range(first.number, stop, ROWS_AT_ONCE):
            end = min(start + ROWS_AT_ONCE, stop)
            one, other = ours.between(start, end), theirs.between(start + shift, end + shift)
            are_free = (one & other & 1).astype(bool)
            are_twins = are_free & (one == other)
            numbers.append(start + np.flatnonzero(are_free if with_changed else are_twins))
            places.append(numbers[-1] + shift)
            alike, waiting = alike + int(are_twins.sum()), waiting + end - start
            if waiting >= ROWS_AT_ONCE:
                pairs.add(np.concatenate(numbers), np.concatenate(places))
                numbers, places, waiting = [], [], 0
    if numbers:
        pairs.add(np.concatenate(numbers), np.concatenate(places))
    return alike


def _pair_between_pairs(pairs: Pairs, are_distinct: bool) -> bool:
    """False, with nothing paired, where the pairs are in no order that could place the other rows."""
    if _is_done(pairs):
        return True
    moves = Moves() if _ascend(pairs) else Moves(_ranked(pairs))
    if moves.is_wholesale:
        return False

    def gaps(side: str) -> Iterator[Numbers]:
        """For each row, how many pairs that have not moved come before it."""
        paired = staying = 0
        for partners, _ in pairs.blocks(side, LOOSE):
            stays = partners != FREE
            counts = np.arange(paired, paired + stays.sum())
            stays[stays.copy()] = ~moves.at(counts, in_dataset=side == DATASET)
            yield staying + np.cumsum(stays)
            paired, staying = paired + len(counts), staying + int(stays.sum())

    # Among rows of few distinct values, a changed row looks like a copy of some other.
    with_copies = not are_distinct and pairs.has_repeats(SOURCE, LOOSE)
    pairs.pair_in_groups({side: gaps(side) for side in pairs.rows}, with_copies)
    return True


def _guess_the_rest(pairs: Pairs, are_distinct: bool) -> None:
    """A row that the source lacks is taken for a missing one, changed, unless a field would have shown that."""

    def one_group(count: int) -> Iterator[Numbers]:
        return (np.zeros(min(ROWS_AT_ONCE, count - at), np.int64) for at in range(0, count, ROWS_AT_ONCE))

    if not (_is_done(pairs) or (are_distinct and pairs.fields)):
        pairs.pair_in_groups({side: one_group(count) for side, count in pairs.rows.items()}, with_copies=False)


def _ascend(pairs: Pairs) -> bool:
    last = FREE
    for partners, _ in pairs.blocks(SOURCE, LOOSE):
        places = np.append(last, partners[partners != FREE])
        if (np.diff(places) <= 0).any():
            return False
        last = int(places[-1])
    return True


def _ranked(pairs: Pairs) -> Iterator[Ranked]:
    count = 0
    for numbers, places, ranks in pairs.ranks():
        if len(numbers):
            yield Ranked(numbers, places, np.arange(count, count + len(numbers)), ranks)
            count += len(numbers)
