"""Drawing histories from Hypothesis: for the corpus, beside it, and without end."""

import math
import random
from collections.abc import Sequence

from dsroundtrip.cases.generate import WARM_UP, values_of
from dsroundtrip.cases.histories import history_example
from dsroundtrip.cases.history_traits import history_features, variety
from dsroundtrip.cell.histories.steps import Step
from dsroundtrip.cell.histories.trial import with_like
from dsroundtrip.model import Example
from dsroundtrip.values.tagged import encode
from dsroundtrip_strategies._histories import HISTORY_FAMILIES

_DRAWN_PER_KEPT = 40
# Hypothesis follows a history with variations on it, so several short runs give more than one long one.
_DRAWN_AT_ONCE = 50


def tagged(history: Sequence[Step]) -> list[Step]:
    return [with_like(step, encode) for step in history]


def draw_histories(family: str, count: int, seed: object) -> list[list[Step]]:
    """They leave out Hypothesis's first ones, which are its simplest whatever the seed."""
    strategy = HISTORY_FAMILIES[family].histories()
    drawn = values_of(strategy, WARM_UP + count, random.Random(f"{seed} {family}").getrandbits(64))
    return list(map(tagged, drawn[-count:]))


def fresh_histories(family: str, count: int, seed: object) -> list[Example]:
    return [history_example(family, history) for history in draw_histories(family, count, seed)]


def choose_histories(family: str) -> list[list[Step]]:
    """Greedily take those that add the most features for the processes that they start. Slow adapters take the first."""
    count = HISTORY_FAMILIES[family].frozen
    runs = range(math.ceil(count * _DRAWN_PER_KEPT / _DRAWN_AT_ONCE))
    drawn = {repr(one): one for seed in runs for one in draw_histories(family, _DRAWN_AT_ONCE, seed)}
    pool = [(one, history_features(one), variety(one), _cost(one)) for one in drawn.values()]
    chosen: list[list[Step]] = []
    covered: set[str] = set()
    varieties: set[str] = set()
    while len(chosen) < count and pool:
        best = max(pool, key=lambda it: (it[2] not in varieties, len(it[1] - covered) / it[3]))
        if best[2] in varieties and best[1] <= covered:  # Cover them all again, with other numbers.
            covered = set()
            continue
        pool.remove(best)
        chosen.append(best[0])
        covered |= best[1]
        varieties.add(best[2])
    return chosen


def _cost(history: Sequence[Step]) -> float:
    processes = sum(step["workers"] * step["world_size"] for step in history if step["do"] == "load")
    return math.log2(8 + processes * len(history))
