"""Hypothesis strategies for lists of samples that disagree with each other.

    @given(samples("ragged-lists", "none-fields"))
    def test_my_store(rows):
        for ordered in orders(rows).values():
            ...

Only the names exported here are public.
"""

# Hypothesis takes a quarter of a second to import, and a run on a user's rows needs only their orders.
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsroundtrip_strategies._api import combined, families, samples, typed_samples, wild_samples
    from dsroundtrip_strategies._histories import histories
    from dsroundtrip_strategies._like import samples_like
    from dsroundtrip_strategies._mutations import mutated
    from dsroundtrip_strategies._orders import orders

__all__ = [
    "combined",
    "families",
    "histories",
    "mutated",
    "orders",
    "samples",
    "samples_like",
    "typed_samples",
    "wild_samples",
]

_HOMES = {"histories": "_histories", "samples_like": "_like", "mutated": "_mutations", "orders": "_orders"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, '_api')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
