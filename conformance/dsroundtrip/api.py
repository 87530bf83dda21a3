"""The Python API."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from dsroundtrip.commands.asserting import assert_example
from dsroundtrip.commands.audit import run_audit
from dsroundtrip.commands.conformance import run_conformance
from dsroundtrip.commands.planning import RunOptions, plan_check
from dsroundtrip.commands.report_folder import ReportFolder
from dsroundtrip.commands.seal import run_seal
from dsroundtrip.commands.verify import VerifyOptions, run_verify
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.model import USER_FAMILY
from dsroundtrip.core.values.tagged import encode
from dsroundtrip.corpus.histories import family_of, history_example
from dsroundtrip.corpus.history_form import completed
from dsroundtrip.corpus.orders import in_every_order
from dsroundtrip.engine.auditing.plan import AuditOptions
from dsroundtrip.runtime.sources.live import LiveSamples
from dsroundtrip.worker.histories.steps import with_like
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.terminal import plain_text

StrPath = str | os.PathLike[str]


def check(
    adapter: object = None,
    *,
    samples: StrPath | Iterable[Any] | None = None,
    families: Sequence[str] | None = None,
    requirements: Sequence[str] = (),
    python: StrPath | None = None,
    baseline: StrPath | None = None,
    update: bool = False,
    allow: Sequence[str] = (),
    routes: Sequence[str] = (),
    seed: int | None = None,
    out: StrPath | None = None,
) -> Run:
    """Run the corpus, or `samples`, through an adapter, as `dsroundtrip check` does, and return the run.

    `adapter` is a built-in name, "FILE.py", "FILE.py:object", "module:object", a module, a class, an instance or a
    pair of functions `(write, read)`; None takes each built-in one that can run. It runs in another process, which gets
    a copy of any closure. `samples` are the samples themselves or where to find them, and `families` is as `--family`.
    Reports are written only with `out`. Raises DsroundtripError where the command would exit 2 without a run.
    """
    reports = None if out is None else ReportFolder.take(out, "check", [adapter, samples, baseline])
    sources: list[str | LiveSamples] = []
    if samples is not None:
        sources = [os.fspath(samples) if isinstance(samples, (str, os.PathLike)) else LiveSamples.of(samples)]
    request = RunOptions(
        "check",
        adapters=[] if adapter is None else [adapter],
        samples=sources,
        families=as_list(families or ()),
        pins=as_list(requirements),
        allow=as_list(allow),
        routes=as_list(routes),
        seed=seed,
        baseline=None if baseline is None else Path(baseline),
        update=update,
        update_command="dsroundtrip.check(..., update=True)",
    )
    run = run_conformance(plan_check(request, python))
    if reports:
        reports.write(run)
    return run


def verify(
    dataset: StrPath,
    against: StrPath | Iterable[Any] | None = None,
    *,
    split: str | None = None,
    key: str | None = None,
    unordered: bool = False,
    ignore: Sequence[str] = (),
    tolerance: Mapping[str, float] | float | None = None,
    vocab_size: int | None = None,
    block_size: int | None = None,
    cache: StrPath | None = None,
    adapter: object = None,
    requirements: Sequence[str] = (),
    python: StrPath | None = None,
    scheduler: str | None = None,
    allow: Sequence[str] = (),
    deadline: float | None = None,
    out: StrPath | None = None,
) -> Run:
    """Check every row of a stored dataset, as `dsroundtrip verify` does, and return the run.

    `against` is where the rows are that it should hold, or those rows themselves. `split` applies to each side that has
    splits. `tolerance` is as in {"embedding": 1e-3}. The counts are in the run's `verification`. Reports are written
    only with `out`. Raises DsroundtripError where the command would exit 2 without a run.
    """
    if not isinstance(dataset, (str, os.PathLike)):
        if out is not None:  # An earlier run's pass must not stay.
            ReportFolder.take(out, "verify", [against, adapter])
        raise DsroundtripError(
            f"the dataset must be a path or the name of a Python source, not a {type(dataset).__name__}"
        )
    adapters = [] if adapter is None else [adapter]
    request = RunOptions(
        "verify", adapters=adapters, pins=as_list(requirements), allow=as_list(allow), deadline=deadline
    )
    asked = VerifyOptions(
        os.fspath(dataset),
        os.fspath(against) if isinstance(against, (str, os.PathLike)) else against,
        key=key,
        unordered=unordered,
        python=python,
        scheduler=scheduler,
        out=None if out is None else Path(out),
        split=split,
        ignore=as_list(ignore),
        tolerance={} if tolerance is None else tolerance,
        vocab_size=vocab_size,
        block_size=block_size,
        cache=None if cache is None else Path(cache),
    )
    return run_verify(request, asked)


def seal(
    dataset: StrPath,
    file: StrPath,
    *,
    split: str | None = None,
    requirements: Sequence[str] = (),
    python: StrPath | None = None,
    allow: Sequence[str] = (),
    deadline: float | None = None,
) -> Run:
    """Write the hashes of a dataset's rows and files to `file`, as `dsroundtrip seal` does, and return the run.

    `verify` then takes that file as `against`. Raises DsroundtripError if no seal was written, also for a dataset that
    is damaged, so that no program goes on to delete the source.
    """
    request = RunOptions("seal", pins=as_list(requirements), allow=as_list(allow), deadline=deadline)
    run = run_seal(request, os.fspath(dataset), os.fspath(file), split, python)
    if not run.ok:
        raise DsroundtripError(plain_text(run, None))
    return run


def audit(
    loader: StrPath | Callable[..., Iterable[Any]],
    *,
    ranks: int = 1,
    workers: int = 0,
    resume_ranks: int | Sequence[int] = (),
    resume_workers: int | Sequence[int] = (),
    key: str | None = None,
    against: StrPath | None = None,
    batches: int | None = None,
    shuffled: bool = False,
    allow: Sequence[str] = (),
    requirements: Sequence[str] = (),
    python: StrPath | None = None,
    seed: int | None = None,
    deadline: float | None = None,
    out: StrPath | None = None,
) -> Run:
    """Check a training loader on real ranks and across resumes, as `dsroundtrip audit` does, and return the run.

    `loader` is "FILE.py:FUNCTION", or the function itself, which returns one rank's loader. It runs in other processes,
    which get a copy of any closure. What was checked is in the run's `audit`. Reports are written only with `out`.
    Raises DsroundtripError where the command would exit 2 without a run.
    """
    other_ranks, other_workers = ([one] if isinstance(one, int) else one for one in (resume_ranks, resume_workers))
    asked = AuditOptions(ranks, workers, other_ranks, other_workers, key, batches, shuffled)
    request = RunOptions("audit", pins=as_list(requirements), allow=as_list(allow), seed=seed, deadline=deadline)
    source = None if against is None else os.fspath(against)
    return run_audit(request, loader, asked, source, python, None if out is None else Path(out))


def assert_roundtrip(
    adapter: object,
    samples: Iterable[Any],
    *,
    python: StrPath | None = None,
    allow: Sequence[str] = (),
    routes: Sequence[str] = (),
) -> None:
    """Assert that `samples` come back the same, in every first-sample order.

    It runs in a worker that stays warm, so a segfault is an AssertionError too, and the first call is slow: under
    `@given`, set `deadline=None`. `allow` takes severities, kinds and regression ids, and `routes` is as `--route`.
    `python` is as `--python`: the interpreter or environment whose libraries are used, in place of this one's. What
    could not be checked raises DsroundtripError.
    """
    __tracebackhide__ = True
    request = RunOptions("check", adapters=[adapter], allow=as_list(allow), routes=as_list(routes))
    plan, live = replace(plan_check(request, python), keep_warm=True), LiveSamples.of(samples)
    if live.picked.numbers is not None:
        raise DsroundtripError(
            f"{live.picked.total:,} such samples are too many to assert on. Use check() or verify()."
        )
    # A family's first example reaches the slowest routes, which run only when they are asked for.
    example = in_every_order(USER_FAMILY, live.picked.rows, {}, position=0 if plan.routes else 1)
    assert_example(plan, example, live.modules)


def assert_history(
    adapter: object, history: Sequence[Mapping[str, Any]], *, python: StrPath | None = None, allow: Sequence[str] = ()
) -> None:
    """Assert that an adapter keeps its promises through a history, as `dsroundtrip_strategies.histories` draws them.

    It runs as `assert_roundtrip` does. A step that the adapter has no function for raises DsroundtripError.
    """
    __tracebackhide__ = True
    plan = replace(plan_check(RunOptions("check", adapters=[adapter], allow=as_list(allow)), python), keep_warm=True)
    steps = [with_like(step, encode) for step in completed(history)]
    assert_example(plan, history_example(family_of(steps), steps))


def as_list(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
