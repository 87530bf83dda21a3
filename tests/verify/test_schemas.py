"""What a schema says about a value counts, though the bytes are the same. How it encodes the value does not."""

import datetime as dt
import decimal

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.core.values.field_types import TypedFile, between_files
from verify.arrow_values import Unit, write_ipc
from verify.datasets_on_disk import MODES, differences, pa, pq, stored

from dsroundtrip.adapters.pyarrow.field_types import field_types  # isort: skip

datasets = pytest.importorskip("datasets")

PETS = ["cat", "dog"]


def tensor(shape, **options):
    return pa.fixed_shape_tensor(pa.int64(), shape, **options)


def label(*names):
    return datasets.ClassLabel(names=list(names))


def schema_of(kind):
    if isinstance(kind, pa.Field | pa.DataType):
        return pa.schema([kind if isinstance(kind, pa.Field) else ("x", kind)])
    return datasets.Features({"x": kind}).arrow_schema


def changes_of(*kinds):
    source, dataset = ([TypedFile("", 1, field_types(schema_of(kind)))] for kind in kinds)
    return [(found.field, found.change.kind, found.change.detail) for found in between_files(source, dataset)]


ENCODINGS = [
    (pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())),
    (pa.binary(), pa.binary(4), pa.large_binary(), pa.binary_view()),
    (pa.int32(), pa.run_end_encoded(pa.int16(), pa.int32()), pa.field("x", pa.int32(), nullable=False)),
    (pa.int8(), *(pa.field("x", pa.int8(), metadata={key: "1"}) for key in ("PARQUET:field_id", "a"))),
    (pa.list_(pa.int8()), pa.list_(pa.field("element", pa.int8())), pa.large_list(pa.int8()), pa.list_(pa.int8(), 2)),
    (pa.list_(pa.int64(), 2), pa.list_view(pa.int64()), tensor([2])),
    (pa.map_(pa.string(), pa.int8()), pa.map_(pa.large_string(), pa.int8(), keys_sorted=True)),
    (pa.decimal128(5, 2), pa.decimal32(5, 2)),
    (pa.date32(), pa.date64()),
    (pa.bool_(), pa.bool8()),
    (tensor([2, 3]), tensor([3, 2], permutation=[1, 0]), datasets.Array2D((2, 3), "int64")),
    (datasets.List(label(*PETS)), datasets.LargeList(label(*PETS)), [label(*PETS)]),
]  # fmt: skip


@pytest.mark.parametrize("kinds", ENCODINGS, ids=lambda kinds: str(kinds[0]))
def test_an_encoding_is_no_difference(kinds):
    assert not [change for one in kinds for other in kinds for change in changes_of(one, other)]


CHANGES = [
    (pa.int64(), pa.int8(), "schema", "int64 -> int8"),
    (pa.int64(), pa.uint64(), "schema", "int64 -> uint64"),
    (pa.float16(), pa.float32(), "schema", "float16 -> float32"),
    (pa.timestamp("ns"), pa.timestamp("us"), "schema", "timestamp[ns] -> timestamp[us]"),
    (pa.time32("s"), pa.time64("us"), "schema", "time[s] -> time[us]"),
    (pa.duration("s"), pa.duration("ms"), "schema", "duration[s] -> duration[ms]"),
    (pa.decimal128(9, 2), pa.decimal128(5, 2), "schema", "decimal of 9 digits -> decimal of 5 digits"),
    (pa.json_(), pa.string(), "schema", "arrow.json -> text"),
    (pa.dictionary(pa.int8(), pa.string(), True), pa.string(), "schema", "category order"),
    (Unit(pa.int64(), "m"), Unit(pa.int64(), "km"), "value", "type parameters"),
    (tensor([2, 3]), tensor([3, 2]), "shape", "extent"),
    (tensor([2, 3]), tensor([6]), "shape", "rank"),
    (tensor([2, 3]), pa.list_(pa.int64(), 6), "shape", "rank"),
    (tensor([2, 2], dim_names=["h", "w"]), tensor([2, 2], dim_names=["w", "h"]), "value", "type parameters"),
    (datasets.Array2D((2, 3), "int64"), datasets.Array2D((3, 2), "int64"), "shape", "extent"),
    (label("cat", "dog"), label("dog", "cat"), "value", "label names"),
    (label("cat", "dog"), label("cat"), "value", "label names"),
    (label("cat"), label("cat", "dog"), "schema", "more label names"),
    (label("cat"), datasets.Value("int64"), "schema", "no label names"),
    (datasets.Audio(16_000), datasets.Audio(8000), "schema", "field metadata"),
]


