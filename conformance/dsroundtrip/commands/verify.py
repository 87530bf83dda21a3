"""`verify`: is a dataset that exists already intact?"""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dsroundtrip.cell.verifying.tally import DATASET, SOURCE
from dsroundtrip.commands.planning import Request, chosen_cell
from dsroundtrip.config import checked_allow
from dsroundtrip.engine.record_parts import give_readable_ids, new_run, recorded_cell
from dsroundtrip.environments.building import Environment, prepare
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.known import catalogue
from dsroundtrip.libraries import LIBRARIES
from dsroundtrip.model import USER_FAMILY
from dsroundtrip.registry import BUILTIN, resolve_all
from dsroundtrip.sources.cluster import ClusterReaders
from dsroundtrip.sources.live import written_down
from dsroundtrip.sources.locating import Source, locate
from dsroundtrip.sources.readers import DEFAULT_DEADLINE, Readers, Setup, shortened_paths
from dsroundtrip.verifying import recording
from dsroundtrip.verifying.comparing import Found, compare, read_alone
from dsroundtrip.verifying.naming import Namer
from dsroundtrip.verifying.passes import Passes, content
from dsroundtrip.verifying.risks import risks
from dsroundtrip.verifying.subject import Subject, open_subject, read_by
from dsroundtrip_reports.output import withdrawing, write_reports
from dsroundtrip_reports.record import Result, Run, Stored, Verification

_INTERRUPTED = "The run was interrupted. These are its results so far."


@dataclass(frozen=True)
class Question:
    dataset: str
    # Where the rows are that it should hold, or those rows themselves.
    against: str | Iterable[Any] | None = None
    key: str | None = None
    unordered: bool = False
    python: str | os.PathLike[str] | None = None
    scheduler: str | None = None
    out: Path | None = None


@dataclass(frozen=True)
class _Dataset:
    source: Source
    # Names it in the reports.
    adapter: str
    # The built-in adapters that may have written it, the likeliest first.
    writers: Sequence[str]


def run_verify(request: Request, question: Question) -> Run:
    """It writes the reports itself, since the differences are on disk only while it runs."""
    started, out, against = time.monotonic(), question.out, question.against
    _require_consistent(question)
    with contextlib.ExitStack() as stack:
        if out is not None:
            stack.enter_context(withdrawing(out, request.command))
        allow = checked_allow(tuple(request.allow)) | request.settings.allow
        dataset = _dataset(question.dataset, request.adapters)
        source = locate(against, Path.cwd()) if isinstance(against, str) else None
        if out is not None:
            out.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".dsrt-", dir=out, ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(scratch)).absolute()
        if out is not None:
            folder.chmod(out.stat().st_mode)  # A cluster's workers may be another user.
        if source is None and against is not None:
            source = written_down(against, folder / "source.jsonl")
        sources = [dataset.source, *filter(None, [source])]
        needed = [name for one in sources for name in one.requires]
        environment = prepare(chosen_cell(request, question.python, needed), request.progress.say)
        setup = Setup.of(environment, sources)
        readers = stack.enter_context(
            ClusterReaders(setup, question.scheduler) if question.scheduler else Readers(setup)
        )
        deadline = request.deadline or DEFAULT_DEADLINE
        request.progress.advance_rows(0, None, "Counting the rows", 0)
        subject = open_subject(readers, dataset.source, source, question.key, deadline)
        how = _pairing(question, subject)
        passes = Passes(readers, folder, request.progress, _shared(dataset, subject, deadline))
        try:
            sides = subject.sides
            found = compare(passes, sides[SOURCE], sides[DATASET], how) if how else read_alone(passes, sides[DATASET])
        except KeyboardInterrupt:
            found, readers.is_interrupted = Found(), True
        run = _record(request, environment, dataset, subject, found, how, question.key)
        run.complete = not readers.is_interrupted
        namer = Namer(readers.worker, environment, dataset.writers, subject.first_rows, subject.layout)
        with contextlib.closing(namer):
            recording.add_findings(run, found.totals, namer if run.complete else None, allow)
        _finish(run, started)
        if out is not None:
            write_reports(run, out, content(found.lines, "lines"))
    return run


