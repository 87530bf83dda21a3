"""`verify`: is a dataset that exists already intact?"""

import itertools
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dsroundtrip.commands import needs
from dsroundtrip.commands.intended import checked_intended, together
from dsroundtrip.commands.planning import RunOptions, chosen_cell
from dsroundtrip.commands.report_folder import ReportFolder, require_outside
from dsroundtrip.commands.settings import checked_allow
from dsroundtrip.commands.verify_sides import find_dataset, find_source, given_source, with_media_as_files, with_split
from dsroundtrip.core.comparison.intended import NOTHING_INTENDED, Intended
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.engine.record_parts import new_run
from dsroundtrip.engine.verifying.plan import VerifyPlan
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.sources.cluster import ClusterReaders
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.runtime.sources.readers import DEFAULT_DEADLINE, Readers, Setup
from dsroundtrip.runtime.sources.seals import Seal, is_seal, open_seal
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.scratch import Scratch, for_cluster


@dataclass(frozen=True)
class VerifyOptions:
    dataset: str
    # Where the rows are that it should hold, or those rows themselves.
    against: str | Iterable[Any] | None = None
    key: str | None = None
    unordered: bool = False
    python: str | os.PathLike[str] | None = None
    scheduler: str | None = None
    out: Path | None = None
    split: str | None = None
    ignore: Sequence[str] = ()
    # By field, or one for all.
    tolerance: Mapping[str, float] | float = field(default_factory=dict)
    vocab_size: int | None = None
    # How many tokens litdata's TokensLoader serves at a time.
    block_size: int | None = None
    # A training job's litdata cache.
    cache: Path | None = None


def run_verify(request: RunOptions, asked: VerifyOptions) -> Run:
    """It writes the reports itself, since the differences are on disk only while it runs."""
    run, started = new_run(request.command, request.arguments), time.monotonic()
    out, against = asked.out, asked.against
    if out is not None:
        require_outside(out, [asked.dataset, against, asked.cache and str(asked.cache)])
    given = [asked.dataset, against, *request.adapters]
    reports = None if out is None else ReportFolder.take(out, request.command, given, request.settings)
    # Beside the reports, which a cluster can reach, and which are on a disk where /tmp may be in memory.
    with Scratch(out, is_hidden=out is not None) as scratch:
        _require_consistent(asked)
        folder = for_cluster(scratch) if asked.scheduler else scratch
        plan = _plan(request, asked, folder)
        setup = Setup.of(plan.environment, plan.sides, plan.deadline)
        with ClusterReaders(setup, asked.scheduler) if asked.scheduler else Readers(setup) as readers:
            # While the readers import their libraries.
            from dsroundtrip.commands.file_orders import verify_in_best_order

            run, differences = verify_in_best_order(run, plan, readers, folder, request.progress)
        run.seconds = round(time.monotonic() - started, 1)
        if reports:
            reports.write(run, differences)
    return run


def _plan(request: RunOptions, asked: VerifyOptions, folder: Path) -> VerifyPlan:
    """The environment comes last, since it may take long to build."""
    allow = checked_allow(tuple(request.allow)) | request.settings.allow
    seal = open_seal(asked.against) if isinstance(asked.against, str) and is_seal(asked.against) else None
    if seal and asked.split is None:
        asked = replace(asked, split=seal.about.split)
    dataset, adapter, writers = find_dataset(asked.dataset, request.adapters, asked.split)
    sides = with_split(asked.split, _sides(asked, dataset, seal, folder))
    source = sides[1] if len(sides) > 1 else None
    # The settings say how a dataset differs from its source, and a seal was made from the dataset.
    settings = NOTHING_INTENDED if seal or not source else request.settings.intended
    intended = _intended(settings, asked)
    needed = (name for side in sides for name in itertools.chain(side.requires, needs.for_contents(side)))
    return VerifyPlan(
        dataset=sides[0],
        source=source,
        adapter=adapter,
        writers=writers,
        key=asked.key,
        unordered=asked.unordered,
        allow=allow,
        deadline=request.deadline or DEFAULT_DEADLINE,
        environment=prepare(chosen_cell(request, asked.python, needed), request.progress.say),
        intended=intended,
        vocab_size=asked.vocab_size,
        block_size=asked.block_size,
        seal=seal,
    )


def _sides(asked: VerifyOptions, dataset: Source, seal: Seal | None, folder: Path) -> list[Source]:
    """The dataset as it is to be read, and then its source if it has one."""
    served = dataset if asked.cache is None else _through_cache(dataset, asked.cache)
    if seal:
        return [with_media_as_files(served), seal.source]
    if isinstance(asked.against, str):
        return [served, find_source(asked.against, asked.split)]
    if asked.against is not None:
        return [served, given_source(asked.against, asked.split, folder / "source.jsonl")]
    if asked.cache is not None:  # What the cache would serve is held against the bucket.
        return [served, dataset]
    return [dataset]


def _intended(settings: Intended, asked: VerifyOptions) -> Intended:
    intended = together(settings, checked_intended(asked.ignore, asked.tolerance))
    if asked.key is not None and intended.ignores(asked.key):
        raise DsroundtripError(f"rows cannot be paired by --key {asked.key}, since that field is ignored")
    return intended


def _through_cache(dataset: Source, cache: Path) -> Source:
    if "cache" not in dataset.format.takes:
        raise DsroundtripError(f"--cache checks litdata's cache, and {dataset.name} is {dataset.format.name} data.")
    if not cache.expanduser().is_dir():
        raise DsroundtripError(f"--cache: there is no folder {cache} on this machine")
    return replace(dataset, options={**dataset.options, "cache": os.path.abspath(cache.expanduser())})


def _require_consistent(asked: VerifyOptions) -> None:
    if asked.key is not None and asked.unordered:
        raise DsroundtripError("--key and --unordered are two ways to pair rows. Give one of the two.")
    if asked.against is None and (asked.key is not None or asked.unordered):
        raise DsroundtripError("--key and --unordered pair the dataset's rows with a source's. Add --against SOURCE.")
    if asked.against is None and (asked.tolerance or (asked.ignore and asked.vocab_size is None)):
        raise DsroundtripError("--ignore and --tolerance say how rows may differ from a source. Add --against SOURCE.")
    for name, size in {"vocab_size": asked.vocab_size, "block_size": asked.block_size}.items():
        if size is not None and (type(size) is not int or size < 1):
            raise DsroundtripError(f"{name} must be a whole number above 0, not {size!r}")
    if asked.scheduler and asked.cache is not None:
        raise DsroundtripError(
            "--cache checks this machine's cache, and each worker would look at its own. Leave out --scheduler."
        )
    if asked.scheduler and asked.out is None:
        raise DsroundtripError("a cluster needs a folder that its workers share with this machine. Give it as `out`.")
