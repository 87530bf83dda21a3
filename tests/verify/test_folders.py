"""Which files of a folder count, and what the folder says about files that are gone."""

import json
from pathlib import Path

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip import DsroundtripError
from dsroundtrip.commands.verify_sides import find_source
from dsroundtrip.runtime.sources.locating import locate
from verify.datasets_on_disk import differences, edited, pa, pq, stored, table
from verify.hub_folders import touch, write_parquet

ROWS = table(30)
LINE = json.dumps(ROWS[0]) + "\n"


@pytest.mark.parametrize(
    ("pattern", "is_gap"), [("data/train-*", True), ("data/*", True), ("d*", True), ("data/train-00000-*", False)]
)
def test_a_glob_misses_a_numbered_file_that_it_would_match(tmp_path, pattern, is_gap):
    touch(tmp_path, "data/train-00000-of-00003.csv", "data/train-00002-of-00003.csv")
    assert bool(locate(pattern, tmp_path).gaps) == is_gap
    touch(tmp_path, "data/train-00001-of-00003.csv")
    assert not locate(pattern, tmp_path).gaps and not locate("data/train-0000[01]*", tmp_path).gaps


def test_a_summary_file_is_held_against_the_files(tmp_path):
    footers = []
    for number in range(3):
        rows = edited(ROWS, 0, id=-number)  # Files with the same bytes would be a finding of their own.
        footers.append(pq.read_metadata(write_parquet(rows, tmp_path / f"part.{number}.parquet")))
        footers[-1].set_file_path(f"part.{number}.parquet")
    pq.write_metadata(pa.Table.from_pylist(ROWS).schema, tmp_path / "_metadata", footers)
    assert dsroundtrip.verify(tmp_path).exit_status == 0
    write_parquet(ROWS[1:], tmp_path / "part.1.parquet")
    assert "counts 30 rows" in dsroundtrip.verify(tmp_path).findings[0].message
    (tmp_path / "part.1.parquet").unlink()
    (finding,) = dsroundtrip.verify(tmp_path).findings
    assert "part.1.parquet, which is not there" in finding.message
    assert finding.title == "Files of the dataset are missing"


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ("data/a.parquet metadata/v1.metadata.json", "an Iceberg table"),
        ("a.parquet .hoodie/hoodie.properties", "a Hudi table"),
        ("a.jsonl b.jsonl.bz2", r"holds b\.jsonl\.bz2"),
    ],
)
def test_a_folder_whose_files_are_not_its_rows_is_refused_by_name(tmp_path, names, words):
    with pytest.raises(DsroundtripError, match=words):
        locate(".", touch(tmp_path, *names.split()))


@pytest.mark.parametrize(
    ("name", "text", "outcome"),
    [
        ("_b.jsonl", LINE, "read"),
        ("_more/b.jsonl", LINE, "read"),
        ("b.json", LINE, "read"),
        ("b.json", json.dumps(ROWS), "read"),
        ("b.json", '[{"other": 1}]', "not checked"),
        ("b.json", '{"id": 1, "other": 1}', "not checked"),
        ("_b.csv", "id\n1\n", "not checked"),
        ("b.avro", "", "not checked"),
        ("meta.json", '{"rows": 1}', "ignored"),
        ("labels.json", '["cat", "dog"]', "ignored"),
        ("dataset_info.json", LINE, "ignored"),
        (".a.jsonl", LINE, "ignored"),
        ("_SUCCESS", "", "ignored"),
    ],
)
def test_no_file_of_rows_is_dropped_from_a_source(project, name, text, outcome):
    project.file("source/a.jsonl", LINE)
    project.file(f"source/{name}", text)
    source = find_source(str(project.folder / "source"), None)
    assert ("read" if len(source.paths) == 2 else "not checked" if source.gaps else "ignored") == outcome


@pytest.mark.parametrize(("name", "status"), [("_b.jsonl", 1), ("b.json", 1), ("_b.parquet", 2)])
def test_a_dataset_that_lacks_such_a_file_does_not_pass(tmp_path, name, status):
    form = f"rows{Path(name).suffix}"
    stored(ROWS[20:], tmp_path / "source", form).rename(tmp_path / "source" / name)
    stored(ROWS[:20], tmp_path / "source", "rows.jsonl" if name == "b.json" else form)
    assert dsroundtrip.verify(stored(ROWS[:20], tmp_path), tmp_path / "source", key="id").exit_status == status


def test_json_shards_of_one_row_are_read(project):
    project.rows(ROWS[:27], "parts/part-0.json")
    project.rows(ROWS[27:28], "parts/part-1.json")
    project.file("parts/part-2.json", json.dumps(ROWS[28]))
    project.file("parts/part-3.json", json.dumps(ROWS[29], indent=1))
    project.file("parts/stats.json", '{"rows": 30}')
    assert dsroundtrip.verify(project.folder / "parts", ROWS).exit_status == 0
    assert dsroundtrip.verify(project.folder / "parts/part-1.json", ROWS[28:29]).verification.dataset.rows == 1
    with pytest.raises(DsroundtripError, match="must hold a list"):
        dsroundtrip.verify(project.file("wrapped.json", json.dumps({"data": ROWS})))


def test_a_column_that_the_first_file_lacks_is_lost_in_a_dataset_and_kept_in_a_source(tmp_path):
    rows = [{"id": 0}, {"id": 1, "note": "late"}]
    for number, row in enumerate(rows):
        write_parquet([row], tmp_path / "parts" / f"{number}.parquet")
    assert dsroundtrip.verify(tmp_path / "parts").exit_status == 1
    dsroundtrip.verify(tmp_path / "parts", rows, out=tmp_path / "out")
    assert (1, "note", "lost") in differences(tmp_path / "out")
    assert dsroundtrip.verify(stored(rows, tmp_path), tmp_path / "parts").exit_status == 0


def test_a_litdata_index_that_is_cut_after_it_names_its_loader_is_a_flaw(tmp_path):
    index = {"chunks": [{"filename": "a.parquet", "chunk_bytes": 0}], "config": {"item_loader": "ParquetLoader"}}
    (touch(tmp_path, "a.parquet") / "index.json").write_text(json.dumps(index))
    assert not locate(".", tmp_path).flaws
    (tmp_path / "index.json").write_text(json.dumps(index)[:-1])
    assert "is cut or damaged" in locate(".", tmp_path).flaws[0]


def test_a_hole_in_the_numbers_is_a_lost_file_unless_a_source_shows_every_row(tmp_path):
    (folder := tmp_path / "shards").mkdir()
    for number in (0, 1, 3):
        np.savez(folder / f"part-{number:03}.npz", id=np.arange(2) + 2 * number)
    for source, status in (([0, 1, 2, 3, 6, 7], 0), (range(8), 1), (None, 1)):
        run = dsroundtrip.verify(folder, source and [{"id": np.int64(number)} for number in source])
        said = run.notes if status == 0 else [finding.message for finding in run.findings]
        assert run.exit_status == status and any("part-002.npz is not there" in text for text in said)
