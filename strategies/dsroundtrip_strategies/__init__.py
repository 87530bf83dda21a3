"""Hypothesis strategies for lists of samples that disagree with each other.

    @given(samples("ragged-lists", "none-fields"))
    def test_my_store(rows):
        for ordered in orders(rows).values():
            ...

Only the names exported here are public.
"""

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
