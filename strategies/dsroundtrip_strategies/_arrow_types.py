"""Declared Arrow types past the everyday ones. `docs/strategies.md` has the form of each."""

import datetime as dt
import decimal
import zoneinfo
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import BYTES, DATETIMES, FLOATS, INTS, TIMES, WORDS, Examples, Values, two_of
from dsroundtrip_strategies._special import record

_ZONE = "Europe/Berlin"


def _declared(**fields: tuple[Any, Values]) -> Examples:
    """Each field is a type and its values."""
    schema = {name: declared for name, (declared, _) in fields.items()}
    rows = two_of(record({name: values for name, (_, values) in fields.items()}))
    return rows.map(lambda samples: DrawnExample(samples, {"schema": schema}))


def _near_limits(dtype: str) -> tuple[str, Values]:
    limits = np.iinfo(dtype)
    return dtype, st.integers(0, 9).map(lambda step: limits.max - step) | st.just(limits.min)


def _decimals(digits: int, scale: int) -> Values:
    return st.integers(10 ** (digits - 1), 10**digits - 1).map(lambda whole: decimal.Decimal(f"{whole}e-{scale}"))


def other_types() -> list[Examples]:
    """Types that stores support together share an example."""
    seconds = DATETIMES.map(lambda moment: moment.replace(microsecond=0))
    precise = st.builds(lambda moment, micro: moment.replace(microsecond=micro), DATETIMES, st.integers(1, 999_999))
    zoned = precise.map(lambda moment: moment.replace(hour=12, tzinfo=zoneinfo.ZoneInfo(_ZONE)))
    entries = st.dictionaries(WORDS, INTS, min_size=1, max_size=2).map(lambda pairs: list(pairs.items()))
    return [
        _declared(
            **{dtype: _near_limits(dtype) for dtype in ("int16", "uint8", "uint16", "uint32")},
            price=(["decimal128", 20, 2], _decimals(20, 2)),
            nothing=("null", st.none()),
        ),
        _declared(
            seconds=(["timestamp", "s"], seconds),
            nanoseconds=(["timestamp", "ns"], precise),
            zoned=(["timestamp", "us", _ZONE], zoned),
            date32=("date32", TIMES["date"]),
            date64=("date64", TIMES["date"]),
            time32=(["time32", "s"], seconds.map(dt.datetime.time)),
            time64=(["time64", "us"], precise.map(dt.datetime.time)),
            duration=(["duration", "us"], TIMES["timedelta"]),
        ),
        _declared(x=("float16", FLOATS.map(np.float16))),
        _declared(x=(["decimal256", 45, 5], _decimals(45, 5))),
        _declared(
            large=("large_binary", BYTES),
            fixed=(["fixed_size_binary", 4], st.binary(min_size=3, max_size=3).map(lambda start: start + b"\0")),
        ),
        # A view holds up to 12 bytes in place, and points to longer values.
        _declared(text=("string_view", WORDS.map(lambda word: word * 13) | WORDS), data=("binary_view", BYTES)),
        _declared(x=(["list_view", "int64"], st.lists(INTS, min_size=1, max_size=2))),
        _declared(x=(["map", "string", "int64"], entries)),
    ]


def dictionaries() -> list[Examples]:
    def encoded(declared: Any, values: Values, arrange: Any) -> Examples:
        pairs = st.lists(values, min_size=2, max_size=2, unique=True).map(lambda two: sorted(two, reverse=True))
        return pairs.map(lambda two: DrawnExample([{"x": it} for it in arrange(*two)], {"schema": {"x": declared}}))

    labels = ["dictionary", "int8", "string"]
    return [
        encoded(labels, WORDS, lambda one, other: [one, None, other, one]),
        encoded(["list", labels], WORDS, lambda one, other: [[one, other], [other]]),
        encoded(["dictionary", "int32", "int64"], INTS, lambda one, other: [one, other, one]),
    ]
