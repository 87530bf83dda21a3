"""Families whose samples differ in structure: uniform controls, ragged, nested, None-laden and mixed."""

import collections
import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from hypothesis import strategies as st

from dsroundtrip_strategies import _arrays
from dsroundtrip_strategies._example import DrawnExample
from dsroundtrip_strategies._leaves import (
    BYTES,
    CONTAINERS,
    FIELD_NAMES,
    FLOATS,
    INTS,
    JSON_KIND,
    NUMPY_SCALARS,
    PLAIN,
    PLAIN_KIND,
    TIMES,
    WORDS,
    Examples,
    Values,
    among_fields,
    column,
    in_field,
    varieties,
)

_KINDS = PLAIN | TIMES | NUMPY_SCALARS | CONTAINERS
_ODD_KEYS = [
    *("", " ", " a", "a b", "a.b", "a/b", "a[0]", "a,b", "A", "1", "é", "e\u0301", "日本", "a\nb", "a\x00b"),
    *("'\"", "_a", "__key__", "$ref", "index", "bytes", "path", "k" * 300),
]
_OTHER_KEYS = st.one_of(
    st.integers(-1, 3), st.booleans(), st.none(), FLOATS, BYTES, st.tuples(INTS, INTS), TIMES["date"]
)


def _record(kinds: st.SearchStrategy[Values]) -> Examples:
    fields = st.dictionaries(FIELD_NAMES, kinds, min_size=1, max_size=4)
    return fields.flatmap(lambda chosen: column(_in_order(chosen))).map(DrawnExample)


def _in_order(fields: dict[Any, Values]) -> Values:
    # fixed_dictionaries does not promise a key order.
    return st.tuples(*fields.values()).map(lambda values: dict(zip(fields, values, strict=True)))


def _fixed_container(leaf: Values) -> st.SearchStrategy[Values]:
    return st.sampled_from(
        [st.lists(leaf, min_size=2, max_size=2), st.tuples(leaf, WORDS), _in_order({"a": leaf, "b": INTS})]
    )


def uniform_scalars() -> Examples:
    return _record(PLAIN_KIND)


def uniform_containers() -> Examples:
    return _record(PLAIN_KIND.flatmap(_fixed_container))


@st.composite
def uniform_many(draw: st.DrawFn) -> DrawnExample:
    """Distinct rows, in counts that fall on, and to both sides of, the usual shard and batch sizes."""
    count = draw(st.sampled_from([13, 23, 257, 1000, 1024, 1025]))
    step = draw(st.sampled_from([7, 11, -1]))
    return DrawnExample([{"id": row * step % count, "text": f"r{row}"} for row in range(count)], variety=str(count))


def row_counts() -> Examples:
    row = _in_order({"id": INTS, "text": WORDS})
    return st.one_of(
        row.map(lambda one: DrawnExample([one], variety="one")),
        st.just(DrawnExample([], variety="none")),
        st.tuples(row, row).map(
            lambda two: DrawnExample([two[0], dict(two[0]), two[1], dict(two[0])], variety="repeated")
        ),
        row.map(lambda one: DrawnExample([one, {}], variety="an empty row")),
    )


def bare_rows() -> Examples:
    """Samples that are not dicts."""
    kinds = [INTS, WORDS, st.tuples(INTS, WORDS), st.lists(INTS, max_size=3), st.none() | CONTAINERS["dict"]]
    return st.sampled_from(kinds).flatmap(column).map(DrawnExample)


