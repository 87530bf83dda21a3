"""The cases that built-in adapters take on their slow routes, since each shows a behaviour that no other case does.

`tools/choose_cases.py` finds them, by running every case on every route.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dsroundtrip.core.files import DATA

CHOSEN_FILE = DATA / "chosen.jsonl"


class Choice(NamedTuple):
    adapter: str
    family: str
    example: str
    # For a history, the adapter's variant.
    order: str
    route: str
    edition: int


def load() -> list[Choice]:
    return [Choice(*json.loads(line)) for line in CHOSEN_FILE.read_text(encoding="utf-8").splitlines()]


def dumps(choices: Sequence[Choice]) -> str:
    return "".join(f"{json.dumps(choice)}\n" for choice in sorted(set(choices)))


@functools.cache
def _by_case() -> dict[tuple[str, ...], dict[str, int]]:
    found: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
    for choice in load():
        found[choice[:4]][choice.route] = choice.edition
    return dict(found)


def routes_for(adapter: str, family: str, example: str, order: str) -> Mapping[str, int]:
    """Each with the edition that chose it."""
    return _by_case().get((adapter, family, example, order), {})
