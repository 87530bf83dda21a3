""".npy and .npz files: alone, as shards, as columns and as samples."""

import random
import tracemalloc

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.adapters.numpy import array_files
from dsroundtrip.core.errors import DsroundtripError
from verify.datasets_on_disk import pa, stored
from verify.stored_tables import differing, is_intact, parquet, read, said

VECTORS = np.random.default_rng(0).random((12, 40), "float32")
LABELS = np.arange(12, dtype="uint8")
COLUMN = pa.FixedSizeListArray.from_arrays(VECTORS.ravel(), 40)


def saved(folder, **arrays):
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    return folder / f"{name}.npy" if len(arrays) == 1 else folder


def test_the_rows_are_those_of_np_load(tmp_path, monkeypatch):
    monkeypatch.setattr(array_files, "_SHARD_BYTES", 40)
    monkeypatch.setattr(array_files, "rows_per_batch", lambda size, rows: 2)
    chance = random.Random(0)
    for number in range(200):
        shape = [chance.randrange(1, 8), *chance.choices([0, 1, 2, 3], [1, 2, 4, 4], k=chance.randrange(3))]
        dtype = chance.choice(["?", "u1", ">i4", "f2", ">f8", "c8", "U3", "S2", "M8[ns]", "m8[D]"])
        array = np.arange(np.prod(shape)).reshape(shape).astype(dtype, order=chance.choice("CF"))
        if (save := chance.choice([np.save, np.savez, np.savez_compressed])) is np.save:
            save(path := tmp_path / f"{number}.npy", array)
            ours, theirs = list(read(path)), np.load(path)
        else:
            save(path := tmp_path / f"{number}.npz", x=array, y=np.arange(len(array)))
            ours, theirs = [row["x"] for row in read(path)], np.load(path)["x"]
        assert list(map(repr, ours)) == list(map(repr, theirs)), (shape, dtype, save)


def test_embeddings_match_each_source_that_they_may_have_come_from(tmp_path):
    file = saved(tmp_path, vectors=VECTORS)
    table = parquet(pa.table({"embedding": COLUMN}), tmp_path / "rows.parquet")
    for source in (table, stored(VECTORS.tolist(), tmp_path), [{"x": row} for row in VECTORS]):
        assert is_intact(file, source)
    assert is_intact(table, file)


def test_a_changed_value_or_dtype_is_still_found(tmp_path):
    file, other = saved(tmp_path, vectors=VECTORS), VECTORS.copy()
    other[7, 3] = 0
    assert [line["row"] for line in differing(tmp_path, file, other.tolist())] == [7]
    table = parquet(pa.table({"x": list(other)}), tmp_path / "rows.parquet")
    assert [line["row"] for line in differing(tmp_path, file, table)] == [7]
    assert [line["row"] for line in differing(tmp_path, table, file)] == [7]
    assert {line["kind"] for line in differing(tmp_path, file, list(VECTORS.astype(float)))} == {"dtype"}
    wide = parquet(pa.table({"x": VECTORS.astype(float).tolist()}), tmp_path / "rows.parquet")
    assert "float64" in said(dsroundtrip.verify(file, wide))
    assert dsroundtrip.verify(saved(tmp_path, ids=LABELS.astype("float32")), LABELS.tolist()).exit_status == 1


def test_half_precision_passes_only_within_a_tolerance(tmp_path):
    file, table = saved(tmp_path, x=VECTORS.astype("float16")), parquet(pa.table({"x": COLUMN}), tmp_path / "x.parquet")
    assert len({line["row"] for line in differing(tmp_path, file, table)}) == len(VECTORS)
    assert is_intact(file, table, tolerance=1e-3)


def test_against_several_fields_it_says_which_to_leave_out(tmp_path):
    file, table = saved(tmp_path, vectors=VECTORS), pa.table({"embedding": COLUMN, "the id": LABELS})
    with pytest.raises(DsroundtripError, match=r"as in --ignore 'the id'$"):
        dsroundtrip.verify(file, parquet(table, tmp_path / "rows.parquet"))
    assert is_intact(file, tmp_path / "rows.parquet", ignore=["the id"])


def test_a_file_for_each_column(tmp_path):
    folder, rows = (
        saved(tmp_path / "data", x=VECTORS, y=LABELS),
        [{"y": y, "x": x} for x, y in zip(VECTORS, LABELS, strict=True)],
    )
    assert is_intact(folder, rows)
    (folder / "y.npy").write_bytes((folder / "y.npy").read_bytes()[:-1])
    assert "y.npy is cut short" in said(dsroundtrip.verify(folder))
    saved(folder, y=LABELS[1:])
    with pytest.raises(DsroundtripError, match=r"x is \(12, 40\), y is \(11,\)"):
        dsroundtrip.verify(folder)
    saved(folder, x1=VECTORS, x2=VECTORS)
    with pytest.raises(DsroundtripError, match="may be columns, shards or samples"):
        dsroundtrip.verify(folder)


