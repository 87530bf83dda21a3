"""One run, from open readers to its record."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dsroundtrip.adapters.libraries import LIBRARIES, TESTED
from dsroundtrip.adapters.registry import BUILTIN
from dsroundtrip.adapters.users_code import UsersCode
from dsroundtrip.core.comparison.intended import NOTHING_INTENDED, Intended
from dsroundtrip.core.model import USER_FAMILY
from dsroundtrip.core.pairing.rule import DATASET, SOURCE
from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.record_parts import give_readable_ids, recorded_cell
from dsroundtrip.engine.sealing.files import compare_files
from dsroundtrip.engine.sealing.findings import without_hashes
from dsroundtrip.engine.sealing.sides import add_seal
from dsroundtrip.engine.verifying import recording, tokens
from dsroundtrip.engine.verifying.comparing import compare, read_alone
from dsroundtrip.engine.verifying.copies import add_copies
from dsroundtrip.engine.verifying.fitting import fitted_sides
from dsroundtrip.engine.verifying.passes import Found, PairingRule, Passes, content
from dsroundtrip.engine.verifying.risks import risks
from dsroundtrip.engine.verifying.subject import Subject, open_subject
from dsroundtrip.expectations import catalogue
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.environments.imports import packages_of
from dsroundtrip.runtime.sources.formats import DESCRIBED
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import Readers, shortened_paths
from dsroundtrip.runtime.sources.seals import Seal
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip.worker.verifying.actions import JobContext
from dsroundtrip.worker.verifying.lines import RowFiles
from dsroundtrip_reports.record import Result, Run, Verification, VerifiedSide

_INTERRUPTED = "The run was interrupted. These are its results so far."
_UNORDERED_FORMATS = {one.name for library in LIBRARIES.values() for one in library.formats if not one.is_ordered}


@dataclass(frozen=True)
class VerifyPlan:
    """What is to be verified, and how."""

    dataset: Source
    source: Source | None
    # Names the dataset's reader in the reports.
    adapter: str
    # The built-in adapters that may have written it, the likeliest first.
    writers: Sequence[str]
    key: str | None
    unordered: bool
    allow: Collection[str]
    deadline: float
    environment: Environment
    intended: Intended = NOTHING_INTENDED
    vocab_size: int | None = None
    block_size: int | None = None
    # It is the `source` then.
    seal: Seal | None = None


def verify(run: Run, plan: VerifyPlan, readers: Readers, folder: Path, progress: Progress) -> Iterator[bytes]:
    """Fills in the record. Returns the text of differences.jsonl, which lies in `folder`."""
    progress.advance_rows(0, None, "Counting the rows", 0)
    source = None if plan.seal else plan.source
    dataset, source = fitted_sides(readers, plan.dataset, source, plan.intended, plan.deadline)
    subject = open_subject(readers, dataset, source, plan.key, plan.deadline, plan.intended)
    if plan.seal:
        add_seal(subject, plan.seal, plan.key, plan.intended, readers, plan.deadline)
    return content(examine(run, plan, subject, readers, folder, progress).lines, "lines")


def examine(
    run: Run,
    plan: VerifyPlan,
    subject: Subject,
    readers: Readers,
    folder: Path,
    progress: Progress,
    writes_rows: bool = False,
) -> Found:
    """Takes the passes over the rows, and fills in the record. `writes_rows` is as for `ReadAlone`."""
    how, sides, dataset = _pairing(plan, subject), subject.sides, subject.sides[DATASET]
    tokens.require_blocks(dataset, plan.block_size)
    ids = tokens.plan_id_check(_unhashed(dataset), plan.vocab_size, readers, plan.deadline) if plan.vocab_size else None
    passes = Passes(readers, folder, progress, _job_context(plan, subject))
    found = Found()
    with _until_interrupted(readers):
        found = compare(passes, sides[SOURCE], dataset, how) if how else read_alone(passes, dataset, writes_rows)
        if ids and not readers.is_interrupted:
            tokens.check_vocabulary(passes, _unhashed(dataset), ids, found)
        if not how and not readers.is_interrupted:
            add_copies(found, readers, dataset, plan.deadline)
    run.complete = not readers.is_interrupted
    run.verification = checked = replace(
        _describe(run, plan, subject, found, how),
        token_cache=tokens.counted_tokens(dataset, plan.block_size),
        vocabulary=tokens.checked_vocabulary(ids, found) if ids else None,
    )
    if plan.seal and run.complete:
        with _until_interrupted(readers):
            run.verification = replace(checked, seal=compare_files(run, plan.seal, dataset, found, passes))
        run.complete = not readers.is_interrupted
    if found.totals.ways:
        _add_findings(run, plan, subject, found, passes)
    if run.ok and not checked.compared:
        run.unchecked.append(f"{plan.dataset.name}: there is no row to check.")
    give_readable_ids(run)
    names = [one.regression for one in run.findings if one.regression] + [risk.regression for risk in checked.risks]
    run.regressions = {name: catalogue.entries()[name].for_record() for name in names}
    if not run.complete:
        run.errors.append(found.stopped or _INTERRUPTED)
    run.notes, run.unchecked = ([*map(shortened_paths, texts)] for texts in (run.notes, run.unchecked))
    return found


@contextlib.contextmanager
def _until_interrupted(readers: Readers) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        readers.interrupt()


def _unhashed(side: CountedSource) -> CountedSource:
    return replace(side, shards=[replace(shard, hashing=None) for shard in side.shards])


def _add_findings(run: Run, plan: VerifyPlan, subject: Subject, found: Found, passes: Passes) -> None:
    # These bring Hypothesis with them, which an intact dataset need not wait for.
    from dsroundtrip.engine.verifying.findings import add_findings
    from dsroundtrip.engine.verifying.naming import Namer

    if plan.seal:  # No row can be written again from its hashes, so no cause can be found.
        add_findings(run, found, passes, None, plan.allow)
        run.findings = list(map(without_hashes, run.findings))
        return
    namer = Namer(passes.readers.worker, plan.environment, plan.writers, subject.first_rows, subject.layout)
    with contextlib.closing(namer):
        add_findings(run, found, passes, namer if run.complete else None, plan.allow)


def _pairing(plan: VerifyPlan, subject: Subject) -> PairingRule | None:
    if plan.source is None:
        return None
    formats = {plan.dataset.format.name, plan.seal.about.format if plan.seal else plan.source.format.name}
    promises = {side.claims.get("rows", "ordered") for side in subject.sides.values()}
    is_unordered = plan.unordered or promises != {"ordered"} or not formats.isdisjoint(_UNORDERED_FORMATS)
    return "key" if plan.key is not None else "unordered" if is_unordered else "position"


def _job_context(plan: VerifyPlan, subject: Subject) -> JobContext:
    # What a reader declares of its values does not hold of their hashes.
    typical = next((shard for shard in subject.sides[DATASET].shards if shard.rows != 0 and not shard.hashing), None)
    files = {name: _files_of(side) for name, side in subject.sides.items()}
    key = None if plan.key is None else subject.fields[0]
    return JobContext(
        plan.adapter,
        subject.fields,
        subject.text_sides,
        subject.meanings,
        typical,
        plan.deadline,
        files,
        key,
        plan.intended,
    )


def _files_of(side: CountedSource) -> RowFiles:
    """Where code or `load_dataset` gives the rows, no one file is known to hold them, so the side stands for it."""
    if side.source.is_code or side.source.format is DESCRIBED or "builder" in side.source.options:
        return RowFiles([side.source.name], [0])
    firsts: list[int] = []
    names: list[str] = []
    for first, shard in zip(side.firsts, side.shards, strict=False):
        name = shortened_paths(shard.file)
        if shard.rows != 0 and names[-1:] != [name]:
            firsts.append(first)
            names.append(name)
    return RowFiles(names, firsts)


def _describe(run: Run, plan: VerifyPlan, subject: Subject, found: Found, how: PairingRule | None) -> Verification:
    """All but the findings."""
    sides, environment = subject.sides, plan.environment
    stored = {
        name: VerifiedSide(side.source.name, side.source.format.name, side.rows, subject.key_types.get(name, ""))
        for name, side in sides.items()
    }
    if "adapter" in plan.dataset.options:
        stored[DATASET] = replace(stored[DATASET], format=f"read by {plan.adapter}")
    counted = stored.get(SOURCE, stored[DATASET])
    run.sources[counted.name] = found.totals.compared if counted.rows is None else counted.rows
    used = [name for side in sides.values() for name in (TESTED if side.source.is_code else side.source.requires)]
    adapter = plan.dataset.options.get("adapter")
    if adapter and (calls := packages_of(environment, frozenset(UsersCode(adapter).outside_modules - {"dsroundtrip"}))):
        run.calls[plan.adapter] = calls
        used += calls
    versions = {name: environment.packages[name] for name in used if name in environment.packages}
    run.cells = [recorded_cell(environment, versions)]
    library = BUILTIN[plan.adapter].library if plan.adapter in BUILTIN else ""
    run.results = [Result(environment.name, plan.adapter, library, USER_FAMILY, 1)]
    run.notes += [*subject.notes, *found.notes]
    recording.add_type_changes(run, found.totals, subject, plan.intended)
    # Under --cache a dataset may be its own source, which cannot show whether its rows are the right ones.
    has_source = plan.source is not None and plan.source.paths != plan.dataset.paths
    for name, side in sides.items():
        recording.add_damage(run, found.totals, name, side, has_source)
    run.unchecked += found.unchecked
    run.unchecked += [f"The field {name} was not compared: {why}." for name, why in subject.left_out.items()]
    open_to = [] if how or run.command == "seal" else risks(subject.layout, plan.writers, environment.packages)
    checked = Verification(stored[DATASET], stored.get(SOURCE), how or "", plan.key, risks=open_to)
    checked = replace(checked, ignored=list(plan.intended.ignored), tolerances=dict(plan.intended.tolerances))
    return recording.add_counts(run, found.totals, checked)
