"""Processes in a cell that read a user's data, one for each core."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from dsroundtrip.adapters.libraries import UNSAFE_TO_FORK, module_of
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.connection import Died, RunnerConnection, Stopped
from dsroundtrip.runtime.processes.executor import core_count
from dsroundtrip.runtime.processes.worker import Worker
from dsroundtrip.runtime.sources.locating import Source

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
    # The options of a dataset that an adapter reads. That is imported first, since it may set what a library reads.
    adapter_options: Mapping[str, object] | None = None

    @classmethod
    def of(cls, environment: Environment, sources: Sequence[Source]) -> "Setup":
        for source in sources:
            source.require_packages(environment)
        if adapted := next((one for one in sources if "adapter" in one.options), None):
            return cls(environment, [], False, adapted.options)
        formats = (one.format for one in sources)
        early = [one.reader for one in formats if UNSAFE_TO_FORK.isdisjoint(map(module_of, one.requires))]
        return cls(environment, early, not any(one.is_code for one in sources))


def look(question: str, deadline: float, arguments: dict[str, Any], line: RunnerConnection) -> dict[str, Any]:
    """`question` is a function of `worker.verifying.inspection`."""
    return line.ask("look", 60 + deadline, question=question, deadline=deadline, **arguments)


def shortened_paths(text: str) -> str:
    """Readers know files by their whole paths, and people by what they typed."""
    here = os.getcwd()
    return text.replace(here + os.sep, "") if here != os.sep else text


class Readers:
    def __init__(self, setup: Setup) -> None:
        self.worker = Worker(setup.environment, setup.modules, setup.is_sealed)
        self.width = core_count()
        self.is_interrupted = False
        self._adapter_options = setup.adapter_options
        self._stopping = threading.Event()
        self._idle: list[RunnerConnection] = []
        self._lock = threading.Lock()
        self._threads = futures.ThreadPoolExecutor(self.width)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stopping.set()
        self._threads.shutdown(cancel_futures=True)
        while self._idle:
            self._idle.pop().close()
        self.worker.close()

    def do(self, task: Task[T]) -> T:
        """In the caller's thread."""
        with self._line() as line:
            return task(line)

    def do_all(self, tasks: Sequence[Task[T]], tick: Callable[[list[T]], None] | None = None) -> list[T]:
        """Their results in order: after Ctrl-C, of those that had begun. `tick` hears the results so far."""
        open_ones = submitted = self._submit(tasks)
        results: list[T] = []
        try:
            while open_ones:
                ended, rest = futures.wait(open_ones, 0.2, futures.FIRST_EXCEPTION)
                results += map(self._result, ended)
                open_ones = list(rest)
                if tick:
                    tick(results)
        except KeyboardInterrupt:
            self.is_interrupted = True
            self._stopping.set()
            for future in open_ones:
                future.cancel()
            futures.wait([one for one in open_ones if one.running()], 5)
        return [one.result() for one in submitted if one.done() and not one.cancelled() and not one.exception()]

    def _submit(self, tasks: Sequence[Task[T]]) -> list[futures.Future[T]]:
        return [self._threads.submit(self.do, task) for task in tasks]

    def _result(self, future: futures.Future[T]) -> T:
        return future.result()

    def _import_adapter(self, line: RunnerConnection) -> None:
        if options := self._adapter_options:
            try:
                line.ask("import_adapter", _IMPORT_SECONDS, source=options["adapter"], directory=options["directory"])
            except Died as death:
                problem = f"importing it ended in {death}{line.last_words()}"
                raise DsroundtripError(f"the adapter cannot be used: {problem}") from None

    @contextlib.contextmanager
    def _line(self) -> Iterator[RunnerConnection]:
        if self._stopping.is_set():
            raise Stopped
        with self._lock:
            line = self._idle.pop() if self._idle else RunnerConnection(self.worker)
        line.stopping, line.prepare = self._stopping, self._import_adapter
        try:
            yield line
        except BaseException:  # It may be in the middle of a request.
            line.close()
            raise
        self._idle.append(line)