def record_shapes() -> Examples:
    """Sixteen shapes that the fields of a clinical record take."""

    def ragged(leaf: Values) -> Values:
        return st.lists(leaf, max_size=3)

    shapes = {
        "str": WORDS,
        "int": INTS,
        "float": FLOATS,
        "None": st.none(),
        "empty list": st.builds(list),
        "str list": ragged(WORDS),
        "int list": ragged(INTS),
        "float list": ragged(FLOATS),
        "nested list": ragged(ragged(WORDS)),
        "tuple": st.tuples(ragged(WORDS), ragged(FLOATS)),
        "fixed keys": _in_order({"code": WORDS, "value": FLOATS}),
        "varying keys": st.dictionaries(FIELD_NAMES, INTS, max_size=3),
        "list with None": ragged(st.none() | FLOATS),
        "100 KB str": WORDS.map(lambda word: word * (100_000 // len(word) + 1)),
        "bytes": BYTES,
        "array": _arrays.ragged_array("float32"),
    }
    return varieties({name: column(values) for name, values in shapes.items()})


def _ragged(items: st.SearchStrategy[Values], container: Callable[[list[Any]], Any] = list) -> Examples:
    columns = items.flatmap(lambda item: column(st.lists(item, max_size=4)))
    uneven = columns.filter(lambda values: len(set(map(len, values))) > 1)
    return among_fields(uneven.map(lambda values: [container(value) for value in values]))


def ragged_lists() -> Examples:
    return _ragged(PLAIN_KIND)


def ragged_tuples() -> Examples:
    return _ragged(JSON_KIND, tuple)


def ragged_nested() -> Examples:
    rows = JSON_KIND.map(lambda leaf: st.lists(leaf, max_size=3))
    return _ragged(rows | rows.map(lambda inner: st.lists(inner, max_size=2)))


def ragged_dicts() -> Examples:
    return _ragged(JSON_KIND.map(lambda leaf: _in_order({"code": WORDS, "value": leaf})))


def ragged_arrays() -> Examples:
    return _ragged(st.sampled_from(["float32", "int64", "uint8"]).map(_arrays.ragged_array))


@st.composite
def ragged_long(draw: st.DrawFn) -> DrawnExample:
    makers: list[Callable[[int], Any]] = [int, lambda item: item + 0.1, "w{}".format]
    make = draw(st.sampled_from(makers))
    lengths = [draw(st.integers(0, 3)), draw(st.sampled_from([17, 130, 260, 520]))]
    return DrawnExample([{"x": [make(item) for item in range(length)]} for length in lengths])


@st.composite
def nested_deep(draw: st.DrawFn) -> DrawnExample:
    """One spine of containers, which may stop short in the second row."""
    wrappers: list[Callable[[Any], Any]] = [lambda inner: {"a": inner}, lambda inner: [inner], lambda inner: (inner,)]
    depth = draw(st.sampled_from([2, 3, 5, 9, 17, 34]))
    pattern = draw(st.lists(st.sampled_from(wrappers), min_size=1, max_size=3))
    leaf = draw(JSON_KIND)
    rows = []
    for levels in (depth, depth - draw(st.integers(0, 1))):
        value = draw(leaf)
        for level in reversed(range(levels)):
            value = pattern[level % len(pattern)](value)
        rows.append({"x": value})
    return DrawnExample(rows)


def trees(leaves: Values, keys: Values = FIELD_NAMES) -> Values:
    def branch(inner: Values) -> Values:
        items = st.lists(inner, max_size=3)
        return items | items.map(tuple) | st.dictionaries(keys, inner, max_size=3)

    return st.recursive(leaves, branch, max_leaves=6)


def nested_trees() -> Examples:
    return in_field(JSON_KIND.flatmap(lambda leaf: column(trees(leaf), most=2)))


def other_containers() -> Examples:
    pairs = st.lists(st.tuples(FIELD_NAMES, INTS), min_size=1, max_size=3)
    kinds = {
        "set": st.sets(st.integers(0, 7), max_size=3),
        "frozenset": st.frozensets(st.integers(0, 7), max_size=3),
        "OrderedDict": pairs.map(collections.OrderedDict),
        "bytearray": BYTES.map(bytearray),
        "empty": st.sampled_from([list, tuple, dict]).map(lambda container: {"a": container()}),
        "pairs": pairs.map(lambda items: [list(item) for item in items]),
        "repeats": INTS.map(lambda item: [item, item, 0, item]),
    }
    return varieties({name: column(values, most=2) for name, values in kinds.items()})


@st.composite
def _placed(draw: st.DrawFn, dicts: st.SearchStrategy[list[dict[Any, Any]]]) -> DrawnExample:
    """The dicts as whole rows, in a field, or in a list in a field."""
    place = draw(st.sampled_from(["row", "field", "list"]))
    rows = [row if place == "row" else {"x": row if place == "field" else [row]} for row in draw(dicts)]
    return DrawnExample(rows, variety=place)


def keys_missing() -> Examples:
    rows = JSON_KIND.flatmap(lambda leaf: column(st.dictionaries(FIELD_NAMES, leaf, min_size=1, max_size=3)))
    return _placed(rows.filter(lambda dicts: len({frozenset(row) for row in dicts}) > 1))


@st.composite
def _reordered(draw: st.DrawFn) -> list[dict[str, Any]]:
    fields = draw(st.dictionaries(FIELD_NAMES, JSON_KIND, min_size=2, max_size=3))
    other = draw(st.permutations(list(fields)).filter(lambda keys: keys != list(fields)))
    return [{key: draw(fields[key]) for key in keys} for keys in (fields, other)]


def keys_reordered() -> Examples:
    return _placed(_reordered())


def _keyed(keys: st.SearchStrategy[list[Any]]) -> Examples:
    return _placed(keys.flatmap(lambda chosen: column(_in_order(dict.fromkeys(chosen, INTS)), most=2)))


def keys_odd() -> Examples:
    # Two keys that a library may fold into one.
    twins = {"case": ["a", "A"], "normal form": ["é", "e\u0301"], "space": ["a", "a "], "digits": ["0", "1"]}
    wide = {f"{count} keys": [f"k{index}" for index in range(count)] for count in (33, 260)}
    wide["every odd key"] = _ODD_KEYS
    named = [_keyed(st.just(keys)).map(partial(replace, variety=name)) for name, keys in (twins | wide).items()]
    return st.one_of(_keyed(st.lists(st.sampled_from(_ODD_KEYS), min_size=1, max_size=5, unique=True)), *named)


def keys_not_strings() -> Examples:
    return _keyed(st.lists(_OTHER_KEYS, min_size=1, max_size=2, unique=True))


def _with_none(values: Values) -> st.SearchStrategy[list[Any]]:
    return st.lists(values, min_size=1, max_size=2).flatmap(lambda present: st.permutations([*present, None]))


def none_fields() -> Examples:
    some = st.sampled_from([*_KINDS.values(), _arrays.ragged_array("float32")]).flatmap(_with_none)
    return among_fields(some | st.just([None, None]))


def none_nested() -> Examples:
    """None in a list, a tuple or a dict: first, last or throughout, at any depth."""

    def holders(leaf: Values) -> st.SearchStrategy[Values]:
        maybe = st.none() | leaf
        pair = st.lists(maybe, min_size=2, max_size=2)
        record = _in_order({"a": maybe, "b": leaf})
        inner = st.sampled_from([pair, pair.map(tuple), st.lists(maybe, max_size=3), record])
        return st.one_of(
            inner,
            inner.map(lambda held: st.lists(st.none() | held, min_size=1, max_size=2)),
            inner.map(lambda held: _in_order({"a": st.none() | held})),
        )

    columns = PLAIN_KIND.flatmap(holders).flatmap(lambda values: column(values, most=2))
    return in_field(columns.filter(lambda values: "None" in repr(values)))


def mixed_pairs(names: list[str] | None = None) -> Examples:
    def pair(kinds: tuple[str, str]) -> Examples:
        return in_field(st.tuples(*(_KINDS[kind] for kind in kinds)).map(list), " and ".join(kinds))

    return st.sampled_from(list(itertools.combinations(names or _KINDS, 2))).flatmap(pair)


def mixed_in_lists() -> Examples:
    def within(example: DrawnExample) -> DrawnExample:
        values = [row["x"] for row in example.samples]
        return DrawnExample([{"x": values}, {"x": values[::-1]}], variety=example.variety)

    return mixed_pairs(list(PLAIN)).map(within)


def mixed_equal() -> Examples:
    """Values that are equal in Python, or print alike, and so collide in a cache or a dictionary encoding."""
    twins: Values = st.sampled_from([[1, True], [0, False], [1, 1.0], [0.0, -0.0], [1, "1"], ["a", b"a"], [[1], (1,)]])
    return varieties({"rows": twins, "list": twins.map(lambda values: [values, values])})


@st.composite
def late_outlier(draw: st.DrawFn) -> DrawnExample:
    """More uniform samples than a default writer batch holds, then one that differs."""
    kinds = {**PLAIN, "None": st.none(), "list": CONTAINERS["list"], "empty list": st.builds(list)}
    usual, odd = draw(
        st.sampled_from(
            [
                *(("bool", "int"), ("int", "float"), ("int", "None"), ("None", "str"), ("int", "str")),
                *(("empty list", "list"), ("float", "extra key")),
            ]
        )
    )
    value = draw(kinds[usual])
    last = {"x": value, "y": 1} if odd == "extra key" else {"x": draw(kinds[odd].filter(lambda it: it != value))}
    return DrawnExample([*({"x": value} for _ in range(1030)), last], variety=f"{usual} then {odd}")
