"""Processes in a cell that read a user's data, one for each core."""

import functools
import os
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from dsroundtrip.adapters.libraries import UNSAFE_TO_FORK, module_of
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection, Stopped
from dsroundtrip.runtime.processes.executor import (
    POLL_SECONDS,
    Backend,
    Executor,
    IdleProcesses,
    Threads,
    core_count,
    has_result,
)
from dsroundtrip.runtime.processes.worker import Worker
from dsroundtrip.runtime.sources.locating import Source
from dsroundtrip.worker.queries import ImportAdapter
from dsroundtrip.worker.reading.files import Entry, is_remote
from dsroundtrip.worker.reading.store_requests import ListVersions, SetPatience
from dsroundtrip.worker.reading.stores import DELETED, REPLACED
from dsroundtrip.worker.verifying.steps import DEADLINES_TO_OPEN

T = TypeVar("T")
# Work for one reader. It can be pickled, so that it can also run on another machine.
Task = Callable[[RunnerConnection], T]

# How long a reader may take over a batch of rows before that counts as a hang.
DEFAULT_DEADLINE = 30.0
_IMPORT_SECONDS = 90


@dataclass(frozen=True)
class Setup:
    """What starts a reader."""

    environment: Environment
    modules: Sequence[str]
    is_sealed: bool
    # A user's adapter, or else their Python source, is imported first, since it may change a library's settings.
    import_first: ImportAdapter | None = None
    # How long a Python source may take over that. None for an adapter.
    source_seconds: float | None = None
    # For how long a call to an object store is tried again. None where all files are local.
    patience: float | None = None
    reads_the_hub: bool = False
    # Those that decode the sources' files.
    packages: Sequence[str] = ()

    @classmethod
    def of(cls, environment: Environment, sources: Sequence[Source], deadline: float = DEFAULT_DEADLINE) -> "Setup":
        for source in sources:
            source.require_packages(environment)
        packages = [name for source in sources for name in source.format.requires]
        setup = replace(cls._with_imports(environment, sources, deadline), packages=packages)
        if urls := [path for source in sources for path in source.paths[:1] if is_remote(path)]:
            return replace(setup, patience=deadline, reads_the_hub=any(url.startswith("hf://") for url in urls))
        return setup

    @classmethod
    def _with_imports(cls, environment: Environment, sources: Sequence[Source], deadline: float) -> "Setup":
        if adapted := next((one for one in sources if "adapter" in one.options), None):
            return cls(environment, [], False, ImportAdapter(adapted.options["adapter"], adapted.options["directory"]))
        codes = [one.options for one in sources if one.is_code]
        if len(codes) == 1 and any(one.requires for one in sources):
            first = ImportAdapter(codes[0]["source"], codes[0]["directory"])
            return cls(environment, [], False, first, deadline * DEADLINES_TO_OPEN)
        formats = (one.format for one in sources)
        early = [one.reader for one in formats if UNSAFE_TO_FORK.isdisjoint(map(module_of, one.requires))]
        return cls(environment, early, not codes)


def shortened_paths(text: str) -> str:
    """Readers know files by their whole paths, and people by what they typed."""
    here = os.getcwd()
    return text.replace(here + os.sep, "") if here != os.sep else text


class Readers:
    def __init__(self, setup: Setup, backend: Backend[Worker] | None = None) -> None:
        """Without a `backend`, tasks run on this machine."""
        self.worker = Worker(setup.environment, setup.modules, setup.is_sealed, reads_the_hub=setup.reads_the_hub)
        # Whether a task shares the caller's memory, and so can report its progress.
        self.is_local = backend is None
        self._setup = setup
        self._stopping = threading.Event()
        # Of the remote files, before any was read.
        self._versions: dict[ListVersions, dict[str, Entry]] = {}
        self._idle: IdleProcesses[RunnerConnection] = IdleProcesses()
        backend = backend or Threads(core_count(), self._stopping)
        self.width = backend.width
        self._executor = Executor(backend, self._stopping)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and not self._stopping.is_set():
                self.require_same_versions()
        finally:
            self.close()

    def note_versions(self, source: Source) -> None:
        """Before it is read. A remote file is read in many requests, between which it can be replaced."""
        if urls := tuple(filter(is_remote, source.paths)):
            request = ListVersions(urls)
            if request not in self._versions:
                self._versions[request] = self._list(request)

    def require_same_versions(self) -> None:
        """Whatever was found in a file that is half old and half new, it says nothing of either."""
        while self._versions:
            request, before = self._versions.popitem()
            after = self._list(request)
            for file, version in before.items():
                if after.get(file) != version:
                    raise DsroundtripError(f"{file} was not checked: {REPLACED if file in after else DELETED}")

    def _list(self, request: ListVersions) -> dict[str, Entry]:
        try:
            return self.do(lambda connection: connection.ask(request, _IMPORT_SECONDS))
        except Died as death:
            raise DsroundtripError(f"{request.urls[0]} was not checked: listing it ended with {death}") from None

    @property
    def is_interrupted(self) -> bool:
        return self._executor.interrupted

    def interrupt(self) -> None:
        self._executor.interrupt()

    def close(self) -> None:
        self._executor.close()
        self._idle.close()
        self.worker.close()

    def do(self, task: Task[T]) -> T:
        """In the caller's thread."""
        if self._stopping.is_set():
            raise Stopped
        with self._idle.lend(lambda idle: idle[-1] if idle else RunnerConnection(self.worker)) as connection:
            connection.stopping, connection.prepare = self._stopping, self._prepare
            return task(connection)

    def do_all(self, tasks: Sequence[Task[T]], tick: Callable[[list[T]], None] | None = None) -> list[T]:
        """Their results in order: after Ctrl-C, of those that had begun. `tick` hears the results so far."""
        futures = [self._executor.submit(self._work(task), self.worker) for task in tasks]
        so_far: list[T] = []
        last_tick = time.monotonic()

        def waiting() -> None:
            nonlocal last_tick
            if tick and time.monotonic() >= last_tick + POLL_SECONDS:
                last_tick = time.monotonic()
                tick(so_far)

        for future in self._executor.completed(waiting):
            if has_result(future):
                so_far.append(future.result())
        if tick and tasks and not self.is_interrupted:
            tick(so_far)
        return [future.result() for future in futures if has_result(future)]

    def _work(self, task: Task[T]) -> Callable[[], T]:
        return functools.partial(self.do, task)

    def _prepare(self, connection: RunnerConnection) -> None:
        if self._setup.patience:
            connection.ask(SetPatience(self._setup.patience), _IMPORT_SECONDS)
        if request := self._setup.import_first:
            try:
                connection.ask(request, self._setup.source_seconds or _IMPORT_SECONDS)
            except Died as death:
                if self._setup.source_seconds:  # Opening it meets that again, and lays it to the right side.
                    self._setup = replace(self._setup, import_first=None)
                    return
                problem = f"importing it ended in {death}{connection.last_words()}"
                raise DsroundtripError(f"the adapter cannot be used: {problem}") from None
