"""Canonical Arrow tensors against the real pyarrow."""

import datetime
import importlib
import re
import struct

import numpy as np
import pytest

pa = pytest.importorskip("pyarrow")
adapter = importlib.import_module("dsroundtrip.adapters.pyarrow.tensor")
MAJOR = int(pa.__version__.split(".")[0])


def exact(value):
    """A form in which == also compares types, dtypes, shapes, key order and the bits of floats."""
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, dict):
        return dict, [(key, exact(item)) for key, item in value.items()]
    if isinstance(value, list):
        return list, [exact(item) for item in value]
    return type(value), struct.pack("d", value) if isinstance(value, float) else value


def column(*values):
    return [{"x": value} for value in values]


A = np.array([[2**63 - 1, -(2**63), 2**53 + 1], [1, 2, 3]])
B = A[:1, :2]
CASES = {
    "no rows": [],
    "layouts": column(A, np.asfortranarray(A), A[::-1, ::-1], np.broadcast_to(A[0], (2, 3))),
    "0-d": column(np.array(1.5), np.array(-0.0)),
    "no elements": column(A[:0], A[:0]),
    "some without elements": column(A[:0], A, A[:, :0]),
    "uint64": column(np.array([2**64 - 1], np.uint64)),
    "special floats": column(np.array([0.0, -0.0, np.nan, np.inf, 5e-324, 1e200])),
    "fixed in lists": column([], [A, A], None, [A]),
    "varying in lists": column([[A], []], None, [None, [B, A]]),
    "in dicts": column({"z": A, "a": [{"t": A}]}, {"z": A, "a": [{"t": B}]}),
    "only None": column(None, None),
    "only empty lists": column([], [], None),
    "odd names": [{"": A, "a.b": 1, "é\n": {"data": [1], "shape": [1]}}],
    "scalars": [
        {"t": A, "i": -1, "u": 2**64 - 1, "f": -0.0, "b": True, "s": "a\0", "y": b"\xff", "d": datetime.date.min},
        {"t": B, "i": None, "u": 0, "f": 0.0, "b": None, "s": "", "y": None, "d": datetime.date.max},
    ],
    "datetimes": column(datetime.datetime.min, None, datetime.datetime.max),
}
for name in ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
    grid = np.arange(6).reshape(2, 3).astype(name)
    CASES[grid.dtype.name] = [{"fixed": grid, "varying": grid}, {"fixed": grid[::-1], "varying": grid.T}]

NONE_TENSORS = {
    "fixed, None first": column(None, A, A),
    "fixed, None last": column(A, None),
    "varying, None first": column(None, A, B),
    "varying, None last": column(A, B, None),
    "None in a list": column([A, None], [None, B]),
    "None dict": column(None, {"t": A}, {"t": A}),
    "None dict in a list": column([None, {"t": A}], [{"t": B}]),
}
EMPTY_DICTS = {"empty samples": [{}, {}], "empty dicts": column({}, None, {})}
EVERYTHING = {**CASES, **NONE_TENSORS, **EMPTY_DICTS}


@pytest.mark.parametrize("name", EVERYTHING)
def test_ipc_is_exact(name, tmp_path):
    adapter.write(EVERYTHING[name], tmp_path)
    adapter.read_table(tmp_path).validate(full=True)
    assert exact(adapter.read(tmp_path)) == exact(EVERYTHING[name])


@pytest.mark.parametrize("name", EVERYTHING)
def test_parquet_is_exact_or_refused_before_writing(name, tmp_path):
    if name in EMPTY_DICTS or (name in NONE_TENSORS and MAJOR < 26):
        with pytest.raises(ValueError, match="empty dict" if name in EMPTY_DICTS else r"\['x'\].*needs pyarrow 26"):
            adapter.write_parquet(EVERYTHING[name], tmp_path)
        assert not list(tmp_path.iterdir())
    else:
        adapter.write_parquet(EVERYTHING[name], tmp_path)
        assert exact(adapter.read_parquet(tmp_path)) == exact(EVERYTHING[name])


def test_the_stored_types_are_canonical(tmp_path):
    adapter.write([{"fixed": A, "varying": A}, {"fixed": A, "varying": B}], tmp_path)
    fixed, varying = adapter.read_table(tmp_path).schema
    assert fixed.type == pa.fixed_shape_tensor(pa.int64(), [2, 3])
    assert adapter.extension_name(varying) == "arrow.variable_shape_tensor"
    assert isinstance(varying.type, pa.BaseExtensionType) == (MAJOR >= 24)
    storage = getattr(varying.type, "storage_type", varying.type)
    assert storage == pa.struct([("data", pa.list_(pa.int64())), ("shape", pa.list_(pa.int32(), 2))])


def test_arrays_are_writable_and_independent():
    table = adapter.to_table(column(A, B))
    adapter.from_table(table)[0]["x"][:] = 0
    assert exact(adapter.from_table(table)) == exact(column(A, B))


def cycle():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    "values",
    [
        [A, A.astype(float)],
        [A, A[0]],
        [A, A.astype(A.dtype.newbyteorder())],
        [A.astype(A.dtype.newbyteorder())],
        [A.astype(complex)],
        [A.astype(object)],
        [np.array(["a"])],
        [np.ma.masked_array([1], [True])],
        [np.empty((0, 2**31))],
        [A, A.tolist()],
        [np.datetime64(0, "s"), np.int64(1)],
        [np.float64(1)],
        [1, True],
        [1, 1.5],
        [2**64],
        [2**63, -1],
        ["\ud800"],
        [(1, 2)],
        [datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)],
        [{1: 2}],
        [{"\ud800": 2}],
        [{"a": 1}, {"a": 1, "b": 2}],
        [{"a": 1, "b": 2}, {"b": 2, "a": 1}],
        [cycle()],
    ],
)
def test_what_would_change_is_refused_by_name(values):
    with pytest.raises((TypeError, ValueError), match=re.escape("sample['x']")):
        adapter.to_table(column(*values))


@pytest.mark.parametrize("sample", [None, [A], A])
def test_a_sample_must_be_a_dict(sample):
    with pytest.raises(TypeError, match="must be a dict"):
        adapter.to_table([sample])


@pytest.mark.parametrize("route", ["pyarrow-only", "datasets-first", "datasets-last"])
def test_a_new_process_sees_the_canonical_types(route, tmp_path):
    for module in adapter.routes[route].get("requires", []):
        pytest.importorskip(module)
    samples = [{"fixed": None, "varying": A, "nested": [{"t": A}]}, {"fixed": A, "varying": B, "nested": [{"t": B}]}]
    adapter.write(samples, tmp_path)
    assert exact(adapter.routes[route]["read"](tmp_path)) == exact(samples)


def test_the_error_of_datasets_propagates(tmp_path):
    pytest.importorskip("datasets")
    adapter.write_parquet(column(A, A), tmp_path)
    with pytest.raises(ValueError, match="fixed_shape_tensor"):
        adapter.read_with_datasets(tmp_path)
