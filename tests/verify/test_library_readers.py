"""Our readers against the public way in which datasets and pyarrow open the same folder, on old and new releases.

For a longer search, set TESTS_FOLDERS to another seed and count, as in TESTS_FOLDERS="7 400".
"""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from dsroundtrip.commands.settings import default_matrix
from dsroundtrip.commands.verify_sides import find_dataset, find_source
from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.record_parts import new_run
from dsroundtrip.engine.verifying.plan import VerifyPlan
from dsroundtrip.engine.verifying.running import verify
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.processes.worker import cell_variables
from dsroundtrip.runtime.sources.readers import Readers, Setup

SEED, COUNT = os.environ.get("TESTS_FOLDERS", "0 60").split()
SCRIPT = Path(__file__).with_name("used_datasets.py")
CELLS = [cell for cell in default_matrix().cells if cell.name.startswith("datasets-") and not cell.full_only]


def verified(case, readers, environment, folder):
    """In the library's order alone, and against the library's rows if it gave any. All cases share their readers."""
    dataset = find_dataset(case["path"], [], case["split"]).source
    if dataset.library_orders:
        dataset = replace(dataset, paths=dataset.library_orders[0].paths)
    source = None if case["error"] else find_source(case["served"], None)
    run = new_run("verify", [])
    folder.mkdir()
    verify(
        run, VerifyPlan(dataset, source, "python", [], None, False, (), 30, environment), readers, folder, Progress()
    )
    return run


def disagreement(case, run):
    found = [f"{finding.kind}: {finding.message}" for finding in run.findings] + run.unchecked
    counts = run.verification
    if case["error"]:
        return None if run.exit_status == 1 else f"the library raises {case['error']}, and we exit {run.exit_status}"
    if counts.changed or counts.moved or not counts.compared == counts.source.rows == counts.dataset.rows:
        return f"our rows are not the library's: {found}"
    return None if case["is_harmed"] or run.exit_status == 0 else f"a false alarm: {found}"


@pytest.mark.parametrize("cell", [CELLS[0], CELLS[-1]], ids=lambda cell: cell.name)
def test_a_used_folder_means_what_its_library_serves(tmp_path, cell):
    environment = prepare(cell, print)
    command = [environment.interpreter, "-P", SCRIPT, tmp_path, SEED, COUNT]
    subprocess.run(command, env=cell_variables(environment, tmp_path), check=True)
    cases = json.loads((tmp_path / "cases.json").read_text())
    outcomes = {(case["is_harmed"], bool(case["error"])) for case in cases}
    assert outcomes == {(False, False), (True, False), (True, True)}
    wrong = []
    with Readers(Setup(environment, ["dsroundtrip.adapters.datasets.saved"], is_sealed=True)) as readers:
        for number, case in enumerate(cases):
            if problem := disagreement(case, verified(case, readers, environment, tmp_path / f"scratch-{number}")):
                wrong.append(f"case {number} ({case['story']}): {problem}")
    assert not wrong, "\n".join(wrong)
