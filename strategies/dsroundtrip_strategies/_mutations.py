"""Changes to any list of samples, many of them with a library's own magic values."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hypothesis import strategies as st

from dsroundtrip_strategies._walking import everywhere, weight

Rows = list[Any]

_USUAL_SIZES = (8, 16, 32, 64, 100, 128, 256, 512, 1000, 1024)
_MOST_ROWS = 5000
# Only what is this small is multiplied.
_FEW_ROWS = 4
_LIGHT_ROWS = 300
_LIGHT_LIST = 60
_PERIOD = 61
_WRAPPERS: list[Callable[[Any], Any]] = [
    lambda value: [value],
    lambda value: [value, None],
    lambda value: (value, 1),
    lambda value: {"a": value},
    lambda value: [{"a": value}],
]


@dataclass(frozen=True)
class _Magic:
    texts: Sequence[str]
    blobs: Sequence[bytes]
    numbers: Sequence[float]

    def sizes(self) -> st.SearchStrategy[int]:
        """At or beside what could be a batch size or a length limit."""
        own = [number for number in self.numbers if isinstance(number, int) and 4 <= number <= _MOST_ROWS]
        limits = st.sampled_from(own or _USUAL_SIZES) | st.sampled_from(_USUAL_SIZES)
        return st.tuples(limits, st.integers(-1, 1)).map(sum)


def mutated(
    rows: Sequence[Any], *, texts: Sequence[str] = (), blobs: Sequence[bytes] = (), numbers: Sequence[float] = ()
) -> st.SearchStrategy[list[Any]]:
    """`rows` after one or two changes: other values or keys, longer values, more rows, more nesting, or None.

    `texts`, `blobs` and `numbers` are magic values: those that the code under test treats specially. They go in as
    values and keys, and the numbers also serve as lengths and row counts.
    """
    return _mutated(list(rows), _Magic(texts, blobs, numbers))


@st.composite
def _mutated(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    steps = [_magic_values, _magic_values, _magic_keys, _late, _stretched, _wrapped, _with_none]
    for number in draw(st.lists(st.sampled_from(range(len(steps))), min_size=1, max_size=2, unique=True)):
        rows = draw(steps[number](rows, magic))
    return [everywhere(row, lambda value: value) for row in rows]  # So that no two rows share a container.


@functools.cache
def _picks(tenths: int) -> st.SearchStrategy[Iterator[bool]]:
    """Says which values change. It repeats, since a draw for each of 1,000 rows is more than Hypothesis allows."""
    noise = st.binary(min_size=_PERIOD, max_size=_PERIOD)
    return noise.map(lambda drawn: itertools.cycle([byte < 25.6 * tenths for byte in drawn]))


@st.composite
def _magic_values(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    text = draw(st.sampled_from(magic.texts or [""]))
    pieces: dict[type, Any] = {str: text, bytes: draw(st.sampled_from(magic.blobs or [text.encode(errors="replace")]))}
    number = draw(st.sampled_from(magic.numbers or [0]))
    form = draw(st.sampled_from(["whole", "before", "after"]))
    picks = draw(_picks(10 if draw(st.booleans()) else 5))

    def change(value: Any) -> Any:
        if type(value) in pieces and next(picks):
            piece = pieces[type(value)]
            return {"whole": piece, "before": piece + value, "after": value + piece}[form]
        return number if type(value) is type(number) and next(picks) else value

    return [everywhere(row, change) for row in rows]


@st.composite
def _magic_keys(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    """A key has one new name in all rows, so that they stay as alike as they were."""
    if not magic.texts:
        return rows
    unused, picks = draw(st.lists(st.sampled_from(magic.texts), min_size=1, max_size=12, unique=True)), draw(_picks(7))
    names: dict[Any, Any] = {}

    def renamed(key: Any) -> Any:
        if key not in names:
            names[key] = unused.pop() if unused and type(key) is str and next(picks) else key
        return names[key]

    def change(value: Any) -> Any:
        return {renamed(key): item for key, item in value.items()} if type(value) is dict else value

    return [everywhere(row, change) for row in rows]


@st.composite
def _late(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    """Many copies of the first row, so that the others come after a library has made up its mind."""
    if len(rows) > _FEW_ROWS or weight(rows) >= _LIGHT_ROWS or not draw(st.sampled_from([True, False, False])):
        return rows
    return rows[:1] * draw(magic.sizes()) + rows[1:]


@st.composite
def _stretched(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    length, lists, texts = draw(magic.sizes()), draw(_picks(5)), draw(_picks(3))

    def change(value: Any) -> Any:
        is_list = type(value) is list and weight(value) < _LIGHT_LIST
        if (is_list and next(lists)) or (type(value) is str and next(texts)):
            return (value[:length] * length)[:length]
        return value

    return [everywhere(row, change) for row in rows] if len(rows) <= _FEW_ROWS else rows


@st.composite
def _wrapped(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    return _in_fields(rows, draw(st.sampled_from(_WRAPPERS)))


@st.composite
def _with_none(draw: st.DrawFn, rows: Rows, magic: _Magic) -> Rows:
    picks = draw(_picks(2))
    return _in_fields(rows, lambda field: everywhere(field, lambda value: None if next(picks) else value))


def _in_fields(rows: Rows, change: Callable[[Any], Any]) -> Rows:
    return [{key: change(item) for key, item in row.items()} if type(row) is dict else row for row in rows]
