"""`verify`: is a dataset that exists already intact?"""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsroundtrip.commands.planning import Request, chosen_cell
from dsroundtrip.config import checked_allow
from dsroundtrip.engine.record_parts import new_run
from dsroundtrip.environments.building import prepare
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.registry import BUILTIN, resolve_all
from dsroundtrip.sources.cluster import ClusterReaders
from dsroundtrip.sources.live import written_down
from dsroundtrip.sources.locating import Source, locate, read_by
from dsroundtrip.sources.readers import DEFAULT_DEADLINE, Readers, Setup
from dsroundtrip_reports.output import withdrawing, write_reports
from dsroundtrip_reports.record import Run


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


def run_verify(request: Request, question: Question) -> Run:
    """It writes the reports itself, since the differences are on disk only while it runs."""
    run, started = new_run(request.command, request.arguments), time.monotonic()
    out, against = question.out, question.against
    _require_apart(question)
    with contextlib.nullcontext() if out is None else withdrawing(out, request.command), _scratch(out) as folder:
        _require_consistent(question)
        allow = checked_allow(tuple(request.allow)) | request.settings.allow
        dataset, adapter, writers = _dataset(question.dataset, request.adapters)
        source = locate(against, Path.cwd()) if isinstance(against, str) else None
        if source is None and against is not None:
            source = written_down(against, folder / "source.jsonl")
        sources = [dataset, *filter(None, [source])]
        needed = [name for one in sources for name in one.requires]
        environment = prepare(chosen_cell(request, question.python, needed), request.progress.say)
        setup, deadline = Setup.of(environment, sources), request.deadline or DEFAULT_DEADLINE
        with ClusterReaders(setup, question.scheduler) if question.scheduler else Readers(setup) as readers:
            from dsroundtrip.verifying.running import Order, verify  # While the readers import their libraries.

            order = Order(
                dataset, source, adapter, writers, question.key, question.unordered, allow, deadline, environment
            )
            differences = verify(run, order, readers, folder, request.progress)
        run.seconds = round(time.monotonic() - started, 1)
        if out is not None:
            write_reports(run, out, differences)
    return run


@contextlib.contextmanager
def _scratch(out: Path | None) -> Iterator[Path]:
    """Beside the reports, which a cluster can reach, and which are on a disk where /tmp may be in memory."""
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".dsrt-", dir=out, ignore_cleanup_errors=True) as name:
        if out is not None:
            os.chmod(name, out.stat().st_mode)  # A cluster's workers may be another user.
        yield Path(name).absolute()


def _require_consistent(question: Question) -> None:
    if question.key is not None and question.unordered:
        raise DsroundtripError("--key and --unordered are two ways to pair rows. Give one of the two.")
    if question.against is None and (question.key is not None or question.unordered):
        raise DsroundtripError("--key and --unordered pair the dataset's rows with a source's. Add --against SOURCE.")
    if question.scheduler and question.out is None:
        raise DsroundtripError("a cluster needs a folder that its workers share with this machine. Give it as `out`.")


def _require_apart(question: Question) -> None:
    for given in (question.dataset, question.against) if question.out else ():
        folder = Path(given).expanduser().resolve() if isinstance(given, str) else None
        if folder and question.out and folder.is_dir() and question.out.resolve().is_relative_to(folder):
            raise DsroundtripError(
                f"the reports would go to {question.out}, which is in {given}. Nothing is written there: "
                "name another folder with --out."
            )


def _dataset(text: str, adapters: Sequence[Any]) -> tuple[Source, str, list[str]]:
    """Also its name in the reports, and the built-in adapters that may have written it."""
    adapter = next(iter(resolve_all(adapters, Path.cwd())), None)
    if adapter is None or adapter.is_builtin:
        source = locate(text, Path.cwd())
        writers = list(source.format.writers)
        if adapter is not None:
            if adapter.library not in (*source.requires, *(BUILTIN[name].library for name in writers)):
                raise DsroundtripError(f"{text} is {source.format.name} data. Leave out --adapter {adapter.name}.")
            writers.insert(0, adapter.name)
        name = writers[0] if writers else source.format.suffixes[0][1:] if source.format.suffixes else "python"
        return source, name, list(dict.fromkeys(writers))
    path = Path(text).expanduser().absolute()
    if not path.exists():
        raise DsroundtripError(f"there is no file or folder {text}")
    writers = []
    with contextlib.suppress(DsroundtripError):  # Its files may be of any sort.
        writers += locate(text, Path.cwd()).format.writers
    return read_by(adapter.source, text, path), adapter.name, writers
