"""Values that a store has no exact place for. It may refuse them, but must not change them in silence."""

import datetime as dt
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies import _arrays
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import DATETIMES, FLOATS, INTS, WORDS, Examples, Values, in_field, two_of

_ZONES = st.integers(1, 11).map(lambda hours: dt.timezone(dt.timedelta(hours=hours)))
_COMPLEX = st.builds(complex, FLOATS, FLOATS)


def _after(usual: Values, misfit: Values) -> st.SearchStrategy[list[Any]]:
    return st.tuples(usual, misfit).map(list)


def against_the_declared_type() -> list[Examples]:
    """A row that fits, and then one that does not."""

    def declared(settings: dict[str, Any], usual: Values, misfit: Values) -> Examples:
        return _after(usual, misfit).map(lambda values: DrawnExample([{"x": value} for value in values], settings))

    def as_type(arrow_type: Any, usual: Values, misfit: Values) -> Examples:
        return declared({"schema": {"x": arrow_type}}, usual, misfit)

    def counting(shape: tuple[int, int]) -> Values:
        return INTS.map(lambda start: np.arange(start, start + 6, dtype="int64").reshape(shape))

    return [
        as_type("int64", INTS, FLOATS),
        as_type("int8", st.integers(1, 99), st.integers(128, 999)),
        as_type(["list", "string"], st.lists(WORDS, min_size=1, max_size=2), WORDS.map(lambda word: word + "s")),
        declared({"arrays": {"x": ["int64", [3, 2]]}}, counting((3, 2)), counting((2, 3))),
    ]


def rare_values() -> list[Examples]:
    """What most column formats have no type for, and keys that are no valid column name."""
    zoned = st.builds(lambda moment, zone: moment.replace(tzinfo=zone), DATETIMES, _ZONES)
    columns = [
        two_of(_COMPLEX),
        two_of(_COMPLEX.map(np.complex128)),
        two_of(_arrays.array("complex128", (1, 2)).map(lambda array: [array])),
        two_of(zoned.map(dt.datetime.timetz)),
        two_of(DATETIMES.map(lambda moment: [moment.replace(tzinfo=dt.timezone(dt.timedelta(hours=9)))])),
        _after(FLOATS.map(np.float16), INTS),
        two_of(INTS.map(lambda number: {"a\0b": number})),
    ]
    not_utf8 = two_of(INTS.map(lambda number: {b"\xf8": number})).map(DrawnExample)
    return [*map(in_field, columns), not_utf8]
