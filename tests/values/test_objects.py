"""Objects that == cannot judge are compared by what they hold, and a script sees what the comparison saw."""

import array
import dataclasses
import functools
import io
import math
import pickle
import threading
from fractions import Fraction

import numpy as np
import pytest

from dsroundtrip.core.comparison.differences import path_text
from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.core.values import object_views, views
from dsroundtrip.core.values.equality_keys import equality_key
from dsroundtrip.core.values.literal import show
from values.comparing import A, Opaque, Point, compared, differences, lines

HUGE = 10**5000


class Slotted:
    __slots__ = ("__dict__", "x")

    def __init__(self, x):
        self.x = x


class Locked(Opaque):
    """Keeps its lock out of its state."""

    def __getstate__(self):
        return [self.x]

    def __setstate__(self, state):
        self.x, self.lock = state[0], threading.Lock()


class Indexed(Opaque):
    def __getitem__(self, index):
        return 0


class Elementwise(Opaque):
    def __eq__(self, other):
        return self.x == other.x


class EqualToAll(Opaque):
    def __eq__(self, other):
        return True


class OneHash(Elementwise):
    def __hash__(self):
        return 0


@dataclasses.dataclass(eq=False)
class Identity:
    x: object


def ring(*labels):
    """Each node knows every node."""
    nodes = [Opaque(label=label) for label in labels]
    for node in nodes:
        node.nodes = nodes
    return nodes[0]


def copied(value):
    return pickle.loads(pickle.dumps(value))


def seen_by_a_script(one, wrote, read):
    """What scripts/checks.py looks at, for the aspects that these tests meet."""
    before, after = (object_views.at([side], *one.paths[0]) for side in (wrote, read))
    if one.aspect == "dtype":
        return views.dtype_name(after) != one.detail.partition(" -> ")[0]
    if one.aspect == "presence":
        return (after is views.MISSING) == (one.kind == "lost")
    look = {"value": object_views.plain, "shape": views.shape, "zone": views.zone, "text": str}
    look["type"] = lambda value: type(value).__name__
    ascii([look[one.aspect](before), look[one.aspect](after)])  # A script prints both.
    return look[one.aspect](before) != look[one.aspect](after)


def assert_told_apart(wrote, read):
    assert compared(wrote, copied(wrote)) == []
    assert repr(object_views.plain(wrote)) == repr(object_views.plain(copied(wrote)))
    found = differences(wrote, read)
    assert found.found
    assert not found.not_compared
    for one in found.found.values():
        assert seen_by_a_script(one, wrote, read)
        assert not seen_by_a_script(one, wrote, copied(wrote))


PAIRS = [
    (Opaque(x=1), Opaque(), ["lost: key @ [x]"]),
    (Opaque(x=1), Opaque(x=1, y=2), ["extra: key @ [y]"]),
    (Opaque(x=[Opaque(y=0.0)]), Opaque(x=[Opaque(y=-0.0)]), ["value: float -> float @ [x][0][y]"]),
    (Opaque(x=A([1], "i1")), Opaque(x=A([1], "i2")), ["dtype: int8 -> int16 @ [x]"]),
    (Opaque(x=(1,)), Opaque(x=[1]), ["type: tuple -> list @ [x]"]),
    (Opaque(x=1), Indexed(x=1), ["value: Opaque -> Indexed @ ."]),
    (Opaque(x=1), None, ["value: Opaque -> None @ ."]),
    (Opaque(x=len), Opaque(x=max), ["value: builtin_function_or_method -> builtin_function_or_method @ [x]"]),
    (Indexed(x=1), Indexed(x=2), ["value: int -> int @ [x]"]),
    (Slotted(1), Slotted(2), ["value: int -> int @ [x]"]),
    (Slotted(1), Slotted.__new__(Slotted), ["lost: key @ [x]"]),
    (Locked(x=1), Locked(x=2), ["value: int -> int @ [__state__][0]"]),
    (Locked(x=1), Locked(), ["value: Locked -> Locked @ ."]),
    (io.BytesIO(b"a"), io.BytesIO(b"b"), ["value: bytes -> bytes @ [__state__][0]"]),
    (ValueError(1), ValueError(2), ["value: int -> int @ [__reduce__][1]"]),
    (Elementwise(x=A([1, 2])), Elementwise(x=A([1, 3])), ["value: numpy.ndarray element @ [x][1]"]),
    (Elementwise(x=math.nan), Elementwise(x=1.0), ["value: float -> float @ [x]"]),
    (Elementwise(x=1.0), Elementwise(x=math.nan), ["value: float -> float @ [x]"]),
    (Elementwise(x=1), Elementwise(), ["lost: key @ [x]"]),
    (EqualToAll(x=1), EqualToAll(x=2), ["value: int -> int @ [x]"]),
    (ring(1, 2, 3), ring(1, 2, 4), ["value: int -> int @ [nodes][1][nodes][2][label]"]),
    (Point(1), Point.__new__(Point), ["lost: key @ [x]"]),
    ({Opaque(x=1), Opaque(x=2)}, {Opaque(x=1), Opaque(x=3)}, ["value: set member @ ."]),
    ({Opaque(x=1), Opaque(x=1)}, {Opaque(x=1)}, ["value: set member @ ."]),
    ({frozenset({Opaque(), Opaque()})}, {frozenset({Opaque()})}, ["value: set member @ ."]),
    ({(Opaque(x=(1,)),)}, {(Opaque(x=[1]),)}, ["type: set member @ ."]),
    ({Identity(Opaque(x=1))}, {Identity(Opaque())}, ["value: set member @ ."]),
    ({ring(1, 2)}, {ring(1, 3)}, ["value: set member @ ."]),
    ({Opaque(x=1): 0}, {Opaque(x=2): 0}, ["value: entries @ ."]),
    ({Opaque(): 0, Opaque(): 1}, {Opaque(): 2, Opaque(): 1}, ["value: entries @ ."]),
    ({Opaque(): 0}, {Opaque(): False}, ["type: entries @ ."]),
    ({Opaque(): 0, "a": 1}, {"a": 1, Opaque(): 0}, ["order: entries @ ."]),
    (HUGE, HUGE + 1, ["value: int -> int @ ."]),
]


