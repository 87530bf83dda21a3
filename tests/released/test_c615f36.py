"""Files that the commit c615f36 wrote still open and gate. `write_files.py` made them: never edit them."""

import json
import shutil
from pathlib import Path

import pytest

import toy_package as toy
from released.inputs import toy_wheels

RELEASED = Path(__file__).parent / "c615f36"
OWN_STORE = ("check", "--adapter", "store.py", "--baseline", "known.toml", "--examples", 0)
# The command, and an edit of the store that harms other values.
GATES = {
    "samples": (("check",), ("float(np.float32(value))", "value * 1000")),
    "corpus": (OWN_STORE, ("[:2]", "[-2:]")),
    "history": (OWN_STORE, ("taken + 1", "taken + 2")),
}


def copy(name, project):
    shutil.copytree(RELEASED / name, project.folder, dirs_exist_ok=True)


@pytest.mark.parametrize("name", GATES)
def test_a_baseline_passes_the_same_store_and_fails_one_that_got_worse(project, name):
    command, edit = GATES[name]
    copy(name, project)
    project.run(*command, status=0)
    assert "known" in {finding["status"] for finding in project.record["findings"]}
    project.file("store.py", (RELEASED / name / "store.py").read_text().replace(*edit))
    project.run(*command, status=1)
    assert {"new", "changed"} & {failure["change"] for failure in project.record["gate"]}


def test_a_matrix_baseline_passes_the_same_cells_and_fails_a_mended_one(project):
    copy("matrix", project)
    toy_wheels(project.folder)
    project.use_own_cache()
    gate = ("matrix", "--matrix", "matrix.toml", "--examples", 0)
    project.run(*gate, status=0)
    toy_wheels(project.folder, new_stored=toy.HONEST)
    project.run(*gate, "--cell", "new", "--no-cross", status=1)
    assert {failure["change"] for failure in project.record["gate"]} == {"fixed"}


def test_a_baseline_of_the_default_matrix_keeps_the_litdata_that_it_holds(project):
    copy("default-matrix", project)
    output = project.run("matrix", "--quick", status=0)
    assert {finding["cell"] for finding in project.record["findings"]} == {"litdata-0.2.76-pyarrow-27"}
    assert "litdata-0.2.78-pyarrow-27" in output


@pytest.mark.parametrize(
    ("name", "status"), [("samples/run.json", 0), ("samples/verify.json", 1), ("matrix/bump.json", 1)]
)
def test_a_record_renders_again_with_its_verdict_and_findings(project, name, status):
    project.run("report", RELEASED / name, status=status)
    released, record = json.loads((RELEASED / name).read_text()), project.record
    for part in ("findings", "results", "cross"):
        for before, after in zip(released[part], record[part], strict=True):
            assert before.items() <= after.items()
    assert released["findings"] and record["scripts"] == released["scripts"]


@pytest.mark.parametrize(
    ("name", "options", "mend"),
    [("corpus", ("--route", "default"), ("0 if value", "None if value")), ("history", (), (" + 1 ", " "))],
)
def test_a_saved_case_replays(project, name, options, mend):
    copy(name, project)
    replay = ("check", "--adapter", "store.py", "--samples", "case.json", *options)
    project.run(*replay, status=1)
    project.file("store.py", (RELEASED / name / "store.py").read_text().replace(*mend))
    project.run(*replay, status=0)
