"""Shrinks a history to the fewest steps, rows and settings."""

import math
import time
from collections.abc import Callable, Iterator, Sequence

from dsroundtrip.core.model import Case
from dsroundtrip.corpus.histories import NEUTRAL, with_history
from dsroundtrip.worker.histories.steps import Step

# The least value of each number in a step.
_LEAST = {"rows": 1, "chunk_size": 1, "batch_size": 1, "batches": 1, "world_size": 1, "workers": 0, "count": 1}


def shrink_history(case: Case, fails: Callable[[Case], bool], most_tries: int, seconds: float) -> Case:
    deadline, tried = time.monotonic() + seconds, {repr(case.history)}
    history, start = list(case.history), 0
    while True:
        # Going on from the last success, and round, spares trying again first what has just been of no use.
        candidates = list(enumerate(_smaller(history)))
        for number, candidate in candidates[start:] + candidates[:start]:
            if len(tried) > most_tries or time.monotonic() > deadline:
                return with_history(case, history)
            if repr(candidate) not in tried:
                tried.add(repr(candidate))
                if fails(with_history(case, candidate)):
                    history, start = candidate, number
                    break
        else:
            return with_history(case, history)


def _smaller(history: list[Step]) -> Iterator[list[Step]]:
    # First what makes each later try quicker. Many faults need the numbers to keep their proportions.
    for quicker in ({"workers": 0}, {"world_size": 1}):
        yield [step | quicker if step["do"] == "load" else step for step in history]
    for names in (("rows", "chunk_size", "batch_size"), ("rows", "chunk_size", "batches")):
        yield from ([_divided(step, names, divisor) for step in history] for divisor in (20, 2))
    for length in (2, 1):
        for start in range(len(history) - length, 0, -1):
            rest = history[:start] + history[start + length :]
            if "load" not in (step["do"] for step in history[start : start + length]):
                yield rest
    for number, step in enumerate(history):
        yield from ([*history[:number], one, *history[number + 1 :]] for one in _plainer(step))
    for less in (lambda value: 1, lambda value: value // 2, lambda value: value * 3 // 4, lambda value: value - 1):
        for number, step in enumerate(history):
            yield from ([*history[:number], one, *history[number + 1 :]] for one in _lessened(step, less))
    if load := next((step for step in history if step["do"] == "load"), None):
        for unit in (
            history[0].get("chunk_size", 1),
            load["batch_size"] * max(load["workers"], 1) * load["world_size"],
        ):
            yield [{**history[0], "rows": max(history[0]["rows"] - unit, 1)}, *history[1:]]


def _plainer(step: Step) -> Iterator[Step]:
    if step.get("do") == "load":
        yield from ({**step, name: value} for name, value in NEUTRAL.items())
    yield from ({name: it for name, it in step.items() if name != gone} for gone in ("kill", "chunk_size"))
    for name in ("parts", "like", "numbers"):
        items = step.get(name, ())
        yield from ({**step, name: fewer} for fewer in (items[:1], items[1:], items[:-1]) if fewer)
    yield from _within_parts(step, _plainer)


def _divided(step: Step, names: Sequence[str], divisor: int) -> Step:
    parts = {"parts": [_divided(part, names, divisor) for part in step["parts"]]} if "parts" in step else {}
    return step | {name: math.ceil(step[name] / divisor) for name in names if name in step} | parts


def _lessened(step: Step, less: Callable[[int], int]) -> Iterator[Step]:
    for name, least in _LEAST.items():
        if name in step and least <= less(step[name]) < step[name]:
            yield {**step, name: less(step[name])}
    if "kill" in step:
        yield from ({**step, "kill": kill} for kill in _lessened(step["kill"], less))
    yield from _within_parts(step, lambda part: _lessened(part, less))


def _within_parts(step: Step, change: Callable[[Step], Iterator[Step]]) -> Iterator[Step]:
    parts = step.get("parts", ())
    for number, part in enumerate(parts[:3]):
        yield from ({**step, "parts": [*parts[:number], one, *parts[number + 1 :]]} for one in change(part))