@pytest.mark.parametrize(("wrote", "read", "expected"), PAIRS, ids=range(len(PAIRS)))
def test_objects_differ_by_what_they_hold(wrote, read, expected):
    assert compared(wrote, read) == expected
    assert_told_apart(wrote, read)


@pytest.mark.parametrize(
    "value", [object(), array.array("d", [math.nan]), np.random.default_rng(0), iter([1]), ring(*range(30)), {Point}]
)
def test_an_honest_pickle_is_no_difference(value):
    assert compared(value, copied(value)) == []
    assert lines(compare_rows([value, 1], [1, copied(value)], "unordered")) == []


def test_the_order_of_attributes_is_no_difference():
    assert compared(Opaque(x=1, y=2), Opaque(y=2, x=1)) == []


def test_a_filled_cache_is_no_difference():
    class Cached(Opaque):
        double = functools.cached_property(lambda self: 2 * self.x)

    used = Cached(x=1)
    assert used.double == 2
    assert compared(Cached(x=1), used) == compared(used, Cached(x=1)) == []


def test_members_with_one_hash_are_compared():
    assert compared({OneHash(x=1)}, {OneHash(x=2)}) == ["extra: set member @ .", "lost: set member @ ."]


def test_what_shows_no_state_is_not_compared():
    lock = threading.Lock
    assert compared(Opaque(x=1, y=lock()), Opaque(x=2, y=lock())) == ["value: int -> int @ [x]", "not compared: lock"]
    assert compared({(lock(),)}, {(lock(),)}) == compared({lock(): 1}, {lock(): 1}) == ["not compared: lock"]
    assert compared({ring(*range(30))}, {ring(*range(30))}) == ["not compared: Opaque"]


def test_a_chain_too_long_to_follow_is_not_compared():
    def chain():
        link = None
        for _ in range(2000):
            link = Opaque(next=link)
        return link

    assert compared(chain(), chain()) == ["not compared: Opaque"]


def test_rows_are_paired_by_what_their_objects_hold():
    one, other = Opaque(x=1), Opaque(x=2)
    assert lines(compare_rows([one, other], copied([other, one]))) == ["order: rows @ [0]"]
    read = copied([[other], [one]])
    assert lines(compare_rows([(one,), (other,)], read, "unordered")) == ["type: tuple -> list @ [0] [1]"]
    assert lines(compare_rows([Point(1), 2], [2, Point.__new__(Point)], "unordered")) == ["lost: key @ [0][x]"]


