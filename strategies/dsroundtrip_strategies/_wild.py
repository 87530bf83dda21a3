"""Any value that Hypothesis can make, in any tree: what no family foresees."""

from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from dsroundtrip_strategies._leaves import FIELD_NAMES, Examples, column, in_field
from dsroundtrip_strategies._structures import trees


def wild() -> Examples:
    numbers = hnp.boolean_dtypes() | hnp.integer_dtypes() | hnp.unsigned_integer_dtypes() | hnp.floating_dtypes()
    texts = hnp.unicode_string_dtypes(max_len=8) | hnp.byte_string_dtypes(max_len=8)
    shapes = hnp.array_shapes(min_dims=0, min_side=0, max_side=3)
    kinds = [
        *(st.integers(), st.floats(), st.text(max_size=12), st.binary(max_size=12), st.complex_numbers()),
        *(st.datetimes(), st.dates(), st.times(), st.timedeltas(), st.decimals(allow_nan=False, places=3), st.uuids()),
        *(hnp.arrays(dtypes, shapes) for dtypes in (numbers, texts)),
    ]
    keys = FIELD_NAMES | st.text(max_size=4)
    return st.one_of([in_field(column(values)) for kind in kinds for values in (kind, trees(kind, keys))])
