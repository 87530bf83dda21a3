"""Drawing examples from Hypothesis without raising, so that one fault cannot hide the next."""

import random
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import hypothesis
from hypothesis import configuration

from dsroundtrip.cases.orders import in_every_order
from dsroundtrip.model import Example
from dsroundtrip.values.tagged import Node, encode
from dsroundtrip_strategies._families import FAMILIES
from dsroundtrip_strategies._leaves import Examples

# Hypothesis's first examples are its simplest, whatever the seed.
WARM_UP = 4
# An example's position decides which routes run it. This one reaches all but the slowest.
FRESH_POSITION = 1


@dataclass(frozen=True)
class Drawn:
    samples: list[Node]
    settings: dict[str, Any]
    variety: str


def draw(strategy: Examples, count: int, seed: int) -> list[Drawn]:
    drawn = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(strategy)
    def record(example: Any) -> None:
        drawn.append(Drawn([encode(sample) for sample in example.samples], example.settings, example.variety))

    # Hypothesis keeps caches in the working directory, which is the user's.
    home: Any = configuration.storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory() as scratch:
        configuration.set_hypothesis_home_dir(scratch)
        try:
            record()
        finally:
            configuration.set_hypothesis_home_dir(getattr(home, "path", home))
    return drawn


def fresh_examples(families: Sequence[str], seed: int, count: int) -> list[Example]:
    """`count` in all, spread evenly. The seed chooses the families that get one more than the others."""
    examples = []
    for number, family in enumerate(random.Random(seed).sample(families, min(count, len(families)))):
        each = len(range(number, count, len(families)))
        drawn = draw(FAMILIES[family].examples(), WARM_UP + each, random.Random(f"{seed} {family}").getrandbits(64))
        examples += [in_every_order(family, one.samples, one.settings, FRESH_POSITION) for one in drawn[-each:]]
    return examples
