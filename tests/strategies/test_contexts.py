"""The pairs of edge value, position and neighbour that the frozen corpus holds, read from its values alone."""

import datetime as dt
import decimal
import itertools
import math
import re

import numpy as np
import pytest

from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.corpus.editable_values import thaw
from dsroundtrip_strategies._example import TensorSpec

LOOKALIKE = re.compile(r"-?\d+|null|NaN|true|\d{4}-\d\d-\d\d|\[\d+\]")
KINDS = {
    "large int": lambda it: type(it) is int and abs(it) > 2**53,
    "not finite": lambda it: type(it) is float and not math.isfinite(it),
    # An ordinary float has a few decimals, give or take the noise of arithmetic.
    "exacting float": lambda it: (
        type(it) is float
        and math.isfinite(it)
        and (repr(it) == "-0.0" or (it != 0 and not 1e-38 < abs(it) < 1e38) or abs(it - round(it, 6)) > 1e-10)
    ),
    "awkward text": lambda it: type(it) is str and not (LOOKALIKE.fullmatch(it) or (it.isascii() and it.isalnum())),
    "lookalike text": lambda it: type(it) is str and bool(LOOKALIKE.fullmatch(it)),
    "bytes": lambda it: type(it) is bytes and (not it or it.endswith(b"\0") or "\ufffd" in it.decode(errors="replace")),
    "time": lambda it: isinstance(it, (dt.date, dt.timedelta)),
    "Decimal": lambda it: isinstance(it, decimal.Decimal),
    "empty container": lambda it: type(it) in (list, tuple, dict) and not it,
    "numpy scalar": lambda it: isinstance(it, np.generic),
    "array": lambda it: isinstance(it, np.ndarray),
}
IN_DICT_ROWS = ("field", "list", "tuple", "dict")
POSITIONS = (*IN_DICT_ROWS, "tuple row", "bare row")
NEIGHBOURS = list(itertools.product(("None", "number", "tensor"), ("same container", "earlier row")))


def members(value):
    return value.items() if type(value) is dict else enumerate(value) if type(value) in (list, tuple) else ()


def places(row):
    """Each value with its path, its position and the other values in its container."""

    def inside(container, path, position):
        for step, value in members(container):
            yield (*path, step), position, value, [other for key, other in members(container) if key != step]

    if not list(members(row)):
        yield (), "bare row", row, []
    elif type(row) is tuple:
        yield from inside(row, (), "tuple row")
    elif type(row) is dict:
        yield from inside(row, (), "field")
        for key, field in row.items():
            yield from inside(field, (key,), type(field).__name__)


def neighbour_of(value, other):
    if type(other) in (int, float) and type(other) is not type(value):
        return "number"
    return "None" if other is None else "tensor" if isinstance(other, TensorSpec) else None


def contexts(rows):
    earlier = {}
    for row in rows:
        for path, position, value, beside in places(row):
            others = {"same container": beside, "earlier row": earlier.get(path, [])}
            near = {(neighbour_of(value, other), where) for where, values in others.items() for other in values}
            kinds = [kind for kind, fits in KINDS.items() if fits(value)]
            yield from itertools.product(kinds, [position], near & set(NEIGHBOURS))
            earlier[path] = [*earlier.get(path, []), value]


def pairs_in(triples):
    return {pair for triple in triples for pair in itertools.combinations(triple, 2)}


def wanted(positions):
    triples = itertools.product(KINDS, positions, NEIGHBOURS)
    return pairs_in(one for one in triples if (one[1], one[2][1]) != ("bare row", "same container"))


def covered(is_counted, positions=POSITIONS):
    examples = (one for one in frozen_corpus() if not one.is_history and is_counted(one.family))
    cases = (case for example in examples for case in example.cases if case.size < 3000 and len(case.samples) < 20)
    found = (triple for case in cases for triple in contexts(map(thaw, case.samples)))
    return pairs_in(triple for triple in found if triple[1] in positions) & wanted(positions)


def test_the_measure_sees_position_and_neighbour():
    assert set(contexts([{"x": [None]}, {"x": [math.inf, 1]}])) == {
        ("not finite", "list", ("None", "earlier row")),
        ("not finite", "list", ("number", "same container")),
    }
    assert not set(contexts([{"x": [math.inf]}, {"x": [None]}, {"y": None}, {"x": 0.5, "y": None}]))


def test_the_context_families_hold_every_pair():
    assert len(wanted(POSITIONS)) == 165
    assert wanted(POSITIONS) - covered(lambda family: family.startswith("context-")) == set()


def test_dict_rows_hold_their_pairs_by_themselves():
    """Most adapters take no other row."""
    assert wanted(IN_DICT_ROWS) - covered(lambda family: family.startswith("context-fields"), IN_DICT_ROWS) == set()


def frozen(family):
    return [[thaw(row) for row in one.cases[0].samples] for one in frozen_corpus() if one.family == family]


def test_some_samples_are_each_one_3d_tensor():
    assert [3, 3] in [[row.array.ndim for row in rows] for rows in frozen("bare-tensor")]


def test_each_subclass_of_array_is_frozen():
    assert {type(row["x"]) for rows in frozen("arrays-subclasses") for row in rows} == {
        *(np.ndarray, np.ma.MaskedArray, np.matrix, np.recarray)
    }


@pytest.mark.parametrize(
    "is_of_kind",
    [
        lambda usual, last: usual.keys() < last.keys(),
        lambda usual, last: type(usual.get("x")) is not type(last.get("x")),
        lambda usual, last: type(usual.get("x")) is dict and usual["x"].keys() < last["x"].keys(),
    ],
    ids=["key", "type", "nested key"],
)
def test_each_kind_of_outlier_comes_after_the_rows_that_libraries_infer_from(is_of_kind):
    datasets, polars = pytest.importorskip("datasets.config"), pytest.importorskip("polars.datatypes")
    rows = next(rows for rows in frozen("late-kinds") if is_of_kind(rows[0], rows[-1]))
    assert rows.count(rows[0]) == len(rows) - 1 > max(datasets.DEFAULT_MAX_BATCH_SIZE, polars.N_INFER_DEFAULT)
