"""No report says that more was checked than was."""

import pytest

import dsroundtrip
from verdicts.stores import CHECK, CHECK_ROWS, IS_NEW, column, harming, matrix

REPORTS = ("run.json", "summary.md", "junit.xml", "index.html")


@pytest.mark.parametrize("broken", ["store.py", "rows.jsonl"])
def test_a_run_that_could_not_be_done_leaves_no_earlier_pass(project, broken):
    project.store()
    project.rows(column(1, 2))
    project.run(*CHECK_ROWS, status=0)
    passed = {path: path.read_bytes() for path in map(project.out.joinpath, REPORTS)}
    notes = project.file("dsroundtrip-report/notes.txt", "someone else's file")
    project.file(broken, "{ cut off")
    project.run(*CHECK_ROWS, status=2)
    assert [path.name for path, content in passed.items() if path.exists() and path.read_bytes() == content] == []
    assert notes.exists()
    project.run("report", project.out / "run.json", "--out", "again", status=2)


def test_a_quick_run_is_not_the_whole_matrix(project, releases):
    project.store(families=["uniform-scalars"])
    command = matrix(project, {"one": releases[0]})
    project.run(*command, "--out", "whole", status=0)
    project.run("report", "whole/run.json", "--whole-matrix", status=0)
    project.run(*command, "--quick", "--out", "part", status=0)
    assert "quick" in project.run("report", "part/run.json", "--whole-matrix", status=2)


def test_a_shared_result_names_the_cell_that_did_the_work(project, releases):
    project.store(IS_NEW)
    project.rows(column(1, 2))
    cells = {"first": releases[0], "same": releases[0], "other": releases[1]}
    project.run(*matrix(project, cells, samples=["rows.jsonl"]), status=0)
    shared = {result["cell"]: result["shared_with"] for result in project.record["results"] if result["cell"] in cells}
    assert shared == {"first": None, "same": "first", "other": None}


def test_assert_roundtrip_runs_the_adapter_as_its_file_now_stands(project):
    dsroundtrip.assert_roundtrip(project.store(), column(1, 2))
    with pytest.raises(AssertionError, match="came back as 0"):
        dsroundtrip.assert_roundtrip(project.store(harming(x="0")), column(1, 2))
    dsroundtrip.assert_roundtrip(project.store(), column(1, 2))


def test_a_record_that_lacks_an_adapter_is_not_the_whole_matrix(project, releases):
    project.store()
    project.store(harming(x="0"), name="other.py")
    project.rows(column(1, 2))
    command = matrix(project, {"one": releases[0]}, ["store.py", "other.py"], ["rows.jsonl"])
    project.run(*command, "--adapter", "store.py", "--out", "part", status=0)
    assert "other.py in one" in project.run("report", "part/run.json", "--whole-matrix", status=2)


LARGE = "import numpy as np\nsamples = [{'x': np.random.default_rng(0).integers(0, 255, 5_000_000, 'uint8')}]"
FLIPS = "item ^ (np.arange(item.size) == 3_123_456).astype('uint8')"


def test_one_wrong_element_of_a_large_array_is_named_in_a_small_report(project):
    project.store(harming("after", x=FLIPS))
    assert '["x"][3123456]' in project.run(*CHECK, "--samples", project.file("mine.py", LARGE), status=1)
    assert sum(file.stat().st_size for file in project.out.rglob("*")) < 1 << 20
    project.run_script(project.finding("value"), status=1)


def test_a_large_case_that_is_not_shrunk_has_a_note_in_place_of_a_script(project):
    project.store(harming("after", x=FLIPS))
    options = ("--samples", project.file("mine.py", LARGE), "--allow", "value")
    assert "has no script" in project.run(*CHECK, *options, status=0)
    assert sum(file.stat().st_size for file in project.out.rglob("*")) < 1 << 20
