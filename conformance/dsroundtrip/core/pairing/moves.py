"""Which pairs of rows are out of order: the fewest that must move for all the others to be in order."""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsroundtrip.core.pairing.aligning import Numbers

# Rows that lie in more pieces than this are in another order altogether.
_MOST_PIECES = 200_000


class Ranked(NamedTuple):
    """Pairs in the source's order. Both counts leave out the rows that have no partner."""

    numbers: Numbers
    places: Numbers
    # How many pairs come earlier in the source, and in the dataset.
    turns: Numbers
    ranks: Numbers


class Moves:
    """A piece is a stretch of pairs that follow each other on both sides. It moves as a whole or not at all."""

    def __init__(self, blocks: Iterable[Ranked] = ()) -> None:
        # Most rows are out of order, so that there is no order left from which some have moved.
        self.is_wholesale = False
        turns: list[int] = []
        ranks: list[int] = []
        count, last = 0, -2
        for block in blocks:
            starts = np.diff(block.ranks, prepend=last) != 1
            turns += block.turns[starts].tolist()
            ranks += block.ranks[starts].tolist()
            count, last = count + len(block.ranks), int(block.ranks[-1])
            if len(turns) > _MOST_PIECES:
                self.is_wholesale = True
                return
        sizes = np.diff([*turns, count])
        self._turns, self._ranks, self._has_moved = np.array(turns), np.array(ranks), _moved(ranks, sizes.tolist())
        self.is_wholesale = 2 * int(sizes[self._has_moved].sum()) > count

    def among(self, block: Ranked) -> NDArray[np.bool_]:
        return block.turns != block.ranks if self.is_wholesale else self.at(block.turns, in_dataset=False)

    def at(self, counts: Numbers, in_dataset: bool) -> NDArray[np.bool_]:
        """Whether the pairs with these turns, or ranks, have moved. Not for wholesale moves."""
        if not self._has_moved.any():
            return np.zeros(len(counts), bool)
        starts = self._ranks if in_dataset else self._turns
        order = starts.argsort()
        return self._has_moved[order][np.searchsorted(starts[order], counts, "right") - 1]


def _moved(ranks: Sequence[int], sizes: Sequence[int]) -> NDArray[np.bool_]:
    """The pieces that some longest ascending chain lacks. So of two rows that changed places, both have moved."""
    before = np.array(_longest_before(ranks, sizes), np.int64)
    after = np.array(_longest_before([-rank for rank in ranks[::-1]], sizes[::-1])[::-1], np.int64)
    ends = before + np.array(sizes, np.int64)
    on_a_chain = np.flatnonzero(ends + after == (ends + after).max(initial=0))
    # A piece is on every such chain if no other could fill any of its stretch of one.
    starts, stops = before[on_a_chain], ends[on_a_chain]
    overlapping = np.searchsorted(np.sort(starts), stops) - np.searchsorted(np.sort(stops), starts, "right")
    has_moved = np.ones(len(ranks), bool)
    has_moved[on_a_chain[overlapping == 1]] = False
    return has_moved


def _longest_before(ranks: Sequence[int], sizes: Sequence[int]) -> list[int]:
    """For each piece, the most rows of earlier pieces that ascend up to it."""
    # Both ascend: the last rank of a chain, and the rows of the longest one that ends there.
    lasts: list[int] = []
    lengths: list[int] = []
    found = []
    for rank, size in zip(ranks, sizes):
        at = bisect.bisect(lasts, rank)
        found.append(lengths[at - 1] if at else 0)
        beaten = slice(at, bisect.bisect(lengths, found[-1] + size))
        lasts[beaten], lengths[beaten] = [rank], [found[-1] + size]
    return found
