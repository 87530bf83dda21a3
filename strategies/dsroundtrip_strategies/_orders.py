"""The orders that decide which sample a library infers its types from."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

from dsroundtrip_strategies._example import TensorSpec

Sample = TypeVar("Sample")
Measure = TypeVar("Measure")

MOST_ROTATIONS = 12


def orders(samples: Sequence[Sample]) -> dict[str, list[Sample]]:
    """Each first-sample order of `samples`, by name and without duplicates.

    These are: as given, each sample first once, and shortest, longest and empty first. In a list of more than 12
    samples, one sample of each layout goes first.
    """
    return {name: [samples[index] for index in order] for name, order in index_orders(samples).items()}


def index_orders(samples: Sequence[Any]) -> dict[str, tuple[int, ...]]:
    given = tuple(range(len(samples)))
    sizes, gaps = _of_each(size, samples), _of_each(_has_gap, samples)
    firsts: Sequence[int] = given
    if len(samples) > MOST_ROTATIONS:
        layouts = _of_each(_layout, samples)
        firsts = sorted({layouts[index]: index for index in reversed(given)}.values())
    candidates = {
        "as given": given,
        "shortest first": tuple(sorted(given, key=lambda index: sizes[index])),
        "longest first": tuple(sorted(given, key=lambda index: -sizes[index])),
        "empty first": tuple(sorted(given, key=lambda index: not gaps[index])),
        **{f"row {first} first": given[first:] + given[:first] for first in firsts},
    }
    names: dict[tuple[int, ...], str] = {}
    for name, order in candidates.items():
        names.setdefault(order, name)
    return {name: order for order, name in names.items()}


def _of_each(measure: Callable[[Any], Measure], samples: Sequence[Any]) -> list[Measure]:
    """A long list is mostly one sample, many times over."""
    measured = {key: measure(sample) for key, sample in {id(sample): sample for sample in samples}.items()}
    return [measured[id(sample)] for sample in samples]


def _children(value: Any) -> list[Any] | None:
    if type(value) in (int, float, str):
        return None
    if isinstance(value, Mapping):
        return list(value.values())
    return list(value) if isinstance(value, (list, tuple)) else None


def _shape(value: Any) -> tuple[int, ...]:
    return tuple(getattr(value.array if isinstance(value, TensorSpec) else value, "shape", ()))


def size(value: Any) -> int:
    children = _children(value)
    if children is not None:
        return sum(map(size, children))
    return int(value is not None) * math.prod(_shape(value))


def _has_gap(value: Any) -> bool:
    children = _children(value)
    return any(map(_has_gap, children)) if children else size(value) == 0


def _layout(value: Any) -> Hashable:
    keys = tuple(value) if isinstance(value, Mapping) else ()
    children = tuple(map(_layout, _children(value) or ()))
    return type(value).__name__, str(getattr(value, "dtype", "")), _shape(value), keys, children
