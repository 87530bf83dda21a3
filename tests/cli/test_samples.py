"""`check --samples`, from files as people really save them."""

import sys
from pathlib import Path

import pytest

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.corpus import user_data
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from dsroundtrip.runtime.sources.locating import locate
from dsroundtrip.runtime.sources.samples import SampleLoader
from dsroundtrip.worker.reading import picking
from verify.datasets_on_disk import differences, stored, table

pytestmark = pytest.mark.usefixtures("api_in_process")

CHECK = ("check", "--adapter", "store.py", "--samples")
LINES = '{"text": "caf\u00e9\u2028"}\n{"text": null}\n'
NONE_TO_ZERO = "def after(rows):\n    return [{k: 0 if v is None else v for k, v in row.items()} for row in rows]"


def loaded(path):
    with SampleLoader(prepare(CellSpec("local", interpreter=Path(sys.executable)), print), print) as loader:
        return loader.load(locate(str(path), path.parent))[0]


@pytest.mark.parametrize(
    "content",
    [LINES, "\ufeff" + LINES, LINES.replace("\n", "\r\n"), LINES.replace("\n", "\r"), LINES.strip(), f"\n{LINES} \n\n"],
)
def test_editors_habits_change_nothing(tmp_path, content):
    (tmp_path / "rows.JSONL").write_bytes(content.encode())
    assert loaded(tmp_path / "rows.JSONL").rows == [{"text": "caf\u00e9\u2028"}, {"text": None}]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.jsonl", b'{"a": 1}\n\n{"a": }\n', "rows.jsonl, line 3"),
        ("rows.jsonl", LINES.encode("utf-16"), "Save the file as UTF-8"),
        ("rows.jsonl", '{"a": 1}\n{"a": "\u00e9"}'.encode("cp1252"), "line 2: this is not UTF-8"),
        ("rows.jsonl", b'[\n{"a": 1}\n]', "name the file .json"),
        ("rows.json", b'{"a": 1}', "name the file .jsonl"),
        ("rows.csv", b"a,b\n1,2\n3\n", "rows.csv, line 3: it has 1 cells"),
        ("rows.json", b"[" * 200 + b"]" * 200, "more than 100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_names_its_cause(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DsroundtripError, match=words):
        loaded(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("rows.jsonl", "", "holds no samples"),
        ("rows.xlsx", "a,b", "Name a file of JSON Lines"),
        ("mine.py", "row = {}\nrow['self'] = row\nsamples = [row]", "row 0: a value contains itself"),
        ("mine.py", "def samples():\n    yield {}\n    raise KeyError('gone')", "mine.py, line 3"),
        ("mine.py", "rows = []", "nothing named 'samples'"),
        ("mine.py", "samples = {'a': [1]}", "it is a dict"),
    ],
)
def test_unusable_samples_exit_2(project, name, content, words):
    project.store()
    project.file(name, content)
    assert words in project.run(*CHECK, name, status=2)


@pytest.mark.parametrize("source", ["data/mine.py", "data/mine.py:lazy", "data.mine:generated"])
def test_python_sources(project, source):
    project.store(NONE_TO_ZERO)
    rows = "samples = [{'n': 1}, {'n': None}]\nlazy = iter(samples)\ndef generated():\n    yield from samples"
    project.file("data/mine.py", rows)
    project.run(*CHECK, source, status=1)
    assert project.finding("value")["path"] == '[1]["n"]'


def test_one_odd_row_among_many_is_named_with_its_field(project):
    project.store(NONE_TO_ZERO)
    project.rows({"id": row, "score": None if row == 4321 else 0.5} for row in range(5000))
    assert 'row 4321, ["score"]: None came back as 0' in project.run(*CHECK, "rows.jsonl", status=1)


@pytest.mark.parametrize("name", ["rows.jsonl.zst", "rows.json", "rows.arrow", "parts", "saved", "litdata"])
def test_samples_come_in_every_form_that_verify_reads(tmp_path, name):
    assert loaded(stored(table(), tmp_path, name)).rows == table()


