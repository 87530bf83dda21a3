"""The examples that a plan asks for: the frozen corpus, or the user's samples."""

import random
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsroundtrip.cases import user_data
from dsroundtrip.cases.corpus import QUICK_EXAMPLES, frozen_corpus
from dsroundtrip.cases.generate import fresh_examples
from dsroundtrip.cases.structure import holds
from dsroundtrip.cell.importing import SetupError
from dsroundtrip.cell.user_samples import described
from dsroundtrip.engine.run import Engine
from dsroundtrip.engine.select import selects
from dsroundtrip.errors import DsroundtripError, unknown
from dsroundtrip.model import Case, Example
from dsroundtrip.pool.lane import Lane
from dsroundtrip.pool.target import Target
from dsroundtrip.registry import module_source, python_source
from dsroundtrip.values.tagged import Node, pickled
from dsroundtrip_reports.record import Run
from dsroundtrip_strategies._families import FAMILIES

_LOAD_SECONDS = 600


@dataclass(frozen=True)
class LiveSamples:
    """Samples that a Python caller passes as objects."""

    rows: list[Node]
    # The modules that define their classes.
    modules: list[dict[str, Any]]

    @classmethod
    def of(cls, samples: Iterable[Any]) -> "LiveSamples":
        names: dict[str, None] = {}

        def other(value: Any) -> Node:
            names[type(value).__module__] = None
            return pickled(value)

        try:
            rows = described(lambda: samples, other)
        except SetupError as error:
            raise DsroundtripError(f"the samples cannot be used: {error}") from None
        if "__main__" in names:
            raise DsroundtripError(
                "the samples hold a class from __main__, which a worker cannot import. Move it to a module."
            )
        return cls(rows, [module_source(sys.modules[name]) for name in names if name in sys.modules])


def planned_examples(engine: Engine, run: Run, target: Target) -> list[Example]:
    """Samples that need a cell to load them load in the target's, and then go to every cell alike."""
    plan = engine.plan
    if plan.samples:
        examples = [example for text in plan.samples for example in _user_examples(engine, run, target, text)]
    else:
        corpus = frozen_corpus()
        names = dict.fromkeys(example.family for example in corpus)
        for family in plan.families or ():
            if family not in names:
                raise unknown("family", family, names)
        examples = [example for example in corpus if example.family in (plan.families or names)]
        examples = [example for example in examples if example.position < QUICK_EXAMPLES or not plan.quick]
    engine.needs_torch = any(example.needs_torch for example in examples)
    return examples


def planned_fresh_examples(engine: Engine, run: Run, targets: Sequence[Target]) -> list[Example]:
    plan = engine.plan
    if plan.samples or not plan.fresh_families:
        return []
    seed = run.seed = random.randrange(10**9) if plan.seed is None else plan.seed
    families = [family for family in plan.families or FAMILIES if family in FAMILIES]
    if not plan.matrix:  # Drawing is slow, so ask first which families are wanted. A matrix would start every cell.
        engine.load(targets)
        engine.wait()
        taken = [loaded.offer.default.families for loaded in engine.loaded.values()]
        families = [family for family in families if any(selects(patterns, family) for patterns in taken)]
    return fresh_examples(random.Random(seed).sample(families, min(plan.fresh_families, len(families))), seed, each=1)


def _user_examples(engine: Engine, run: Run, target: Target, text: str | LiveSamples) -> list[Example]:
    imports = engine.pool.terms.imports
    if isinstance(text, LiveSamples):
        imports += text.modules
        return _noted(run, text.rows, "the list of samples")
    root = engine.plan.root
    path = root / Path(text).expanduser()
    source: dict[str, Any] | None
    rows: list[Node] | Case
    if path.suffix.lower() in user_data.JSON_SUFFIXES:
        rows = user_data.read_json(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    elif path.suffix.lower() in (".parquet", ".pq"):
        if not path.is_file():
            raise DsroundtripError(f"there is no file {text}")
        rows = _loaded(engine, target, text, {"parquet": str(path.resolve())})
    elif source := python_source(text, root):
        rows = _loaded(engine, target, text, source)
        if holds(rows, "pickle"):
            imports.append(source)  # Unpickling needs the module that defines their classes.
    else:
        raise DsroundtripError(
            f"{text}: samples come from a .jsonl, .json or .parquet file, FILE.py, FILE.py:name or module:name"
        )
    if isinstance(rows, Case):
        run.sources[text] = len(rows.samples)
        return [user_data.example_of(rows, text)]
    return _noted(run, rows, text)


def _noted(run: Run, rows: list[Node], name: str) -> list[Example]:
    examples, notes = user_data.examples_of(rows, name)
    run.notes += notes
    run.sources[name] = len(rows)
    return examples


def _loaded(engine: Engine, target: Target, text: str, source: dict[str, Any]) -> list[Node]:
    def load(lane: Lane) -> list[Node]:
        located = {**source, "directory": str(engine.plan.root)}
        lane.restart()
        rows: list[Node] = lane.ask("samples", _LOAD_SECONDS, load=False, source=located)["rows"]
        lane.restart()
        return rows

    engine.plan.progress.say(f"Loading {text}")
    try:
        return engine.call(target, load)
    except DsroundtripError as error:
        raise DsroundtripError(f"{text}: {error}") from None
