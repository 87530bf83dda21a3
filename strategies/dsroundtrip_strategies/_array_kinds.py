"""Arrays that are more than an ndarray, and arrays where other rows have tensors."""

from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies._arrays import Shape, array, tensor
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import FLOATS, INTS, Examples, Values, in_field, two_of


@st.composite
def masked(draw: st.DrawFn, dtype: str, shape: Shape) -> Any:
    """Some elements are masked, and never all."""
    values = draw(array(dtype, shape))
    mask = np.zeros(values.size, bool)
    mask[list(draw(st.sets(st.integers(0, values.size - 1), min_size=1, max_size=values.size - 1)))] = True
    return np.ma.masked_array(values, mask.reshape(shape))


def _rows(*values: Values) -> Examples:
    def differ(two: tuple[Any, ...]) -> bool:
        return len({getattr(one, "array", one).tobytes() for one in two}) > 1

    return in_field(st.tuples(*values).filter(differ).map(list))


def subclasses() -> list[Examples]:
    records = st.lists(st.tuples(INTS, FLOATS), min_size=1, max_size=2)
    kinds = [
        masked("int64", (3,)),
        array("float64", (2, 2)).map(lambda values: values.view(np.matrix)),
        masked("float32", (2, 2)),
        records.map(lambda rows: np.array(rows, [("n", "<i4"), ("v", "<f8")]).view(np.recarray)),
    ]
    after_a_plain_one = _rows(array("float64", (3,)), masked("float64", (3,)))
    return [*(in_field(two_of(values)) for values in kinds), after_a_plain_one]


def arrays_and_tensors() -> list[Examples]:
    vector, grid = ("float32", (2,)), ("int64", (2, 2))
    both = st.tuples(array(*vector), tensor(*vector)).map(list)
    return [
        _rows(array(*vector), tensor(*vector)),
        _rows(tensor(*grid), array(*grid)),
        _rows(array("int64", (2,)), tensor(*vector)),
        in_field(two_of(both)),
    ]


def bare_tensors() -> list[Examples]:
    return [two_of(tensor("float32", shape)).map(DrawnExample) for shape in ((3, 2, 2), (3,))]
