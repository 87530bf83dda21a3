"""The examples that a plan asks for: the frozen corpus, or the user's samples."""

import random
from collections.abc import Sequence
from pathlib import Path

from dsroundtrip.cases import saved, user_data
from dsroundtrip.cases.corpus import QUICK_EXAMPLES, frozen_corpus, frozen_families
from dsroundtrip.cases.generate import fresh_examples
from dsroundtrip.cases.histories import history_example
from dsroundtrip.cases.like import MOST_ALONE, Likeness
from dsroundtrip.cell.reading.picking import MOST_BYTES, MOST_ROWS, Picked
from dsroundtrip.engine.run import Engine
from dsroundtrip.errors import DsroundtripError, unknown
from dsroundtrip.model import Example
from dsroundtrip.pool.target import Target
from dsroundtrip.sources.live import LIVE_NAME, LiveSamples
from dsroundtrip.sources.locating import locate
from dsroundtrip.sources.samples import SampleLoader, own_files
from dsroundtrip.values.structure import holds
from dsroundtrip_reports.record import Run
from dsroundtrip_strategies._families import FAMILIES
from dsroundtrip_strategies._histories import HISTORY_FAMILIES

_FRESH_LIKE = 20


def planned_examples(engine: Engine, run: Run, targets: Sequence[Target]) -> list[Example]:
    """Samples that need a cell to load them load in the first target's, and then go to every cell alike."""
    plan = engine.plan
    if plan.samples:
        with SampleLoader(targets[0].environment, plan.progress.say) as loader:
            examples = [example for text in plan.samples for example in _user_examples(engine, run, loader, text)]
    else:
        names = frozen_families()
        for family in plan.families or ():
            if family not in names:
                raise unknown("family", family, names)
        examples = list(frozen_corpus(plan.families or None))
        examples = [example for example in examples if example.position < QUICK_EXAMPLES or not plan.quick]
    with_tensors = list(dict.fromkeys(example.family for example in examples if example.needs_torch))
    if with_tensors and not plan.samples and not any(target.adapter.is_builtin for target in targets):
        with_tensors = engine.taken(targets, with_tensors)
    if with_tensors:
        engine.expect_tensors()
    return examples


def planned_fresh_examples(engine: Engine, run: Run, targets: Sequence[Target]) -> list[Example]:
    plan = engine.plan
    if plan.samples or not (plan.fresh_families if plan.examples is None else plan.examples):
        return []
    seed = run.seed = random.randrange(10**9) if plan.seed is None else plan.seed
    families = [family for family in (*FAMILIES, *HISTORY_FAMILIES) if family in (plan.families or [family])]
    families = engine.taken(targets, families)  # Drawing is slow.
    count = min(plan.fresh_families, len(families)) if plan.examples is None else plan.examples
    return fresh_examples(families, seed, count)


def planned_likenesses(engine: Engine, run: Run, target: Target) -> list[Likeness]:
    """One for each file of `--like`. Samples that need a cell to load them load in the target's."""
    plan, likenesses = engine.plan, []
    for given in dict.fromkeys(plan.samples):
        if (case := saved.find(plan.root / Path(given).expanduser())) is not None:
            if case.history:
                raise DsroundtripError(
                    f"{given} is a saved history, and --like takes samples. Replay it with --samples."
                )
            rows = case.samples
        else:
            with SampleLoader(target.environment, plan.progress.say) as loader:
                picked, modules = loader.load(locate(given, plan.root))
            engine.pool.terms.imports.extend(modules)
            rows = picked.rows
        likenesses.append(likeness := Likeness(rows, given))
        if holds(rows, "tensor"):
            engine.expect_tensors()
        run.like.append(given)
        if likeness.left_out:
            run.notes.append(
                f"{given} has so many fields that {likeness.left_out:,} variations were not tried alone, past the "
                f"first {MOST_ALONE}. To try them all, give --like a file with fewer of the fields."
            )
    return likenesses


def planned_like_examples(engine: Engine, run: Run, target: Target) -> tuple[list[Example], list[Example]]:
    """Those that are the same in every run, and the fresh ones."""
    plan, likenesses = engine.plan, planned_likenesses(engine, run, target)
    count, fresh = _FRESH_LIKE if plan.examples is None else plan.examples, list[Example]()
    if count:
        run.seed = random.randrange(10**9) if plan.seed is None else plan.seed
        for number, likeness in enumerate(likenesses):
            fresh += likeness.fresh(len(range(number, count, len(likenesses))), run.seed)
    return [example for likeness in likenesses for example in likeness.fixed()], fresh


def _user_examples(engine: Engine, run: Run, loader: SampleLoader, given: str | LiveSamples) -> list[Example]:
    plan, files = engine.plan, None
    if isinstance(given, LiveSamples):
        name, picked, modules = LIVE_NAME, given.picked, given.modules
    elif (case := saved.find(plan.root / Path(given).expanduser())) is not None:
        if case.history:
            return [history_example(case.family, case.history)]
        run.sources[given] = len(case.samples)
        return [user_data.example_of(case, given)]
    else:
        source = locate(given, plan.root)
        name, (picked, modules) = given, loader.load(source)
        files = own_files(source, picked)
    engine.pool.terms.imports.extend(modules)
    examples, notes = user_data.examples_of(picked.rows, name, picked.numbers, files)
    run.sources[name] = len(picked.rows)
    if picked.numbers is not None:
        run.picked_from[name] = picked.total
        run.notes.append(_about_picking(name, picked))
    if files and not files.paths:
        run.notes.append(f"Routes that load a file get a new one with the rows that ran, and not {name} itself.")
    run.notes += notes
    return examples


def _about_picking(name: str, picked: Picked) -> str:
    rest = f", but for {picked.left_out:,} rows of layouts that found no room" if picked.left_out else ""
    return (
        f"{name} is past the {MOST_ROWS:,} rows or {MOST_BYTES >> 20} MB that can run whole. Of its {picked.total:,} "
        f"rows, {len(picked.rows):,} were picked: the first ones, and some of each layout (keys, types and "
        f"lengths){rest}. To check every row, write the dataset and run: dsroundtrip verify DATASET --against SOURCE"
    )
