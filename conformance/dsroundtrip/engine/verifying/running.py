"""One run, from open readers to its record."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dsroundtrip.core.pairing.rule import DATASET, SOURCE
from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.record_parts import give_readable_ids
from dsroundtrip.engine.sealing.files import compare_files
from dsroundtrip.engine.sealing.findings import without_hashes
from dsroundtrip.engine.sealing.forms import with_sealed_partitions
from dsroundtrip.engine.sealing.sides import add_seal
from dsroundtrip.engine.verifying import tokens
from dsroundtrip.engine.verifying.comparing import compare, read_alone
from dsroundtrip.engine.verifying.copies import add_copies
from dsroundtrip.engine.verifying.describing import describe
from dsroundtrip.engine.verifying.fitting import fitted_sides
from dsroundtrip.engine.verifying.job_context import job_context
from dsroundtrip.engine.verifying.passes import Found, PairingRule, Passes, content
from dsroundtrip.engine.verifying.plan import UNORDERED_FORMATS, VerifyPlan
from dsroundtrip.engine.verifying.subject import Subject, open_subject
from dsroundtrip.expectations import catalogue
from dsroundtrip.runtime.sources.readers import Readers, shortened_paths
from dsroundtrip.runtime.sources.sides import CountedSource
from dsroundtrip_reports.record import Run

_INTERRUPTED = "The run was interrupted. These are its results so far."


def verify(run: Run, plan: VerifyPlan, readers: Readers, folder: Path, progress: Progress) -> Iterator[bytes]:
    """Fills in the record. Returns the text of differences.jsonl, which lies in `folder`."""
    progress.advance_rows(0, None, "Counting the rows", 0)
    if plan.seal:
        dataset, source = with_sealed_partitions(plan.dataset, plan.seal.about.types), None
    else:
        dataset, source = fitted_sides(readers, plan.dataset, plan.source, plan.intended, plan.deadline)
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
    passes = Passes(readers, folder, progress, job_context(plan, subject))
    found = Found()
    with _until_interrupted(readers):
        found = compare(passes, sides[SOURCE], dataset, how) if how else read_alone(passes, dataset, writes_rows)
        if ids and not readers.is_interrupted:
            tokens.check_vocabulary(passes, _unhashed(dataset), ids, found)
        if not how and not readers.is_interrupted:
            add_copies(found, readers, dataset, plan.deadline)
    run.complete = not readers.is_interrupted
    run.verification = checked = replace(
        describe(run, plan, subject, found, how),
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
    is_ordered = plan.seal is None or plan.seal.about.is_ordered
    is_ordered &= UNORDERED_FORMATS.isdisjoint(side.format.name for side in plan.sides)
    promises = {side.claims.get("rows", "ordered") for side in subject.sides.values()}
    is_unordered = plan.unordered or promises != {"ordered"} or not is_ordered
    return "key" if plan.key is not None else "unordered" if is_unordered else "position"
