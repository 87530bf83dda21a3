"""Each form in which a dataset or a source can come."""

import datetime
import json
import os
import shutil
from pathlib import Path

import pytest

import dsroundtrip
from dsroundtrip import DsroundtripError
from projects import COMMAND
from verify.datasets_on_disk import WRITERS, differences, edited, pa, pq, snapshot, stored, table, verified

ROWS = table()


@pytest.mark.parametrize("name", WRITERS)
def test_a_clean_copy_passes_and_is_left_alone_and_a_change_is_found(tmp_path, name):
    copy = stored(ROWS, tmp_path / "copy", name)
    before = snapshot(copy.parent)
    run = dsroundtrip.verify(copy, stored(ROWS, tmp_path / "source"))
    assert (run.exit_status, run.verification.compared, run.findings) == (0, 300, [])
    changed = stored(edited(ROWS, 0, score=-0.0), tmp_path / "changed")
    run = dsroundtrip.verify(changed, copy, key="id", out=tmp_path / "out")
    assert (run.exit_status, differences(tmp_path / "out")) == (1, [(0, "score", "value")])
    assert snapshot(copy.parent) == before


@pytest.mark.parametrize("name", ["rows.arrow", "saved"])
def test_arrow_against_arrow_sees_the_sign_of_zero(tmp_path, name):
    source = stored(ROWS, tmp_path, "rows.parquet")
    run = dsroundtrip.verify(stored(edited(ROWS, 0, score=-0.0), tmp_path, name), source)
    assert [(one.field, one.rows_affected) for one in run.findings] == [("score", 1)]


def test_a_glob_is_in_natural_order(tmp_path):
    parts = stored(ROWS, tmp_path, "parts")
    assert dsroundtrip.verify(f"{parts}/part-*.parquet", stored(ROWS, tmp_path)).ok


def test_a_missing_numbered_shard_is_seen_without_a_source(tmp_path):
    for number in (0, 2):
        pq.write_table(pa.Table.from_pylist(ROWS[number::3]), tmp_path / f"train-0000{number}-of-00003.parquet")
    (finding,) = dsroundtrip.verify(tmp_path).findings
    assert finding.kind == "lost" and "only 2 are there" in finding.message


def test_a_dataset_dict_names_its_splits(tmp_path):
    datasets = pytest.importorskip("datasets")
    splits = {name: datasets.Dataset.from_list(ROWS) for name in ("train", "validation")}
    datasets.DatasetDict(splits).save_to_disk(str(tmp_path / "all"))
    with pytest.raises(DsroundtripError, match="train, validation"):
        dsroundtrip.verify(tmp_path / "all")


@pytest.mark.parametrize(
    ("cell", "value", "is_same"),
    [
        ("7", 7, True),
        ("7", "7", True),
        ("7.0", 7, True),
        ("1e-3", 0.001, True),
        ("", None, True),
        ("", "", True),
        ("TRUE", True, True),
        ("[1, 2]", [1, 2], True),
        ("007", 7, False),
        ("7 ", "7", False),
        ("", 0, False),
        ("NA", None, False),
        ("0.10000000149", 0.1, False),
        ("9007199254740993", 9007199254740992.0, False),
        ("-0.0", 0.0, False),
        ("[1, 2]", [1], False),
    ],
)
def test_a_cell_is_read_as_what_the_other_side_holds(tmp_path, cell, value, is_same):
    source = stored([{"id": 1, "x": cell}], tmp_path, "rows.csv")
    assert dsroundtrip.verify(stored([{"id": 1, "x": value}], tmp_path), source).exit_status == (not is_same)


@pytest.mark.parametrize("pairing", [{}, {"unordered": True}])
def test_spaces_around_a_cell_matter_only_in_text(tmp_path, pairing):
    (tmp_path / "spaced.csv").write_text("n,ok,day,name\n 7 , true, 2024-01-31, a\n1.5 ,false ,2024-02-01 , b\n")
    days = datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)
    rows = [{"n": 7.0, "ok": True, "day": days[0], "name": " a"}, {"n": 1.5, "ok": False, "day": days[1], "name": "b"}]
    dataset = stored(rows, tmp_path, "rows.parquet")
    dsroundtrip.verify(dataset, tmp_path / "spaced.csv", out=tmp_path / "out", **pairing)
    assert differences(tmp_path / "out") == [(1, "name", "value")]


def test_a_cell_that_only_the_users_code_can_parse_says_so(project):
    project.file("local.csv", "id;price\n1;1.234,5\n")
    output = project.run("verify", project.rows([{"id": 1, "price": 1234.5}]), "--against", "local.csv", status=1)
    assert "give that code as a Python source" in output
    assert "cannot be restored" not in output


def test_rows_that_a_caller_holds_can_be_the_source(tmp_path):
    dataset = stored(ROWS, tmp_path)
    assert dsroundtrip.verify(dataset, iter(ROWS[::-1]), key="id").ok
    assert dsroundtrip.verify(dataset, iter(edited(ROWS, 5, id=5.0))).findings[0].kind == "type"


@pytest.mark.usefixtures("real_workers")
def test_a_python_source_sees_the_users_own_cache(project):
    project.variables["HF_HOME"] = str(project.folder / "mine")
    project.file("source.py", "import os\nsamples = [{'home': os.environ['HF_HOME']}]")
    project.run("verify", project.rows([{"home": project.variables["HF_HOME"]}]), "--against", "source.py", status=0)


