"""An example is a list of samples. Its cases are that list in each order, and across chunk boundaries."""

import hashlib
import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from dsroundtrip.cases.structure import skeleton
from dsroundtrip.cell.adapter import REACH
from dsroundtrip.values.tagged import Node
from dsroundtrip_strategies._orders import index_orders

IN_CHUNKS = ", in chunks"


def digest(value: Any, length: int) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:length]


@dataclass(frozen=True, eq=False)
class Case:
    family: str
    samples: Sequence[Node]
    settings: dict[str, Any] = field(default_factory=dict)
    order: str = "as given"
    # Which routes run it: see `cell.adapter.REACH`. `only` names them instead.
    reach: int = 0
    only: tuple[str, ...] | None = None
    # The number of each sample in the user's own data.
    origins: Sequence[int] | None = None

    @cached_property
    def size(self) -> int:
        """How much a reader has to take in, so that the smallest case is the easiest to read."""
        text = json.dumps(self.samples)
        return len(text) + 20 * len(self.settings) + 5000 * text.count('["repeat",')

    def rows(self, numbers: Sequence[int]) -> "Case":
        origins = self.origins and [self.origins[number] for number in numbers]
        return replace(self, samples=[self.samples[number] for number in numbers], origins=origins)


@dataclass(frozen=True, eq=False)
class Example:
    family: str
    # From the content, so that a baseline still means the same examples when the corpus grows.
    id: str
    cases: tuple[Case, ...]
    # Its place in its family, whose most varied examples come first.
    rank: int = 0

    @cached_property
    def needs_torch(self) -> bool:
        return '["tensor",' in json.dumps(self.cases[0].samples)


def in_every_order(family: str, samples: list[Node], settings: dict[str, Any], rank: int) -> Example:
    # Slow routes take the first examples of each family. With no rows, one route shows all that there is to see.
    reach = REACH["some"] if rank < 2 and samples else REACH["all"]
    given = Case(family, samples, settings, reach=reach)
    texts = [json.dumps(sample) for sample in samples]
    distinct: dict[tuple[str, ...], Case] = {}
    for name, order in index_orders([skeleton(sample) for sample in samples]).items():
        distinct.setdefault(tuple(texts[row] for row in order), replace(given.rows(order), order=name))
    cases = list(distinct.values())
    if len(samples) > 1:
        chunk_size = 1 if len(samples) == 2 else max(2, len(samples) // 3)
        chunked = replace(given, settings={**settings, "chunk_size": chunk_size}, order=given.order + IN_CHUNKS)
        cases.append(chunked)
    if rank == 0 and samples:
        cases[-1] = replace(cases[-1], reach=REACH["few"])
    return Example(family, digest([samples, settings], 5), tuple(cases), rank)


def pack_rows(samples: Sequence[Node]) -> list[Any]:
    """Rows as [count, row] pairs, so that a thousand equal rows take one."""
    return [[len(list(run)), json.loads(text)] for text, run in itertools.groupby(map(json.dumps, samples))]


def unpack_rows(runs: list[Any]) -> list[Node]:
    return [row for count, row in runs for _ in range(count)]
