"""The suite's speed, as ratios measured side by side.

python benchmarks/speed.py [floor] [pytest] [cores] [growth]
"""

import contextlib
import json
import re
import resource
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from dsroundtrip import check
from dsroundtrip.cases.corpus import frozen_corpus
from dsroundtrip.engine.examine import examine
from dsroundtrip.engine.expectation import Anything
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Session
from dsroundtrip.engine.survey import Survey, by_family
from dsroundtrip.engine.targets import Target
from dsroundtrip.host.adapters import BUILTIN
from dsroundtrip.host.environments import CellSpec, Environment, prepare
from dsroundtrip.host.worker import cell_variables
from dsroundtrip.matrix_file import default_matrix
from measuring import DSROUNDTRIP, measure

HERE = Path(__file__).resolve().parent
CELLS = {cell.name: cell for cell in default_matrix().cells}
# A bare loop would not survive the in-place probe on the newest litdata.
FLOORS = {"litdata": "litdata-0.2.67-pyarrow-27", "datasets": "datasets-5.2.0-pyarrow-27"}
RIVAL_CELL = CellSpec("rival", (*CELLS[FLOORS["litdata"]].requirements, "pytest", "hypothesis"), as_of="2026-12-24")
RIVAL_FAMILIES = [
    *("uniform-scalars", "uniform-containers", "ragged-lists", "ragged-tuples", "ragged-nested", "ragged-dicts"),
    *("keys-missing", "keys-reordered", "none-fields", "none-nested", "arrays-varying-dtype", "tensors-varying-dtype"),
]


def in_cell(environment: Environment, folder: str) -> dict[str, str]:
    packages = ":".join(str(HERE.parent / name) for name in ("conformance", "strategies"))
    return cell_variables(environment, Path(folder)) | {"PYTHONPATH": packages}


def calls_made(name: str, environment: Environment) -> list[dict[str, object]]:
    """Each case, with the routes that the suite takes on it. A bare loop cannot take those that crash or hang."""
    adapter = BUILTIN[name]
    with Session(Plan("bench", [], [adapter])) as session, contextlib.closing(session.open_lane(environment)) as lane:
        target = Target(adapter, [environment], lane.describe(adapter))
        families = [examine(lane, target, family, Anything()) for family in by_family(frozen_corpus())]
    return [
        {
            "samples": seen.case.samples,
            "settings": seen.case.settings,
            "routes": seen.routes,
            "asks_schema": "schema" in seen.case.settings or '["array",' in json.dumps(seen.case.samples),
        }
        for family in families
        for observations in family.observations.values()
        for seen in observations
        if not any(fault["kind"] in ("crash", "hang") for fault in seen.faults)
    ]


def floor() -> None:
    for name, cell in FLOORS.items():
        environment = prepare(CELLS[cell], print)
        with tempfile.TemporaryDirectory() as folder:
            cases = Path(folder, "cases.json")
            cases.write_text(json.dumps(calls_made(name, environment)))
            loop = [environment.interpreter, HERE / "rivals" / "bare_loop.py", BUILTIN[name].source["module"], cases]
            bare = measure(loop, variables=in_cell(environment, folder))
        ours = measure([sys.executable, __file__, "survey", name, cell, 1])
        ratio = ours.cpu_seconds / bare.cpu_seconds
        print(f"{name}: {ours.cpu_seconds:.1f} s of CPU, the floor {bare.cpu_seconds:.1f} s: {ratio:.2f} times")


def pytest() -> None:
    environment = prepare(RIVAL_CELL, print)
    counts = Counter(example.family for example in frozen_corpus() if example.family in RIVAL_FAMILIES)
    measure([sys.executable, __file__, "check"])  # Compiles what the new environment imports.
    ours = measure([sys.executable, __file__, "check"], cores=1)
    for explain in ("on", "off"):
        with tempfile.TemporaryDirectory() as folder:
            variables = in_cell(environment, folder) | {"EXAMPLES_BY_FAMILY": json.dumps(counts), "EXPLAIN": explain}
            options = ["-c", "/dev/null", "-p", "no:cacheprovider", "--rootdir", folder]
            suite = [environment.interpreter, "-m", "pytest", *options, HERE / "rivals" / "given_suite.py"]
            rival = measure(suite, cores=1, variables=variables)
        kinds = {kind for found in re.findall(r"KINDS ([a-z ]+) END", rival.output) for kind in found.split()}
        assert kinds, rival.output
        missed = ", ".join(kinds - set(ours.output.split())) or "none"
        print(
            f"pytest, explain {explain}: {rival.seconds:.1f} s, ours {ours.seconds:.1f} s: "
            f"{rival.seconds / ours.seconds:.1f} times. Of its {len(kinds)} kinds we miss: {missed}"
        )


def cores() -> None:
    two, one = (measure([*DSROUNDTRIP, "matrix", "--quick", "--seed", 1], cores=count).seconds for count in (2, 1))
    print(f"matrix --quick: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times")


def growth() -> None:
    once, tenfold = (measure([sys.executable, __file__, "survey", "parquet", FLOORS["litdata"], n]) for n in (1, 10))
    print(f"Ten times the cases: {tenfold.seconds / once.seconds:.1f} times the time. {tenfold.output.strip()}")


def survey(name: str, cell: str, times: str) -> None:
    """The engine as a gate runs it: each case judged, each finding with its script, nothing shrunk."""
    plan = Plan("bench", [CELLS[cell]], [BUILTIN[name]])
    environment, recorder = prepare(CELLS[cell], print), Recorder(plan)
    target = Target(BUILTIN[name], [environment])
    with Session(plan) as session:
        session.needs_torch = True
        examples = [replace(example) for example in frozen_corpus() * int(times)]
        session.run(Survey(session, recorder, Anything()).jobs([target], examples))
    cases = sum(result.cases for result in recorder.finish([environment], [target], False).results)
    print(f"{cases:,} cases, with the host at {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def rival_check() -> None:
    """Ours as a user runs it: every route and probe, fresh examples too, and each finding shrunk."""
    run = check("litdata", families=RIVAL_FAMILIES, python=prepare(RIVAL_CELL, print).interpreter, seed=1)
    print(*{finding.kind for finding in run.findings})


if __name__ == "__main__":
    if sys.argv[1:2] == ["survey"]:
        survey(*sys.argv[2:])
    elif sys.argv[1:2] == ["check"]:
        rival_check()
    else:
        for part in (floor, pytest, cores, growth):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
