"""dsroundtrip against pytest with `@given` in the same litdata cells, both on two cores."""

import json
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from dsroundtrip.adapters.registry import BUILTIN
from dsroundtrip.commands.conformance import run_conformance
from dsroundtrip.commands.settings import default_matrix
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.engine.plan import Plan
from dsroundtrip.runtime.environments.building import Environment, prepare
from dsroundtrip_reports.output import write_reports
from measuring import RIVALS, in_cell, measure

# In the other two, dsroundtrip would reuse the work of a cell that differs only in pyarrow, which the rival cannot.
_UNSHARED = [f"litdata-0.2.{patch}-pyarrow-{arrow}" for patch, arrow in ((64, 27), (67, 27), (76, 24), (76, 27))]
CELLS = [
    replace(cell, requirements=(*cell.requirements, "pytest", "hypothesis"))
    for cell in default_matrix().cells
    if cell.name in _UNSHARED
]
FAMILIES = [
    *("uniform-scalars", "uniform-containers", "ragged-lists", "ragged-tuples", "ragged-nested", "ragged-dicts"),
    *("keys-missing", "keys-reordered", "none-fields", "none-nested", "arrays-varying-dtype", "tensors-varying-dtype"),
]
ADAPTERS = {
    "one route": replace(BUILTIN["litdata"], source={"module": "one_route", "paths": [str(RIVALS)]}),
    "every route": BUILTIN["litdata"],
}

# The kinds that one side found, each with its cell.
Found = set[tuple[str, str]]


def run_ours(adapter: str) -> None:
    """With no baseline, so that each finding is shrunk and confirmed, and gets its script."""
    run = run_conformance(Plan("bench", CELLS, [ADAPTERS[adapter]], families=FAMILIES))
    write_reports(run, Path.cwd())
    print(json.dumps([(finding.cell, finding.kind) for finding in run.findings]))


def ours(adapter: str) -> tuple[float, Found]:
    cost = measure([sys.executable, __file__, adapter])
    return cost.seconds, set(map(tuple, json.loads(cost.output)))


def rival(environments: list[Environment], explain: str, *options: str) -> tuple[float, Found]:
    counts = Counter(example.family for example in frozen_corpus() if example.family in FAMILIES)

    def in_one(environment: Environment) -> Found:
        with tempfile.TemporaryDirectory() as folder:
            variables = in_cell(environment, folder) | {"EXAMPLES_BY_FAMILY": json.dumps(counts), "EXPLAIN": explain}
            pytest = [environment.interpreter, "-m", "pytest", "-c", "/dev/null", "-p", "no:cacheprovider"]
            command = [*pytest, "--rootdir", folder, *options, RIVALS / "given_suite.py"]
            output = measure(command, variables=variables).output
        return {(environment.name, kind) for it in re.findall(r"KINDS ([a-z ]+) END", output) for kind in it.split()}

    started = time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        found = set().union(*pool.map(in_one, environments))
    return time.monotonic() - started, found


def main() -> None:
    environments = [prepare(cell, print) for cell in CELLS]
    rival(environments, "off", "--collect-only")  # Compiles what new environments import.
    own = {adapter: ours(adapter) for adapter in ADAPTERS}
    for explain in ("off", "on"):
        seconds, found = rival(environments, explain)
        assert found, "the rival found nothing, so it cannot have run"
        for adapter, (own_seconds, own_found) in own.items():
            print(
                f"pytest, explain {explain}: {seconds:.1f} s; ours on {adapter}: {own_seconds:.1f} s: "
                f"{seconds / own_seconds:.1f} times. Of its {len(found)} kinds in cells we miss "
                f"{sorted(found - own_found) or 'none'}, and it misses {len(own_found - found)} of ours.",
                flush=True,
            )


if __name__ == "__main__":
    run_ours(sys.argv[1]) if sys.argv[1:] else main()