def test_declared_coercions_fail_nothing_and_a_widened_dtype_does(tmp_path):
    np = pytest.importorskip("numpy")
    rows = [{"v": np.array([row, 0.5], "float32")} for row in range(5)]
    run = dsroundtrip.verify(stored(rows, tmp_path, "rows.parquet"), rows)
    assert run.ok and run.declared
    widened = stored([{"v": row["v"].tolist()} for row in rows], tmp_path, "rows.arrow")
    assert [one.kind for one in dsroundtrip.verify(widened, rows).findings] == ["dtype"]


def test_allow_sets_aside_only_what_it_names(tmp_path):
    converted = edited(ROWS, 8, score=1)
    assert verified(tmp_path, converted, ROWS)[0].exit_status == 1
    assert verified(tmp_path, converted, ROWS, allow=["converts"])[0].exit_status == 0
    assert verified(tmp_path, edited(converted, 9, score=1), ROWS, allow=["converts"])[0].exit_status == 1


@pytest.mark.parametrize(
    ("change", "allowed", "second_line"),
    [
        ({"score": 0.123456789}, "lost", 'Damage: "score" rounded in 1 row.'),
        ({"score": 9.0}, "lost", 'Damage: "score" changed in 1 row.'),
        ({"score": 9.0}, "value", 'Damage: "codes" cut short in 1 row.'),
        # A conversion that fails must not make the verdict say that nothing is lost.
        ({"codes": [1.0, 2]}, "lost", 'What differs: "codes" an int read as a float in 1 row.'),
    ],
)
def test_the_verdict_names_the_harm_that_fails_before_an_allowed_one(project, change, allowed, second_line):
    row = {"codes": [1, 2], "score": 0.123456789012345}
    source = stored([row, row], project.folder)
    dataset = stored([row | {"codes": [1]}, row | change], project.folder / "damaged")
    output = project.run("verify", dataset, "--against", source, "--allow", allowed, status=1)
    first, second, *_ = output.splitlines()
    assert first.startswith("NOT INTACT") and first.endswith("damage that you allow.") and second == second_line


@pytest.mark.skipif(os.geteuid() == 0 and not shutil.which("setpriv"), reason="root may write anywhere")
def test_a_read_only_folder(project):
    dataset = stored(ROWS, project.folder, "litdata-zstd")
    for path in (*dataset.iterdir(), dataset):
        path.chmod(0o555)
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    arguments = ("verify", dataset, "--against", project.rows(ROWS))
    project.run(*arguments, status=0, command=[*as_a_user, *COMMAND])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("gone", "there is no file gone"),
        ("'*.csv'", "no file matches"),
        ("ftp://127.0.0.1/data", "ftp:// is not read"),
        (".", "name another folder with --out"),
        ("rows.jsonl --key id", "Add --against"),
        ("rows.jsonl --against rows.jsonl --key id --unordered", "Give one of the two"),
        ("rows.jsonl --against rows.jsonl --key idd", "Did you mean 'id'"),
        ("rows.jsonl --against bad.jsonl", "the source cannot be read: bad.jsonl, line 1"),
        ("rows.jsonl --adapter litdata", "is JSON Lines data"),
        ("empty.jsonl --against empty.jsonl", "there is no row to check"),
        ("empty.jsonl", "there is no row to check"),
        ("mixed", "Name the files of one format"),
        ("hive", "the column 'year'"),
        ("unfinished", "no index.json"),
        ("rows.parquet --with numpy --python .", "Give one of the two"),
    ],
)
def test_what_cannot_be_verified_exits_2_with_its_cause(project, arguments, words):
    project.rows(ROWS)
    empty = ("empty.jsonl", "rows.parquet", "mixed/a.csv", "mixed/a.jsonl", "hive/year=1/a.csv")
    for name in (*empty, "unfinished/chunk-0-0.bin"):
        project.file(name, "")
    project.file("bad.jsonl", "{'id': 1}")
    assert words in project.run("verify", *arguments.replace("'", "").split(), status=2)


def test_the_record_renders_again_and_keeps_its_differences(project):
    project.run("verify", project.rows(ROWS[1:], "cut.jsonl"), "--against", project.rows(ROWS), status=1)
    assert "1 of 300 rows is missing" in project.run("report", project.out, status=1)
    assert differences(project.out) == [(0, "", "lost")]
    assert "1 of 300 rows is missing" in (project.out / "summary.md").read_text()
    assert 'failures="1"' in (project.out / "junit.xml").read_text()
    assert json.loads((project.out / "run.json").read_text())["verification"]["dataset"]["rows"] == 299
    assert not [path for path in project.out.iterdir() if path.name.startswith(".dsrt-")]


def test_a_chunk_that_has_been_read_is_let_go(tmp_path):
    chunks = pytest.importorskip("dsroundtrip.adapters.litdata.chunks")
    folder = stored(table(600), tmp_path, "litdata")
    assert sum(len(batch.rows()) for shard in chunks.shards(str(folder), {}) for batch in chunks.batches(shard)) == 600
    assert str(folder) not in Path("/proc/self/maps").read_text()
