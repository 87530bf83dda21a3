"""An endless supply of examples that favours new structures, and families that still give new outcomes."""

import random
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from dsroundtrip.cases.constants import Constants
from dsroundtrip.cases.features import features
from dsroundtrip.cases.generate import WARM_UP, draw
from dsroundtrip.cases.model import Example, in_every_order
from dsroundtrip.cases.mutate import mutated
from dsroundtrip.values.tagged import Node
from dsroundtrip_strategies._families import FAMILIES
from dsroundtrip_strategies._wild import wild

WILD = "wild"
_DRAWN_AT_ONCE = 10
# The slowest routes take one example in this many.
_SLOW_SHARE = 4
_HYPOTHESIS = threading.Lock()


@dataclass
class _Yield:
    novelties: float = 0
    seconds: float = 0

    @property
    def weight(self) -> float:
        return (1 + self.novelties) / (0.05 + self.seconds) ** 2


class Search:
    def __init__(
        self, families: Sequence[str], seed: str, constants: Constants | None, given: Sequence[Example] = ()
    ) -> None:
        """Without `constants`, examples are left as their families draw them. `given` replaces the families."""
        self._chance = random.Random(seed)
        self._constants = constants
        self._given = [list(case.samples) for example in given for case in example.cases]
        self._yields = {family: _Yield() for family in ([given[0].family] if given else families)}
        self._ready: deque[Example] = deque()
        self._seen: set[int] = set()
        self._outcomes: set[object] = set()

    def next(self) -> Example | None:
        """None when a whole batch held nothing new."""
        with _HYPOTHESIS:
            if not self._ready:
                (family,) = self._chance.choices(list(self._yields), [it.weight for it in self._yields.values()])
                self._yields[family].seconds += 0.05  # So that a family which has run dry fades too.
                self._refill(family)
            return self._ready.popleft() if self._ready else None

    def report(self, example: Example, outcome: object, seconds: float) -> None:
        record = self._yields[example.family]
        record.seconds += seconds
        if outcome not in self._outcomes:
            self._outcomes.add(outcome)
            record.novelties += 1

    def _refill(self, family: str) -> None:
        chance = self._chance
        drawn: list[tuple[list[Node], dict[str, object]]]
        if self._given:
            pools = chance.choices(self._given, k=_DRAWN_AT_ONCE)
            drawn = [(chance.choices(rows, k=chance.randint(2, 3)), {}) for rows in pools if rows]
        else:
            strategy = wild() if family == WILD else FAMILIES[family].examples()
            drawn = [
                (one.samples, one.settings) for one in draw(strategy, WARM_UP + _DRAWN_AT_ONCE, chance.getrandbits(64))
            ]
        for samples, settings in drawn:
            variants = [samples]
            if self._constants is not None and not settings and samples:
                variants.append(mutated(samples, self._constants, chance))
            for variant in variants:
                key = hash((str(settings), frozenset(features(variant, fine=True))))
                if key not in self._seen:
                    self._seen.add(key)
                    self._ready.append(
                        in_every_order(family, variant, settings, int(chance.randrange(_SLOW_SHARE) > 0))
                    )
