"""Chooses the frozen histories among those that Hypothesis draws."""

import itertools
import math
from collections.abc import Iterator, Sequence

from dsroundtrip.corpus.generate import draw_histories
from dsroundtrip.corpus.history_traits import history_features, is_typical, variety
from dsroundtrip.worker.histories.steps import Step
from dsroundtrip_strategies._histories import HISTORY_FAMILIES

_DRAWN_PER_KEPT = 40
# Hypothesis follows a history with variations on it, so several short runs give more than one long one.
_DRAWN_AT_ONCE = 50


def choose_histories(family: str) -> list[list[Step]]:
    """Typical ones and odd ones in turn, since slow adapters take only the first few."""
    count = HISTORY_FAMILIES[family].frozen
    runs = range(math.ceil(count * _DRAWN_PER_KEPT / _DRAWN_AT_ONCE))
    drawn = {repr(one): one for seed in runs for one in draw_histories(family, _DRAWN_AT_ONCE, seed)}.values()
    sides = (_most_varied([one for one in drawn if is_typical(one) == side]) for side in (True, False))
    return list(itertools.islice(filter(None, itertools.chain.from_iterable(itertools.zip_longest(*sides))), count))


def _most_varied(histories: list[list[Step]]) -> Iterator[list[Step]]:
    """Each is the one that adds the most features for the processes that it starts."""
    pool = [(one, history_features(one), variety(one), _cost(one)) for one in histories]
    covered: set[str] = set()
    varieties: set[str] = set()
    while pool:
        best = max(pool, key=lambda it: (it[2] not in varieties, len(it[1] - covered) / it[3]))
        if best[2] in varieties and best[1] <= covered:  # Cover them all again, with other numbers.
            covered = set()
            continue
        pool.remove(best)
        covered |= best[1]
        varieties.add(best[2])
        yield best[0]


def _cost(history: Sequence[Step]) -> float:
    processes = sum(step["workers"] * step["world_size"] for step in history if step["do"] == "load")
    return math.log2(8 + processes * len(history))
