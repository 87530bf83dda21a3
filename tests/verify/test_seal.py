"""Writing a seal, and holding copies against it."""

import collections
import datetime as dt
import json
import shutil

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip import DsroundtripError
from dsroundtrip.commands.settings import default_matrix
from dsroundtrip.runtime.sources import seals
from verify.datasets_on_disk import MODES, differences, edited, pa, pq, snapshot, stored, table

ROWS = table(100)


def sealed(dataset, folder, **options):
    dsroundtrip.seal(dataset, folder / "data.seal", **options)
    return folder / "data.seal"


@pytest.fixture
def seal(tmp_path):
    return sealed(stored(ROWS, tmp_path, "parts"), tmp_path)


def against(seal, rows, name="parts", **options):
    folder = seal.parent
    run = dsroundtrip.verify(stored(rows, folder / "copy", name), seal, out=folder / "out", **options)
    return run, differences(folder / "out")


def at_fault(run):
    return {file.name: file.state for file in run.verification.seal.at_fault}


def labelled(numbers, names, path):
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    data = pa.table({"id": list(range(len(numbers))), "label": numbers})
    pq.write_table(data.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})}), path)
    return path


def test_sealed_parquet_verifies_as_save_to_disk_on_another_pyarrow_and_one_byte_is_traced(project):
    datasets = pytest.importorskip("datasets")
    matrix = default_matrix()
    cell = next(one for one in matrix.cells if one.name == "datasets-3.6.0-pyarrow-21")
    pins = [word for pin in cell.requirements for word in ("--with", pin)]
    count = 90
    data = pa.table(
        {
            "text": [f"visit {row}." for row in range(count)],
            "codes": pa.array([list(range(row % 4)) for row in range(count)], pa.list_(pa.int32())),
            "score": pa.array([[None, -0.0, float("nan"), 0.1][row % 4] for row in range(count)], pa.float32()),
            "seen": pa.array([1_700_000_000_123_456_789 + row for row in range(count)], pa.timestamp("ns", "UTC")),
            "meta": [{"day": dt.date(2024, 1, 1 + row % 28), "blob": bytes([row])} for row in range(count)],
        }
    )
    pq.write_table(data, project.folder / "visits.parquet")
    output = project.run("seal", "visits.parquet", "visits.seal", *pins, "--as-of", matrix.as_of, status=0)
    assert "pyarrow 21.0.0" in output and pa.__version__ != "21.0.0"
    datasets.Dataset(data).save_to_disk(project.folder / "saved", num_shards=3)
    command = ("verify", "saved", "--against", "visits.seal")
    assert f"pyarrow {pa.__version__}" in project.run(*command, status=0)
    file = project.folder / "saved/data-00001-of-00003.arrow"
    file.write_bytes(file.read_bytes().replace(b"visit 41.", b"visit 41,"))
    assert "row 41  text is not what was sealed  (data-00001-of-00003.arrow)" in project.run(*command, status=1)
    assert differences(project.out) == [(41, "text", "value")]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.arrow", "rows.py", "litdata"])
def test_a_conversion_passes_and_a_changed_value_in_it_does_not(seal, name):
    assert against(seal, ROWS, name)[0].ok
    shutil.rmtree(seal.parent / "copy")
    run, found = against(seal, edited(ROWS, 0, score=-0.0), name)
    assert (run.exit_status, found) == (1, [(0, "score", "value")])
    assert not run.verification.seal.has_sealed_files


@pytest.mark.parametrize("mode", MODES)
def test_changed_missing_and_extra_rows_are_named_as_against_the_source(seal, mode):
    rows = [*ROWS[:10], *edited(ROWS, 60, text="other")[11:], ROWS[3], {**ROWS[0], "id": -1, "text": "", "score": 0.3}]
    run, found = against(seal, rows if mode == "position" else rows[::-1], "rows.jsonl", **MODES[mode])
    checked = run.verification
    assert (checked.damaged, checked.missing, checked.duplicated, checked.extra) == (1, 1, 1, 1)
    assert found[:2] == [(10, "", "lost"), (60, "text", "value")]
    assert at_fault(run) == {"rows.jsonl": "damaged", "part-0.parquet": "lacked"}
    assert "\\x" not in (seal.parent / "out/run.json").read_text(), "a hash is shown as if it were a value"