def test_past_its_limit_it_picks_rows_of_every_layout(project, monkeypatch):
    monkeypatch.setattr(picking, "MOST_ROWS", 3000)
    project.store(NONE_TO_ZERO)
    project.file("rows.jsonl", b'{"n": 1}\n' * 3005 + b'{"n": null}\n{"n": 1}\n')
    output = project.run(*CHECK, "rows.jsonl", status=1)
    assert "Of its 3,007 rows, 101 were picked" in output and "dsroundtrip verify" in output
    assert "in 1 of 101 picked rows" in output and differences(project.out) == [(3005, "n", "value")]


@pytest.mark.usefixtures("real_workers")
def test_one_python_source_does_not_see_what_another_did(project):
    project.store()
    for name in "ab":
        project.file(f"{name}.py", "import os\nassert 'SEEN' not in os.environ\nos.environ['SEEN'] = ''\nsamples = [1]")
    project.run(*CHECK, "a.py", "--samples", "b.py", status=0)


def test_each_layout_goes_first(project):
    project.store("def before(samples):\n    return [{key: row.get(key) for key in samples[0]} for row in samples]")
    project.rows([{"a": 1, "b": 2}, {"a": 3, "b": 4}, {"a": 5}])
    project.run(*CHECK, "rows.jsonl", status=1)
    assert project.finding("lost")["orders"] == ["row 2 first"]


def test_layouts_past_the_limit_are_said_to_be_left_out():
    examples, notes = user_data.examples_of([{f"key{number}": 1} for number in range(250)], "rows")
    assert sum(len(example.cases) for example in examples) == user_data.MOST_LAYOUTS
    assert "250 distinct layouts" in notes[0]


OTHER_TYPES = """
import dataclasses, decimal

@dataclasses.dataclass
class Visit:
    day: int

class Attributes(dict):
    pass

class Empty:
    pass

samples = [{"price": decimal.Decimal("1.10"), "tags": {1}, "visit": Visit(1), "more": Attributes(a=1), "it": Empty()}]
"""


def test_other_types_are_compared(project):
    project.file("mine.py", OTHER_TYPES)
    project.store()
    project.run(*CHECK, "mine.py", status=0)
    changes = """
        def after(rows):
            for row in rows:
                row.update({key: change(row[key]) for key, change in CHANGES.items() if key in row})
            return rows
        CHANGES = {"price": lambda it: it.normalize(), "tags": lambda it: set(), "more": dict}
        CHANGES["visit"] = lambda it: type(it)(2)
    """
    project.store(changes)
    project.run(*CHECK, "mine.py", status=1)
    assert project.kinds == {"dtype", "lost", "value", "type"}
    for finding in project.record["findings"]:
        project.run_script(finding, status=1)


@pytest.mark.usefixtures("real_workers")
def test_without_an_adapter_it_says_which_ones_keep_a_parquet_files_rows(project):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    pytest.importorskip("pandas")
    pq.write_table(pa.table({"n": [1, None]}), project.folder / "rows.parquet")
    output = project.run("check", "--samples", "rows.parquet", status=1)
    lines = output[output.index("FAILED: ") :].splitlines()  # Progress comes before it.
    picked = lines[0].partition("Pick ")[2]
    assert "parquet" in picked and "pandas" not in picked and "your 2 rows come back intact" in picked
    assert ["converts", "pandas"] in [line.split()[:2] for line in lines]
    assert "n: None and NaN exchanged in 1 of 2 rows" in output


def test_an_adapter_can_import_its_own_project(project):
    project.store(name="src/mine/storage.py")
    project.file("src/mine/__init__.py", "")
    project.file("checks/store.py", "from mine.storage import read, write")
    project.rows([{"n": 1}])
    project.run("check", "--adapter", "checks/store.py", "--samples", "rows.jsonl", "--with", "numpy", status=0)
