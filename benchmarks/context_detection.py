"""How many of the stores in `stores/contexts/`, whose faults need an image or a value's context, does the corpus catch?

python benchmarks/context_detection.py [faulty] [honest]
"""

import sys

from detection import STORES, stores, tell
from dsroundtrip.commands.planning import RunOptions, plan_check
from dsroundtrip.core.model import split
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.engine.checking.run import Engine
from dsroundtrip.engine.checking.targets import find_targets
from dsroundtrip.expectations.causes import severity_of
from dsroundtrip.expectations.compare import Known
from dsroundtrip.runtime.environments.building import prepare

PINS = ["torch==2.13.0", "pillow"]


def severities(store: str) -> set[str]:
    """What the frozen samples show, up to the first family that is corrupted."""
    plan = plan_check(RunOptions("check", adapters=[store], pins=PINS))
    targets, found = find_targets([prepare(plan.cells[0], print)], plan)[0], set()
    examples = [example for example in frozen_corpus() if not example.is_history]
    with Engine(plan) as engine:
        engine.expect_tensors()
        for examined in engine.run(targets, examples, Known()):
            found |= {severity_of(hit.difference) for hit in split(examined.hits)}
            if "corrupts" in found:
                break
    return found


def main(parts: list[str]) -> None:
    sys.path.insert(0, str(STORES / "contexts"))
    for name in ("images", "in_context") if "faulty" in parts else ():
        caught = {store: bool(severities(store)) for store in stores(f"contexts/damaged_{name}.py")}
        tell(f"Of damaged_{name}.py, the corpus catches", caught, "missed")
    if "honest" in parts:
        spared = {store: not severities(store) for store in stores("contexts/honest.py")}
        tell("Honest stores with no finding", spared, "false alarm")


if __name__ == "__main__":
    main(sys.argv[1:] or ["faulty", "honest"])