@pytest.mark.parametrize(("one", "other", "kind", "detail"), CHANGES, ids=[change[3] for change in CHANGES])
def test_a_change_is_seen_at_any_depth(one, other, kind, detail):
    assert changes_of(one, other) == [("x", kind, detail)]
    if isinstance(one, pa.DataType):
        deep = [pa.list_(pa.struct([("a", pa.map_(pa.string(), inner))])) for inner in (one, other)]
        assert changes_of(*deep) == [("x.a.value", kind, detail)]
    else:
        deep = [datasets.List({"names": {"_type": datasets.LargeList(inner)}}) for inner in (one, other)]
        assert changes_of(*deep) == [("x.names._type", kind, detail)]


def outcome(dataset, source, **options):
    run = dsroundtrip.verify(dataset, source, **options)
    assert run.exit_status == bool(run.findings) and not run.unchecked
    return {(one.field, one.severity) for one in run.findings}


def parquet(path, columns, **options):
    pq.write_table(columns if isinstance(columns, pa.Table) else pa.table(columns), path, **options)
    return path


def test_equal_bytes_hide_no_change_of_type(tmp_path):
    def table(number, zone, shape, order, unit):
        cells = pa.array([list(range(6))], pa.list_(pa.int64(), 6))
        columns = {
            "number": pa.array([1], number),
            "zone": pa.array([1], pa.timestamp("us", zone)),
            "shape": pa.ExtensionArray.from_storage(tensor(shape), cells),
            "size": pa.DictionaryArray.from_arrays([order.index("low")], order, ordered=True),
            "unit": pa.ExtensionArray.from_storage(Unit(pa.int64(), unit), pa.array([1])),
        }
        return pa.table(columns)

    ours = table(pa.int64(), "UTC", [2, 3], ["low", "high"], "m")
    source = write_ipc(ours, tmp_path / "source.arrow")
    assert not outcome(parquet(tmp_path / "copy.parquet", ours), source)
    other = parquet(tmp_path / "other.parquet", table(pa.uint64(), "Asia/Tokyo", [3, 2], ["high", "low"], "km"))
    converts, corrupts = ("number", "zone", "size"), ("shape", "unit")
    assert outcome(other, source) == {(name, "converts") for name in converts} | {(it, "corrupts") for it in corrupts}


def test_a_narrower_int_converts_and_can_be_allowed_but_not_with_a_wrapped_value(project):
    parquet(project.folder / "source.parquet", {"n": [1, 100, 200]})
    parquet(project.folder / "narrow.parquet", {"n": pa.array([1, 100, 200], pa.uint8())})
    parquet(project.folder / "wrapped.parquet", {"n": pa.array([1, 100, -56], pa.int8())})
    output = project.run("verify", "narrow.parquet", "--against", "source.parquet", status=1)
    assert "CONVERTED" in output and "n: int64 in source.parquet, and uint8 in narrow.parquet" in output
    project.run("verify", "narrow.parquet", "--against", "source.parquet", "--allow", "converts", status=0)
    project.run("verify", "wrapped.parquet", "--against", "source.parquet", "--allow", "converts", status=1)


