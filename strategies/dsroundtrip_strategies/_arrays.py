"""Families of numpy arrays and torch tensors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from dsroundtrip_strategies._example import DrawnExample, TensorSpec
from dsroundtrip_strategies._leaves import INTS, WORDS, Examples, Values, column, in_field, varieties

Array = np.ndarray[Any, Any]
Shape = tuple[int, ...]
Maker = Callable[[str, Shape], Values]

NUMBERS = [
    *("float32", "int64", "float64", "float16", "uint8", "bool", "int8", "int16", "int32", "uint16", "uint32"),
    *("uint64", "complex64", "complex128"),
]
NUMPY_ONLY = ["datetime64[ns]", "datetime64[D]", "timedelta64[ms]", "U3", "S3"]
WIDE_UNSIGNED = ["uint16", "uint32", "uint64"]
TORCH_DTYPES = [*(name for name in NUMBERS if name not in WIDE_UNSIGNED), "bfloat16"]
COMMON = st.sampled_from(["float32", "int64", "uint8", "float64"])
SHAPES = hnp.array_shapes(min_dims=1, max_dims=3, max_side=3)


def _elements(dtype: np.dtype[Any]) -> Values:
    """Values that need the dtype's whole range and precision, so that a narrowing shows."""
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return st.integers(1, 100) | st.sampled_from([limits.max, limits.max - 2, limits.min])
    if dtype.kind == "f":
        return st.integers(-99, 99).map(lambda count: count / 7 + 0.01)
    if dtype.kind == "c":
        return st.builds(complex, *[_elements(np.dtype("float64"))] * 2)
    if dtype.kind in "Mm":
        return st.integers(1, 20_000) if "[D]" in dtype.str else st.integers(1, 10**12)
    if dtype.kind in "US":
        return WORDS.map(lambda word: word[:3])
    return st.booleans()


def array(dtype: str, shape: Shape) -> Values:
    count = math.prod(shape)
    values = st.lists(_elements(np.dtype(dtype)), min_size=count, max_size=count)
    return values.map(lambda flat: np.array(flat, dtype=dtype).reshape(shape))


def tensor(dtype: str, shape: Shape) -> Values:
    if dtype == "bfloat16":  # Keep the bits that bfloat16 has, so that the description is exact.
        return array("float32", shape).map(lambda full: TensorSpec(dtype, _upper_half(full)))
    return array(dtype, shape).map(lambda values: TensorSpec(dtype, values))


def _upper_half(full: Array) -> Array:
    return np.asarray(full.view("uint32") & np.uint32(0xFFFF0000)).view("float32")


def ragged_array(dtype: str) -> Values:
    return st.integers(1, 3).flatmap(lambda length: array(dtype, (length,)))


def _each(make: Maker, layouts: st.SearchStrategy[list[tuple[str, Shape]]]) -> Examples:
    return in_field(layouts.flatmap(lambda rows: st.tuples(*(make(*row) for row in rows))).map(list))


def dtypes(make: Maker, names: list[str]) -> Examples:
    layout = st.tuples(st.sampled_from(names), st.sampled_from([(2,), (2, 2)]))
    return _each(make, layout.map(lambda one: [one, one]))


def varying_dtype(make: Maker) -> Examples:
    pairs = st.lists(st.sampled_from(NUMBERS[:6]), min_size=2, max_size=2, unique=True)
    shapes = st.sampled_from([(2,), (2, 2)])
    return _each(make, st.builds(lambda names, shape: [(name, shape) for name in names], pairs, shapes))


def varying_shape(make: Maker) -> Examples:
    """Shape or rank varies, down to 0-d and empty."""
    shapes = st.lists(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3), min_size=2, max_size=2)
    return _each(make, st.builds(lambda name, chosen: [(name, shape) for shape in chosen], COMMON, shapes))


def _strided(values: Array) -> Array:
    return np.repeat(values, 2, axis=-1)[..., ::2]


def _laid_out(make: Maker, layouts: dict[str, Callable[[Any], Any]]) -> Examples:
    values = st.tuples(COMMON, st.sampled_from([(3,), (2, 3), (2, 3, 2)])).map(lambda layout: make(*layout))
    return varieties(
        {
            name: values.flatmap(lambda one, lay=lay: column(one.map(lay), most=2))  # type: ignore[misc]
            for name, lay in layouts.items()
        }
    )


def array_layouts() -> Examples:
    return _laid_out(
        array,
        {
            "Fortran": np.asfortranarray,
            "strided": _strided,
            "reversed": lambda values: values[::-1],
            "byte-swapped": lambda values: values.astype(values.dtype.newbyteorder()),
        },
    )


def tensor_layouts() -> Examples:
    return _laid_out(
        tensor,
        {
            "transposed": lambda spec: TensorSpec(spec.dtype, np.asfortranarray(spec.array)),
            "strided": lambda spec: TensorSpec(spec.dtype, _strided(spec.array)),
        },
    )


def array_edges() -> Examples:
    def special(dtype: str) -> Values:
        limits = np.finfo(dtype)
        values = [math.nan, math.inf, -math.inf, -0.0, limits.max, limits.smallest_subnormal]
        return st.permutations(values).map(lambda flat: np.array(flat, dtype=dtype))

    kinds = {
        **{f"special {dtype}": special(dtype) for dtype in ("float16", "float32", "float64")},
        "past 1 MiB": array("float64", (3,)).map(lambda values: np.tile(values, 44_000)),
        "large image": array("uint8", (3,)).map(lambda values: np.tile(values, (150, 160, 1))),
        **{f"image, {channels} channels": array("uint8", (2, 2, channels)) for channels in (1, 3, 4)},
        "zeros": st.just((2, 2)).map(np.zeros),
        "whole floats": array("uint8", (2,)).map(lambda values: values.astype("float64")),
        "NaT": INTS.map(lambda seconds: np.array([seconds, "NaT"], dtype="datetime64[s]")),
        "objects": st.tuples(INTS, WORDS).map(lambda pair: np.array([*pair, None], dtype=object)),
        "text with room": WORDS.flatmap(lambda word: st.sampled_from([np.array([word], f"{kind}12") for kind in "US"])),
        "structured": INTS.map(lambda count: np.array([(count, 0.5)], dtype=[("n", "<i4"), ("v", "<f8")])),
    }
    return varieties({name: column(values, most=2) for name, values in kinds.items()})


def numpy_scalars() -> Examples:
    return st.sampled_from([*NUMBERS, *NUMPY_ONLY]).flatmap(
        lambda dtype: in_field(column(array(dtype, ()).map(lambda value: value[()]), most=2), dtype)
    )


@st.composite
def array_columns(draw: st.DrawFn, varying: bool) -> DrawnExample:
    """Arrays of one dtype and rank, with None rows, bare or inside a list or dict: what a tensor column holds."""
    dtype, shape = draw(st.sampled_from(NUMBERS[:-2])), draw(SHAPES)
    grown = (shape[0] + 1, *shape[1:]) if varying else shape
    values = [draw(array(dtype, shape)), draw(array(dtype, grown))]
    if draw(st.booleans()):
        values.insert(draw(st.integers(0, 2)), None)
    place = draw(st.sampled_from(["field", "list", "dict"]))
    rows = [{"x": {"field": value, "list": [value], "dict": {"a": value}}[place]} for value in values]
    return DrawnExample(rows, variety=place)
