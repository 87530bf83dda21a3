"""The connection to one runner: it carries requests, and starts a runner where there is none."""

import threading
from collections.abc import Callable

from dsroundtrip.core import wire
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.processes.keeper import Died, Stopped, last_words
from dsroundtrip.runtime.processes.worker import Steps, Worker
from dsroundtrip.worker.early_imports import ImportWanted
from dsroundtrip.worker.protocol import Failure, Reply, Request

__all__ = ["Died", "ImportFirst", "RunnerConnection", "Stopped"]


class ImportFirst(Exception):
    """The runner was ended at the import of a library that it can as well inherit. See `worker.early_imports`."""

    def __init__(self, module: str) -> None:
        self.module = module


class RunnerConnection:
    def __init__(self, worker: Worker, steps: Steps = ()) -> None:
        self._worker = worker
        self._open(steps)
        self.stopping = threading.Event()
        # Is given each new runner, before the request that started it.
        self.prepare: Callable[[RunnerConnection], None] | None = None

    def _open(self, steps: Steps) -> None:
        self.steps = steps
        self._keeper, self.folder = self._worker.connect(steps)

    def move(self, steps: Steps) -> None:
        """The next request gets a runner that starts with these imports, and no others."""
        if steps != self.steps:
            self.restart()
            self.close()
            self._open(steps)

    @property
    def is_up(self) -> bool:
        return self._keeper.is_up

    def ask(self, request: Request[Reply], seconds: float) -> Reply:
        """Raises `Died` if the runner ends, or takes over `seconds` before it sets a deadline of its own."""
        message = wire.pack(request)
        while not self.is_up:  # A runner may die as it is prepared.
            self._keeper.start_runner(self.stopping)
            if self.prepare:
                self.prepare(self)
        try:
            reply: Reply | ImportWanted | Failure = self._keeper.exchange(message, seconds, self.stopping)
        except Died as death:
            _blame_the_store(death)
            raise
        if isinstance(reply, ImportWanted):
            self.restart()
            raise ImportFirst(reply.module)
        if isinstance(reply, Failure):
            raise DsroundtripError(reply.message)
        return reply

    def restart(self) -> None:
        """End the runner, and all that it started. The next request gets a new one."""
        self._keeper.end_runner()

    def close(self) -> None:
        self._keeper.close()

    def last_words(self) -> str:
        return last_words(self.folder)


def _blame_the_store(death: Died) -> None:
    """Raises where an object store is the cause, so that the death is not taken for damage."""
    if death.stage.waits_for and death.status is None:
        raise DsroundtripError(
            f"{death.stage.waits_for} was not checked: there was {death}, which says nothing of the data. "
            "On a slow network, raise --deadline."
        )
    if death.stage.is_cut_off:
        raise DsroundtripError(f"not all was checked: an object store failed, and the reader then ended with {death}.")