def _require_consistent(question: Question) -> None:
    if question.key is not None and question.unordered:
        raise DsroundtripError("--key and --unordered are two ways to pair rows. Give one of the two.")
    if question.against is None and (question.key is not None or question.unordered):
        raise DsroundtripError("--key and --unordered pair the dataset's rows with a source's. Add --against SOURCE.")
    if question.scheduler and question.out is None:
        raise DsroundtripError("a cluster needs a folder that its workers share with this machine. Give it as `out`.")
    for given in (question.dataset, question.against) if question.out else ():
        folder = Path(given).expanduser().resolve() if isinstance(given, str) else None
        if folder and question.out and folder.is_dir() and question.out.resolve().is_relative_to(folder):
            raise DsroundtripError(
                f"the reports would go to {question.out}, which is in {given}. Nothing is written there: "
                "name another folder with --out."
            )


def _dataset(text: str, adapters: Sequence[Any]) -> _Dataset:
    adapter = next(iter(resolve_all(adapters, Path.cwd())), None)
    if adapter is None or adapter.is_builtin:
        source = locate(text, Path.cwd())
        writers = list(source.format.writers)
        if adapter is not None:
            if adapter.library not in (*source.requires, *(BUILTIN[name].library for name in writers)):
                raise DsroundtripError(f"{text} is {source.format.name} data. Leave out --adapter {adapter.name}.")
            writers.insert(0, adapter.name)
        name = writers[0] if writers else source.format.suffixes[0][1:] if source.format.suffixes else "python"
        return _Dataset(source, name, list(dict.fromkeys(writers)))
    path = Path(text).expanduser().absolute()
    if not path.exists():
        raise DsroundtripError(f"there is no file or folder {text}")
    writers = []
    with contextlib.suppress(DsroundtripError):  # Its files may be of any sort.
        writers += locate(text, Path.cwd()).format.writers
    return _Dataset(read_by(adapter.source, text, path), adapter.name, writers)


def _pairing(question: Question, subject: Subject) -> str:
    if SOURCE not in subject.sides:
        return ""
    is_unordered = question.unordered or subject.sides[DATASET].claim("rows") not in (None, "ordered")
    return "key" if question.key is not None else "unordered" if is_unordered else "position"


def _shared(dataset: _Dataset, subject: Subject, deadline: float) -> dict[str, Any]:
    """What all jobs have, as `cell.verifying.steps` takes it."""
    readable = (vars(shard) for shard in subject.sides[DATASET].shards if shard.rows != 0)
    return {
        "adapter": dataset.adapter,
        "fields": subject.fields,
        "text_sides": subject.text_sides,
        "like": next(readable, None),
        "deadline": deadline,
    }


def _record(
    request: Request,
    environment: Environment,
    dataset: _Dataset,
    subject: Subject,
    found: Found,
    how: str,
    key: str | None,
) -> Run:
    """All but the findings."""
    run, sides, packages = new_run(request.command, request.arguments), subject.sides, environment.packages
    stored = {name: Stored(side.source.name, side.source.format.name, side.rows) for name, side in sides.items()}
    if "adapter" in dataset.source.options:
        stored[DATASET] = replace(stored[DATASET], format=f"read by {dataset.adapter}")
    open_to = [] if how else risks(subject.layout, dataset.writers, packages)
    run.verification = Verification(stored[DATASET], stored.get(SOURCE), how, key, risks=open_to)
    counted = stored.get(SOURCE, stored[DATASET])
    run.sources[counted.name] = found.totals.rows["compared"] if counted.rows is None else counted.rows
    used = [name for side in sides.values() for name in (LIBRARIES if side.source.is_code else side.source.requires)]
    run.cells = [recorded_cell(environment, {name: packages[name] for name in used if name in packages})]
    library = BUILTIN[dataset.adapter].library if dataset.adapter in BUILTIN else ""
    run.results = [Result(environment.name, dataset.adapter, library, USER_FAMILY, 1)]
    run.notes += [*subject.notes, *found.notes]
    for name, side in sides.items():
        recording.add_damage(run, found.totals, name, side)
    run.unchecked += found.unchecked
    recording.add_counts(run, found.totals)
    return run


def _finish(run: Run, started: float) -> None:
    assert run.verification is not None
    if run.ok and not run.verification.compared:
        run.unchecked.append(f"{run.verification.dataset.name}: there is no row to check.")
    give_readable_ids(run)
    names = {one.regression for one in (*run.findings, *run.verification.risks)}
    run.regressions = {name: entry.for_record() for name, entry in catalogue.entries().items() if name in names}
    run.errors += [_INTERRUPTED] * (not run.complete)
    run.notes, run.unchecked = ([*map(shortened_paths, texts)] for texts in (run.notes, run.unchecked))
    run.seconds = round(time.monotonic() - started, 1)