@pytest.mark.parametrize("names", [["p0", "p1", "p2"], ["ant", "bee", "cat"]])
def test_the_other_side_tells_shards_from_samples(tmp_path, names):
    blocks = np.split(VECTORS, 3)
    folder = saved(tmp_path / "data", **dict(zip(names, blocks, strict=True)))
    assert is_intact(folder, list(VECTORS)) and is_intact(folder, blocks)
    (line,) = differing(tmp_path, folder, [blocks[0], -blocks[1], blocks[2]])
    assert line["file"].endswith(f"{names[1]}.npy")


def test_a_source_of_samples_is_told_from_shards_too(tmp_path):
    folder = saved(tmp_path / "data", **{f"p{number}": row for number, row in enumerate(VECTORS)})
    assert is_intact(saved(tmp_path, stacked=VECTORS), folder)


def test_npz_files_whose_arrays_share_no_axis_are_samples(tmp_path):
    rows = [{"image": VECTORS[: number + 2], "label": number} for number in range(3)]
    for number, row in enumerate(rows):
        np.savez(tmp_path / f"{number}.npz", **row)
    assert dsroundtrip.verify(tmp_path).verification.compared == 3
    assert is_intact(tmp_path, rows)
    with pytest.raises(DsroundtripError, match=r"do not share a first axis: image is \(2, 40\), label is \(\)"):
        dsroundtrip.verify(tmp_path / "0.npz")


def test_a_later_shard_with_unequal_arrays_is_damaged(tmp_path):
    np.savez(tmp_path / "0.npz", x=VECTORS, y=LABELS)
    np.savez(tmp_path / "1.npz", x=VECTORS, y=LABELS[1:])
    run = dsroundtrip.verify(tmp_path)
    assert run.exit_status == 1 and "1.npz has no rows" in said(run)


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
@pytest.mark.parametrize("name", ["id", "編號"])
def test_a_structured_array_gives_dicts(tmp_path, name):
    array = np.array(
        [(1, ([0.5, 2], "a"))], np.dtype([(name, "i2"), ("at", [("xy", "f4", 2), ("tag", "U2")])], align=True)
    )
    assert is_intact(saved(tmp_path, records=array), [{name: 1, "at": {"xy": [0.5, 2.0], "tag": "a"}}])
    assert is_intact(tmp_path / "records.npy", list(np.load(tmp_path / "records.npy")))


def test_the_only_array_of_an_npz_file_needs_no_name(tmp_path):
    np.savez_compressed(tmp_path / "vectors.npz", VECTORS)
    assert is_intact(tmp_path / "vectors.npz", list(VECTORS))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("it was unpickled",)


def test_objects_are_refused_and_never_unpickled(tmp_path):
    np.savez(tmp_path / "both.npz", x=LABELS[:1], meta=np.array([Trap()]))
    for file, words in ((saved(tmp_path, x=np.array([Trap()])), r"x\.npy"), (tmp_path / "both.npz", "'meta' in .*")):
        with pytest.raises(DsroundtripError, match=f"{words} is an array of Python objects"):
            dsroundtrip.verify(file)


def test_what_np_load_would_not_read_fails(tmp_path):
    with (tmp_path / "twice.npy").open("wb") as file:
        np.save(file, VECTORS)
        np.save(file, VECTORS)
    assert "bytes after its array" in said(dsroundtrip.verify(tmp_path / "twice.npy"))
    np.savez(file := tmp_path / "flipped.npz", x=np.tile(VECTORS, 9))
    file.write_bytes(file.read_bytes().replace(VECTORS[5].tobytes(), VECTORS[6].tobytes()))
    assert "CRC" in said(dsroundtrip.verify(file))


@pytest.mark.parametrize("order", "CF")
def test_a_compressed_array_is_never_held_whole(tmp_path, order):
    np.savez_compressed(tmp_path / "zeros.npz", x=np.zeros((400, 100_000), "uint8", order))
    tracemalloc.start()
    try:
        assert sum(1 for _ in read(tmp_path / "zeros.npz")) == 400
        assert tracemalloc.get_traced_memory()[1] < 16_000_000
    finally:
        tracemalloc.stop()


def test_arrays_beside_other_rows_are_left_out(tmp_path):
    saved(tmp_path, mean=VECTORS[0])
    stored([{"id": 1}], tmp_path)
    assert is_intact(tmp_path, [{"id": 1}])