def test_moved_rows_fail_unless_the_order_is_free(seal):
    run, found = against(seal, [*ROWS[1:], ROWS[0]], "rows.jsonl")
    assert (run.exit_status, found) == (1, [(0, "", "order")])
    assert against(seal, ROWS[::-1], "rows.jsonl", unordered=True)[0].ok


def test_a_copy_may_have_the_order_in_which_libraries_read_the_sealed_files(tmp_path):
    seal = sealed(stored(table(), tmp_path, "parts"), tmp_path)
    rows = pq.read_table(tmp_path / "parts").to_pylist()  # part-10 comes before part-2.
    assert rows != table() and against(seal, rows, "rows.jsonl")[0].ok
    assert against(seal, edited(rows, 50, ok=None), "rows.jsonl")[1] == [(50, "ok", "lost")]


def test_token_ids_are_held_against_a_vocabulary_beside_a_seal(tmp_path):
    rows = [{"input_ids": [row, row + 1]} for row in range(9)]
    seal = sealed(stored(rows, tmp_path), tmp_path)
    assert against(seal, rows, "rows.jsonl", vocab_size=10)[0].ok
    assert against(seal, rows, "rows.jsonl", vocab_size=9)[0].verification.vocabulary.rows_outside == 1


def test_only_the_files_to_blame_are_to_be_fetched(tmp_path):
    (stored(ROWS, tmp_path, "parts") / "README.md").write_text("Visits.")
    seal = sealed(tmp_path / "parts", tmp_path / "parts")
    copy = shutil.copytree(tmp_path / "parts", tmp_path / "copy")
    pq.write_table(pq.read_table(copy / "part-0.parquet"), copy / "part-0.parquet", compression="gzip")
    (copy / "README.md").write_text("Visits!")
    run = dsroundtrip.verify(copy, seal)
    assert run.ok and [file.name for file in run.verification.seal.harmless] == ["part-0.parquet", "README.md"]
    (copy / "README.md").write_text("Visits.")
    pq.write_table(pa.Table.from_pylist(edited(ROWS, 30, ok=None)[25:50]), copy / "part-1.parquet")
    (copy / "part-3.parquet").unlink()
    assert at_fault(dsroundtrip.verify(copy, seal)) == {"part-1.parquet": "changed", "part-3.parquet": "missing"}
    shutil.copy(tmp_path / "parts/part-3.parquet", copy)
    shutil.copy(tmp_path / "parts/part-1.parquet", copy)
    pq.write_table(pa.Table.from_pylist(table(110)[100:]), copy / "part-4.parquet")
    assert at_fault(dsroundtrip.verify(copy, seal)) == {"part-4.parquet": "extra"}
    (copy / "part-4.parquet").unlink()
    shutil.copy(copy / "part-1.parquet", copy / "part-1 (1).parquet")  # It is read first, so the sealed one repeats it.
    assert at_fault(dsroundtrip.verify(copy, seal)) == {"part-1 (1).parquet": "extra"}


def test_files_of_the_same_names_with_other_shards_are_not_to_be_fetched(seal):
    (copy := seal.parent / "copy").mkdir()
    for part in range(2):
        rows = edited(ROWS, 30, id=-1)[50 * part : 50 * part + 50]
        pq.write_table(pa.Table.from_pylist(rows), copy / f"part-{part}.parquet")
    assert at_fault(dsroundtrip.verify(copy, seal)) == {"part-0.parquet": "damaged"}


def test_a_dropped_or_added_field_is_named_and_can_be_ignored(seal):
    rows = [{"id": row["id"], "text": row["text"], "ok": row["ok"], "more": 1, "nothing": None} for row in ROWS]
    run, _ = against(seal, rows, "rows.jsonl")
    assert run.verification.fields == {"(sealed field 3)": 100, "more": 100}
    assert against(seal, rows, "rows.jsonl", ignore=["score", "more"])[0].ok
    assert against(seal, edited(rows, 5, ok=7), "rows.jsonl", ignore=["score", "more"])[1] == [(5, "ok", "value")]