def table_pairs():
    pd, pa, pl = map(pytest.importorskip, ("pandas", "pyarrow", "polars"))
    series, frame = pd.Series([1.0, math.nan], name="a"), pd.DataFrame({"a": [0.0], "b": ["x"], "c": [[1]]})
    moments = pd.Series(pd.to_datetime([1, None], utc=True))
    yield from ((series, other) for other in (series[:0], series[::-1], -series, series.rename("b"), series.tolist()))
    yield from ((series, other) for other in (series.set_axis([5, 6]), series.astype("f4"), series.astype("Float64")))
    yield from ((frame, other) for other in (frame[:0], frame.assign(a=-0.0), frame[["b", "a", "c"]], frame[["a"]]))
    yield from ((moments, other) for other in (moments + pd.Timedelta(1), moments.dt.tz_convert("Asia/Tokyo")))
    yield pd.RangeIndex(2), pd.Index([0, 1])
    yield pd.MultiIndex.from_tuples([(1, "a")]), pd.MultiIndex.from_tuples([(1, "b")])
    yield pd.array([1, None]), pd.array([1, 0])
    yield pd.Categorical(["a"], ["a", "b"]), pd.Categorical(["a"])
    yield pa.array([math.nan, 0.0]), pa.array([math.nan, -0.0])
    yield pa.chunked_array([[1], [2]]), pa.chunked_array([[1, 2]], "int8")
    yield pa.array([1], pa.time64("ns")), pa.array([2], pa.time64("ns"))
    yield pa.scalar({"a": 0.0}), pa.scalar({"a": -0.0})
    yield pa.table({"a": [math.nan]}), pa.table({"b": [math.nan]})
    yield pa.table({"a": [1]}, metadata={"k": "v"}), pa.table({"a": [1]})
    yield pa.record_batch({"a": [1]}), pa.record_batch({"a": [2]})
    yield pl.Series([math.nan, 1]), pl.Series([math.nan, 2])
    yield pl.Series([1], dtype=pl.Datetime("ns")), pl.Series([2], dtype=pl.Datetime("ns"))
    yield pl.DataFrame({"a": [[1]]}), pl.DataFrame({"a": [[2]]})


def test_tables_differ_by_their_values_and_labels():
    for wrote, read in table_pairs():
        assert_told_apart(wrote, read)


def test_a_series_says_what_changed():
    series = pytest.importorskip("pandas").Series([1, 2])
    assert compared(series, series[:0]) == ["shape: extent @ [index][values]", "shape: extent @ [values]"]
    assert compared(series, series * series) == ["value: numpy.ndarray element @ [values][1]"]
    assert not differences(series, series.astype(float)).harmed
    assert lines(compare_rows([series, -series], copied([-series, series]))) == ["order: rows @ [0]"]


@pytest.mark.parametrize("form", ["csr", "coo", "lil", "dok"])
def test_sparse_matrices(form):
    sparse = pytest.importorskip("scipy.sparse")
    wrote, *others = (
        sparse.coo_matrix(A(rows)).asformat(form) for rows in ([[0, 1]], [[0, 2]], [[1, 0]], [[0, 1, 0]], [[0, 0]])
    )
    for read in others:
        assert_told_apart(wrote, read)


HOLDERS = [lambda n: n, lambda n: {n}, lambda n: {n: 1}, lambda n: {(n,): [n] * 9}, lambda n: Fraction(n, 3)]
HOLDERS += [lambda n: Opaque(x=n), lambda n: A([n], object), lambda n: range(n)]


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("promise", ["ordered", "unordered"])
def test_an_int_too_long_to_print_is_compared_and_shown(holder, promise):
    assert not compare_rows([holder(HUGE)], [holder(HUGE)], promise).found
    for other in (holder(HUGE + 1), None, A([1.0])):
        found = compare_rows([holder(HUGE)], [other], promise)
        assert found.harmed
        assert all(len(path_text(one.paths[0])) < 200 for one in found.found.values())
    assert len(show(holder(HUGE))) < 300


def test_a_script_can_print_an_int_too_long_for_repr():
    assert repr(views.plain({"x": [HUGE]})) != repr(views.plain({"x": [HUGE + 1]}))


class Holder:
    def __init__(self, **held):
        vars(self).update(held)


def test_only_a_tables_dtype_is_left_out_of_its_equality_key():
    pandas = pytest.importorskip("pandas")
    narrow, wide = pandas.Series([1], dtype="int8"), pandas.Series([1])
    assert equality_key(narrow, False) == equality_key(wide, False) and equality_key(narrow, True) != equality_key(
        wide, True
    )
    assert compare_rows([{Holder(dtype=1)}], [{Holder(dtype=2)}]).harmed


def test_what_cannot_be_compared_within_a_set_member_is_named():
    wrote, read = ([{Holder(it=threading.Lock())}] for _ in range(2))
    assert compare_rows(wrote, read).not_compared == {"lock"}