def labelled(numbers, names):
    rows = [{"id": row, "pet": one, "boxes": [{"pet": one}]} for row, one in enumerate(numbers)]
    features = {"id": datasets.Value("int64"), "pet": label(*names), "boxes": [{"pet": label(*names)}]}
    return datasets.Dataset.from_list(rows, datasets.Features(features))


@pytest.fixture
def pets(tmp_path):
    labelled([0, 1, 2, 0], [*PETS, "fox"]).to_parquet(tmp_path / "source.parquet")
    return tmp_path / "source.parquet"


@pytest.mark.parametrize("mode", MODES)
def test_swapped_names_damage_the_rows_that_have_them(tmp_path, pets, mode):
    labelled([0, 1, 2, 0], ["dog", "cat", "fox"]).to_parquet(tmp_path / "swapped.parquet")
    found = outcome(tmp_path / "swapped.parquet", pets, out=tmp_path / "out", **MODES[mode])
    assert found == {("pet", "corrupts"), ("boxes.pet", "corrupts")}
    assert [row for row, field, _ in differences(tmp_path / "out") if field == "pet"] == [0, 1, 3]


def test_labels_that_keep_their_names(tmp_path, pets):
    labelled([0, 1, 2, 0], [*PETS, "fox"]).save_to_disk(str(tmp_path / "copy"))
    assert not outcome(tmp_path / "copy", pets)
    labelled([0, 1, 2, 0], ["dog", "cat", "fox"]).save_to_disk(str(tmp_path / "swapped"))
    assert ("pet", "corrupts") in outcome(tmp_path / "swapped", pets)
    labelled([1, 0, 2, 1], ["dog", "cat", "fox"]).to_parquet(tmp_path / "renumbered.parquet")
    assert outcome(tmp_path / "renumbered.parquet", pets) == {("pet", "converts"), ("boxes.pet", "converts")}


def test_a_source_that_spells_its_labels(tmp_path, pets):
    rows = [{"id": row, "pet": name, "boxes": [{"pet": name}]} for row, name in enumerate([*PETS, "fox", "cat"])]
    rows[3]["pet"] = "dog"
    found = outcome(pets, stored(rows, tmp_path))
    assert found == {("pet", "converts"), ("boxes.pet", "converts"), ("pet", "corrupts")}


def test_one_later_file_with_other_names(tmp_path, pets):
    """Each row has its name in its own file, and a library reads all of them with the first file's."""
    (parts := tmp_path / "parts").mkdir()
    labelled([0, 1, 2, 0], [*PETS, "fox"]).select([0, 1]).to_parquet(parts / "part-0.parquet")
    labelled([1, 0, 2, 1], ["dog", "cat", "fox"]).select([2, 3]).to_parquet(parts / "part-1.parquet")
    assert outcome(parts, pets) == outcome(parts, None) == {("pet", "corrupts"), ("boxes.pet", "corrupts")}


def test_each_of_two_columns_with_one_name_is_compared(tmp_path):
    def file(name, *columns):
        return parquet(tmp_path / f"{name}.parquet", pa.table(list(columns), ["x"] * len(columns)))

    source = write_ipc(pa.table([[1, 2], [3, 4]], ["x", "x"]), tmp_path / "source.arrow")
    assert not outcome(file("copy", [1, 2], [3, 4]), source)
    assert outcome(file("first", [1, 9], [3, 4]), source) == {("x", "corrupts")}
    assert outcome(file("second", [1, 2], [9, 4]), source) == {('[("x", 2)]', "corrupts")}
    assert outcome(file("lost", [1, 2]), source) == {('[("x", 2)]', "corrupts")}