def test_fields_past_the_slots_and_rows_without_fields_are_still_checked(tmp_path):
    wide = [{f"x{column}": row + column for column in range(40)} for row in range(5)]
    seal = sealed(stored(wide, tmp_path), tmp_path)
    assert against(seal, edited(wide, 2, x39=0), "rows.jsonl")[1] == [(2, "(other fields)", "value")]
    with pytest.raises(DsroundtripError, match="no hash of that field alone"):
        against(seal, wide, "rows.jsonl", ignore=["x39"])
    seal.unlink()
    sealed(stored([[1, 2], None, "a"], tmp_path), tmp_path)
    assert against(seal, [[1, 2], None, "a"], "rows.py")[0].ok
    assert against(seal, [[1, 2], {}, "a"], "rows.jsonl")[1] == [(1, "", "value")]


def test_a_field_with_the_name_of_the_rest_is_still_checked(tmp_path):
    rows = [{"(other fields)": 1, "id": 1}, *[{"id": 2}] * 300, {"(other fields)": 2, "late": 1}]
    seal = sealed(stored(rows, tmp_path), tmp_path)
    assert against(seal, edited(rows, 301, **{"(other fields)": 3}), "rows.jsonl")[0].exit_status == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tolerance": {"score": 1e-3}}, "holds only hashes"),
        ({"ignore": ["text.inner"]}, "no hash of that field alone"),
        ({"key": "other"}, "no hash of that field alone"),
        ({"ignore": list(ROWS[0])}, "leaves no field"),
        ({"name": "rows.csv"}, "is CSV"),
    ],
)
def test_what_hashes_cannot_do_is_refused(seal, options, words):
    with pytest.raises(DsroundtripError, match=words):
        against(seal, ROWS, **options)


def test_label_names_count_and_their_numbers_are_a_conversion(tmp_path):
    seal = sealed(labelled([0, 1, 1], ["tabby", "poodle"], tmp_path / "a.parquet"), tmp_path)

    def found(numbers, names):
        run = dsroundtrip.verify(labelled(numbers, names, tmp_path / "b.parquet"), seal)
        return {(one.detail, one.severity) for one in run.findings}

    assert found([0, 1, 1], ["tabby", "poodle"]) == set()
    assert found([1, 0, 0], ["poodle", "tabby"]) == {("label numbers", "converts")}
    for names in (["poodle", "tabby"], ["tabby", "pug"]):
        assert found([0, 1, 1], names) == {("label names", "corrupts"), ("hash", "corrupts")}
    run, _ = against(seal, [{"id": row, "label": label} for row, label in enumerate([0, 1, 1])], "rows.jsonl")
    assert run.ok and "has none to compare" in run.notes[0]
    assert not any(word in seal.read_bytes() for word in (b"tabby", b"poodle", b'"label"', b'"id"'))
    with pytest.raises(DsroundtripError, match="seals other rows"):
        sealed(labelled([0, 1, 1], ["poodle", "tabby"], tmp_path / "a.parquet"), tmp_path)


def test_a_tensor_that_is_stored_flat_keeps_its_shape(tmp_path):
    def tensors(shape):
        column = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(12).reshape(2, *shape))
        pq.write_table(pa.table({"x": column}), tmp_path / "x.parquet")
        return tmp_path / "x.parquet"

    seal = sealed(tensors((2, 3)), tmp_path)
    assert against(seal, [{"x": grid} for grid in np.arange(12).reshape(2, 2, 3).tolist()], "rows.jsonl")[0].ok
    assert dsroundtrip.verify(tensors((3, 2)), seal).verification.damaged == 2


def test_a_value_without_a_hash_is_not_sealed_and_does_not_pass(project):
    project.file("rows.py", "samples = [{'x': 1}, {'x': 2}]")
    project.run("seal", "rows.py", "rows.seal", status=0)
    project.file("odd.py", "samples = [{'x': 1}, {'x': object()}]")
    for command in (("verify", "odd.py", "--against", "rows.seal"), ("seal", "odd.py", "odd.seal")):
        assert "from row 1 on: odd.py: a value of the type object cannot be hashed" in project.run(*command, status=2)
    assert not (project.folder / "odd.seal").exists()


@pytest.mark.parametrize("content", [b'{"x": 1}\n{"x": \n', b""])
def test_what_is_unreadable_or_empty_is_not_sealed(project, content):
    project.file("rows.jsonl", content)
    before = snapshot(project.folder).keys()
    assert "Nothing was sealed" in project.run("seal", "rows.jsonl", "rows.seal", status=1 if content else 2)
    assert "takes only" in project.run("seal", "rows.jsonl", "rows.seal", "--allow", "unreadable", status=2)
    with pytest.raises(DsroundtripError, match="Nothing was sealed"):
        sealed(project.folder / "rows.jsonl", project.folder)
    assert snapshot(project.folder).keys() == before


