"""How many of the faulty stores in `stores/histories/` do the histories catch, and do they leave the honest ones alone?

python benchmarks/history_detection.py [corpus] [honest]
"""

import importlib
import inspect
import sys
from pathlib import Path

from detection import tell
from dsroundtrip.commands.planning import RunOptions, plan_check
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.engine.checking.run import Engine
from dsroundtrip.engine.checking.targets import find_targets
from dsroundtrip.runtime.environments.building import prepare

STORES = Path(__file__).parent / "stores" / "histories"


def stores(pattern: str) -> list[str]:
    sys.path.insert(0, str(STORES))
    return [
        f"{file}:{name}"
        for file in sorted(STORES.glob(pattern))
        for name, item in vars(importlib.import_module(file.stem)).items()
        if hasattr(item, "write")
        and hasattr(item, "read")
        and not isinstance(item, type)
        and not inspect.ismodule(item)
    ]


def has_finding(store: str) -> bool:
    """The frozen histories, up to the first family with a difference."""
    plan = plan_check(RunOptions("check", adapters=[store]))
    targets = find_targets([prepare(plan.cells[0], print)], plan)[0]
    with Engine(plan) as engine:
        found = any(it.hits for it in engine.run(targets, [one for one in frozen_corpus() if one.is_history], None))
        assert not engine.pool.unusable, engine.pool.unusable
    return found


def main(parts: list[str]) -> None:
    if "corpus" in parts:
        tell("The frozen histories catch", {store: has_finding(store) for store in stores("faulty_*.py")}, "missed")
    if "honest" in parts:
        outcomes = {store: not has_finding(store) for store in stores("honest_*.py")}
        tell("Honest stores with no finding", outcomes, "false alarm")


if __name__ == "__main__":
    main(sys.argv[1:] or ["corpus", "honest"])