def test_a_tensor_is_held_against_arrays_nested_lists_and_flat_ones(tmp_path):
    cube = np.arange(12).reshape(2, 3, 2).transpose(0, 2, 1)
    dataset = write_ipc(pa.table({"x": pa.FixedShapeTensorArray.from_numpy_ndarray(cube)}), tmp_path / "cube.arrow")
    assert not outcome(dataset, [{"x": one} for one in cube])
    assert not outcome(dataset, [{"x": one.ravel().tolist()} for one in cube])
    assert not outcome(parquet(tmp_path / "nested.parquet", {"x": cube.tolist()}), dataset)
    assert ("x", "corrupts") in outcome(dataset, [{"x": one.reshape(3, 2)} for one in cube])


def test_copies_by_other_libraries_are_intact(tmp_path):
    polars = pytest.importorskip("polars")
    columns = {
        "text": ["a", None],
        "small": pa.array([1, 2], pa.int8()),
        "lists": pa.array([[0.5], []], pa.list_(pa.float32())),
        "seconds": pa.array([1, 2], pa.timestamp("s", "Europe/Berlin")),
        "nanoseconds": pa.array([1, 2], pa.timestamp("ns")),
        "price": pa.array([decimal.Decimal("1.50"), None], pa.decimal128(5, 2)),
        "category": pa.array(["a", "b"]).dictionary_encode(),
        "day": pa.array([0, 1], pa.date32()),
    }
    source = write_ipc(pa.table(columns), tmp_path / "source.arrow")
    copy = parquet(tmp_path / "pyarrow.parquet", columns)
    polars.read_parquet(copy).write_parquet(tmp_path / "polars.parquet")
    datasets.Dataset.from_parquet(str(copy), cache_dir=str(tmp_path / "cache")).save_to_disk(str(tmp_path / "saved"))
    assert not outcome(copy, source)
    assert not outcome(tmp_path / "polars.parquet", copy)
    assert not outcome(tmp_path / "saved", copy)


def test_int96_keeps_both_its_years_and_its_nanoseconds(tmp_path):
    moments = [dt.datetime(9999, 12, 31, microsecond=1), dt.datetime(2020, 1, 1), dt.datetime(1, 1, 1), None]
    table = pa.table({"at": moments, "all": [[one] for one in moments], "ns": pa.array([1] * 4, pa.timestamp("ns"))})
    source = parquet(tmp_path / "spark.parquet", table, use_deprecated_int96_timestamps=True)
    assert not outcome(parquet(tmp_path / "copy.parquet", table), source)
    wrapped = parquet(tmp_path / "wrapped.parquet", pq.read_table(source))
    assert outcome(wrapped, source, out=tmp_path / "out") == {("at", "corrupts"), ("all", "corrupts")}
    assert {row for row, _, _ in differences(tmp_path / "out")} == {0, 2}
    rounded = parquet(tmp_path / "rounded.parquet", table, coerce_timestamps="us", allow_truncated_timestamps=True)
    assert outcome(rounded, source) == {("ns", "rounds")}


@pytest.mark.parametrize("is_source", [True, False])
def test_a_map_is_another_form_of_the_dict_with_its_entries(tmp_path, is_source):
    rows = [{"id": 0, "m": {"a": {"x": 1}, "b": {}}}, {"id": 1, "m": {}}, {"id": 2, "m": {"c": {"y": 2}}}]
    kind = pa.map_(pa.string(), pa.map_(pa.string(), pa.int64()))

    def harmed(last):
        maps = pa.array([rows[0]["m"], {}, last], kind)
        pq.write_table(pa.table({"id": range(3), "m": maps}), tmp_path / "rows.parquet")
        sides = [tmp_path / "rows.parquet", stored(rows, tmp_path)]
        run = dsroundtrip.verify(*sides[:: -1 if is_source else 1])
        assert not run.ok
        return [(one.field, one.user_rows) for one in run.findings if one.severity != "converts"]

    assert harmed({"c": {"y": 2}}) == []
    assert harmed({"c": {"y": 3}}) == [("m.c.y", [2])]
    assert harmed([("c", {"y": 3}), ("c", {"y": 2})]) == [("m", [2])]