def test_no_file_is_overwritten_but_a_seal_of_the_same_rows(seal, tmp_path):
    before = seal.read_bytes()
    for rows in (edited(ROWS, 99, ok=None), ROWS[:-1], edited(ROWS, 5, more=1)):
        with pytest.raises(DsroundtripError, match="seals other rows"):
            sealed(stored(rows, tmp_path), tmp_path)
    assert seal.read_bytes() == before
    sealed(stored([dict(reversed(row.items())) for row in ROWS], tmp_path), tmp_path)
    assert seals.open_seal(str(seal)).about.format == "JSON Lines"
    for content, words in ((b"my notes", "is not a seal"), (before[:-1], "delete it first")):
        seal.write_bytes(content)
        with pytest.raises(DsroundtripError, match=words):
            sealed(tmp_path / "parts", tmp_path)
        assert seal.read_bytes() == content
    for name, words in ((tmp_path / "rows.jsonl", "must end in .seal"), (tmp_path / "no/a.seal", "cannot be written")):
        with pytest.raises(DsroundtripError, match=words):
            dsroundtrip.seal(tmp_path / "parts", name)


def test_a_write_that_fails_leaves_the_earlier_seal(seal, monkeypatch):
    def fail(_):
        raise OSError("the disk is full")

    before = seal.read_bytes(), sorted(seal.parent.iterdir())
    monkeypatch.setattr(seals.os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        sealed(seal.parent / "parts", seal.parent)
    assert (seal.read_bytes(), sorted(seal.parent.iterdir())) == before


def test_a_cut_altered_or_newer_seal_is_refused(project):
    project.rows(ROWS[:2])
    project.run("seal", "rows.jsonl", "rows.seal", status=0)
    whole, said = (project.folder / "rows.seal").read_bytes(), collections.Counter()
    for at in (*range(len(seals.FIRST_LINE)), *range(len(whole) - 1, len(seals.FIRST_LINE), -7)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            with pytest.raises(DsroundtripError) as error:
                seals.open_seal(str(project.file("bad.seal", content)))
            said["its checksum is wrong" in str(error.value)] += 1
    assert said[False] == len(seals.FIRST_LINE) + 1
    project.file("bad.seal", whole.replace(b"seal 1\n", b"seal 2\n"))
    assert "has format 2" in project.run("verify", "rows.jsonl", "--against", "bad.seal", status=2)


def test_a_split_is_sealed_without_the_files_of_others_and_is_remembered(project):
    project.rows(ROWS[:5], "hub/data/train-00000-of-00001.jsonl")
    project.rows(ROWS[5:9], "hub/data/test-00000-of-00001.jsonl")
    project.file("hub/README.md", "Visits.")
    project.run("seal", "hub", "test.seal", status=2)
    assert "4 rows and 2 files" in project.run("seal", "hub", "test.seal", "--split", "test", status=0)
    project.file("pyproject.toml", '[tool.dsroundtrip]\nignore = ["text"]\ntolerance = 1e-3\n')
    project.run("verify", "hub", "--against", "test.seal", status=0)
    project.rows(edited(ROWS, 6, text="")[5:9], "hub/data/test-00000-of-00001.jsonl")
    output = project.run("verify", "hub", "--against", "test.seal", status=1)
    assert "Fetch again: data/test-00000-of-00001.jsonl." in output


def test_a_dataset_and_its_seal_may_lie_in_a_bucket(tmp_path, s3):
    url = s3.upload(stored(ROWS, tmp_path, "parts"))
    seal = s3.upload(sealed(url, tmp_path), "parts/data.seal")
    for copy in (url, tmp_path / "parts"):
        run = dsroundtrip.verify(copy, seal)
        assert run.ok and run.verification.seal.has_sealed_files and not run.verification.seal.harmless
    s3.put("parts/part-2.parquet", s3.get("parts/part-1.parquet"))
    assert at_fault(dsroundtrip.verify(url, seal)) == {"part-2.parquet": "changed"}
    assert "part-2.parquet have the same bytes" in dsroundtrip.verify(url).findings[0].message
    with pytest.raises(DsroundtripError, match="Name a local file"):
        dsroundtrip.seal(url, seal)
