"""Files that the commit 2171623 wrote still open and gate. `write_files.py` made them: never edit them."""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

import toy_package as toy
from dsroundtrip.core.model import EDITION
from released.inputs import ENVELOPE_SAMPLES, LATER_CHECKS, OTHER_GATES, toy_wheels

RELEASED = Path(__file__).parent / "2171623"
# The command, and an edit of the store that harms more values.
GATES = {
    "samples": (("check",), ("else value", "else value[:1] if type(value) is list else value")),
    "corpus": (("check", "--adapter", "store.py", "--baseline", "known.toml", "--seed", 1), ("[:2]", "[-1:]")),
}
ROUNDS = 'float(np.float32(row["score"]))'
MATRIX = ("matrix", "--matrix", "matrix.toml", "--seed", 1)


def copy(name, project):
    shutil.copytree(RELEASED / name, project.folder, dirs_exist_ok=True)


def changes(project):
    return {failure["change"] for failure in project.record["gate"]}


def statuses(project):
    return {finding["status"] for finding in project.record["findings"]}


def cannot_tell(project, *command):
    """Nothing changed that format 1 holds, and it does not hold what a known fault reads."""
    output = project.run(*command, status=2)
    record = project.record
    (sentence,) = record["unchecked"]
    assert "format 1" in sentence and sentence.endswith(record["update_command"]) and "--update" in sentence
    assert not record["gate"] and not record["errors"] and "known" in statuses(project)
    return output


def version_of(baseline):
    table = tomllib.loads(baseline.read_text())
    return table["format"], table.get("edition")


@pytest.mark.parametrize("name", GATES)
def test_a_baseline_knows_the_same_store_and_fails_a_changed_or_mended_one(project, name):
    command, edit = GATES[name]
    copy(name, project)
    cannot_tell(project, *command)
    project.file("store.py", (RELEASED / name / "store.py").read_text().replace(*edit))
    project.run(*command, status=1)
    assert "changed" in changes(project)
    families = ["uniform-scalars", "ragged-lists", "ragged-tuples", "none-fields"]
    project.store(families=families)
    project.run(*command, status=1)
    assert changes(project) == {"fixed"}
    assert (project.folder / "known.toml").read_bytes() == (RELEASED / name / "known.toml").read_bytes()


def test_a_fault_that_gets_worse_in_place_never_passes(project):
    copy("later-checks", project)
    gate = ("check", *LATER_CHECKS["order-beside-known"], "--baseline", "order-beside-known.known.toml")
    rounding = (project.folder / "stores.py").read_text()
    multiplying = rounding.replace(ROUNDS, ROUNDS + " * 1000")
    assert multiplying != rounding
    project.file("stores.py", multiplying)
    cannot_tell(project, *gate)
    assert all("--update" in (project.out / name).read_text() for name in ("summary.md", "junit.xml", "index.html"))
    project.file("stores.py", rounding)
    assert "measured: Numbers are rounded" in project.run(*gate, "--update", status=0)
    project.run(*gate, status=0)
    project.file("stores.py", multiplying)
    project.run(*gate, status=1)
    assert changes(project) == {"changed"}


@pytest.mark.parametrize("name", LATER_CHECKS)
def test_a_check_that_is_newer_than_the_baseline_fails_nothing_until_it_is_accepted(project, name):
    def shown(part):
        route = "default" if name.startswith("order") else name.removesuffix("-corpus")
        return [one for one in project.record[part] if one["kind"] == "lost" and route in one["routes"]]

    copy("later-checks", project)
    baseline = project.folder / f"{name}.known.toml"
    gate = ("check", *LATER_CHECKS[name], "--baseline", baseline.name)
    project.run(*gate, status=2 if name == "order-beside-known" else 0)
    assert shown("discoveries")
    project.run(*gate, "--update", status=0)
    assert version_of(baseline) == (2, EDITION)
    project.run(*gate, status=0)
    assert {finding["status"] for finding in shown("findings")} == {"known"}
    assert not shown("discoveries")


@pytest.mark.parametrize("name", OTHER_GATES)
def test_what_the_release_ran_still_runs(project, name):
    copy("later-checks", project)
    project.run("check", *OTHER_GATES[name], "--baseline", f"{name}.known.toml", status=2 if name == "large" else 0)
    assert statuses(project) == {"known"} and not project.record["gate"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("matrix")
    toy_wheels(folder)
    return folder


class TestMatrix:
    @pytest.fixture(autouse=True)
    def matrix(self, project, shared):
        copy("matrix", project)
        shutil.copytree(shared / "wheels", project.folder / "wheels")
        project.use_own_cache()
        project.variables["XDG_CACHE_HOME"] = str(shared / "cache")

    def test_its_baseline_knows_the_same_cells(self, project):
        cannot_tell(project, *MATRIX)
        known = {(finding["cell"], finding["kind"]) for finding in project.record["findings"]}
        assert known == {("old", "lost"), ("old", "unreadable"), ("new", "value")}

    def test_a_table_that_newer_checks_may_have_changed_fails_nothing(self, project):
        project.run(*MATRIX, "--cell", "new", "--update", status=0)  # The other cell's entries can tell.
        project.file("matrix.toml", 'published = "table.md"\n' + (project.folder / "matrix.toml").read_text())
        project.file("table.md", "an older table")
        assert "table.md does not show these results" in project.run(*MATRIX, status=0)

    def test_an_update_of_one_cell_keeps_the_other_gated(self, project):
        project.run(*MATRIX, "--cell", "old", "--update", status=0)
        assert version_of(project.folder / "matrix.baseline.toml")[0] == 2
        cannot_tell(project, *MATRIX)
        toy_wheels(project.folder, new_stored=toy.HONEST)
        project.run(*MATRIX, "--cell", "new", "--no-cross", status=1)
        assert {(failure["cell"], failure["change"]) for failure in project.record["gate"]} == {("new", "fixed")}


@pytest.mark.parametrize(("name", "status"), [("samples/run.json", 0), ("matrix/bump.json", 1)])
def test_a_record_renders_again_with_its_verdict_and_findings(project, name, status):
    project.run("report", RELEASED / name, status=status)
    released, record = json.loads((RELEASED / name).read_text()), project.record
    for part in ("findings", "results", "cross"):
        for before, after in zip(released[part], record[part], strict=True):
            assert before.items() <= after.items()
    assert record["scripts"] == released["scripts"]
    assert len((record["bump"] or {}).get("worse", [])) == status
    assert all((project.out / "repro" / f"{finding['id']}.py").exists() for finding in released["findings"])


def test_a_saved_case_replays(project):
    copy("corpus", project)
    replay = ("check", "--adapter", "store.py", "--samples", "case.json")
    project.run(*replay, status=1)
    assert "value" in project.kinds
    project.store()
    project.run(*replay, status=0)


def test_an_envelope_cache_reads_back_exactly(project):
    # The release had the remedy in another module, which its pickles must not need.
    program = f"""
import numpy as np, torch
from dsroundtrip.adapters.litdata.envelope import EnvelopeDataset
print(repr(list(EnvelopeDataset("envelope"))), file=open("read", "w"))
print(repr({ENVELOPE_SAMPLES}), file=open("written", "w"))
"""
    shutil.copytree(RELEASED / "envelope", project.folder / "envelope")
    project.variables["LITDATA_DISABLE_VERSION_CHECK"] = "1"
    project.run("-c", program, status=0, command=[sys.executable])
    assert (project.folder / "read").read_text() == (project.folder / "written").read_text()
