"""The suite's speed, as ratios measured side by side.

python benchmarks/speed.py [floor] [pytest] [cores] [growth]
"""

import contextlib
import json
import resource
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import against_pytest
from dsroundtrip.cases.corpus import frozen_corpus
from dsroundtrip.config import default_matrix
from dsroundtrip.engine.examine import examine
from dsroundtrip.engine.expectation import Anything
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.recorder import Recorder
from dsroundtrip.engine.session import Session
from dsroundtrip.engine.survey import Survey, by_family
from dsroundtrip.engine.targets import Target
from dsroundtrip.environments.building import Environment, prepare
from dsroundtrip.registry import BUILTIN
from measuring import CORES, DSROUNDTRIP, RIVALS, in_cell, measure

CELLS = {cell.name: cell for cell in default_matrix().cells}
# A bare loop would not survive the in-place probe on the newest litdata.
FLOORS = {"litdata": "litdata-0.2.67-pyarrow-27", "datasets": "datasets-5.2.0-pyarrow-27"}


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
    """Both at once, on a core each, since a shared machine's speed drifts by more than they differ."""
    for name, cell in FLOORS.items():
        environment = prepare(CELLS[cell], print)
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
            cases = Path(folder, "cases.json")
            cases.write_text(json.dumps(calls_made(name, environment)))
            loop = [environment.interpreter, RIVALS / "bare_loop.py", BUILTIN[name].source["module"], cases]
            for one, other in (CORES, CORES[::-1]):
                bare = pool.submit(measure, loop, [one], in_cell(environment, folder))
                ours = measure([sys.executable, __file__, "survey", name, cell, 1], [other]).cpu_seconds
                least = bare.result().cpu_seconds
                print(f"{name}: {ours:.1f} s of CPU, the floor {least:.1f} s: {ours / least:.2f} times", flush=True)


def cores() -> None:
    two, one = (measure([*DSROUNDTRIP, "matrix", "--quick", "--seed", 1], CORES[:count]).seconds for count in (2, 1))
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


PARTS = {"floor": floor, "pytest": against_pytest.main, "cores": cores, "growth": growth}

if __name__ == "__main__":
    if sys.argv[1:2] == ["survey"]:
        survey(*sys.argv[2:])
    elif set(sys.argv[1:]) <= set(PARTS):
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
    else:
        sys.exit(f"name any of these parts: {', '.join(PARTS)}")
