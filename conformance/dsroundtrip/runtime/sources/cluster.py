"""Readers on the workers of a Dask cluster. Dask schedules the tasks, and runs a lost worker's again."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent import futures
from dataclasses import replace
from typing import Any, TypeVar

from dsroundtrip.adapters.libraries import LIBRARIES
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.version import __version__
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip.runtime.sources.readers import Readers, Setup, Task

T = TypeVar("T")

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 60
_NEEDS = "Each worker needs this version of dsroundtrip, and must see the data and --out at the same paths."

# In a worker's process: the readers of each run that it serves.
_serving: dict[str, Readers] = {}
_lock = threading.Lock()


class ClusterReaders(Readers):
    """What `do` is given still runs here."""

    def __init__(self, setup: Setup, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise DsroundtripError("--scheduler needs Dask. Install dsroundtrip[dask].") from None
        self._address = redact(address)
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise DsroundtripError(f"no Dask scheduler answers at {self._address}: {redact(str(error))}") from None
        # Credentials stay on this machine.
        spec = replace(setup.environment.spec, _private=())
        self._setup = replace(setup, environment=replace(setup.environment, spec=spec))
        self._run = uuid.uuid4().hex
        self._had_workers = time.monotonic()
        super().__init__(setup)
        self.width = max(self._threads_there(), self.width)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The cluster may have gone.
            self._client.run(_release, self._run, on_error="ignore")
        self._client.close()
        super().close()

    def do_all(self, tasks: Sequence[Task[T]], tick: Callable[[list[T]], None] | None = None) -> list[T]:
        def watch(results: list[T]) -> None:
            if not self._threads_there() and time.monotonic() > self._had_workers + _SECONDS_WITHOUT_WORKERS:
                raise DsroundtripError(f"the cluster at {self._address} has had no worker for a minute")
            if tick:
                tick(results)

        return super().do_all(tasks, watch)

    def _threads_there(self) -> int:
        try:
            threads: int = sum(self._client.nthreads().values())
        except Exception as error:
            raise DsroundtripError(f"the scheduler at {self._address} no longer answers: {error}") from None
        self._had_workers = time.monotonic() if threads else self._had_workers
        return threads

    def _submit(self, tasks: Sequence[Task[T]]) -> list[futures.Future[T]]:
        executor = self._client.get_executor(pure=False)
        # One argument, so that Dask does not look for its own keys and tasks within it.
        return [executor.submit(_serve, _Order(self._run, self._setup, task)) for task in tasks]

    def _result(self, future: futures.Future[T]) -> T:
        try:
            return future.result()
        except DsroundtripError as error:
            raise DsroundtripError(f"on a worker of {self._address}: {error}") from None
        except Exception as error:
            raise DsroundtripError(f"a task on {self._address} failed with {error!r}. {_NEEDS}") from None


class _Order:
    def __init__(self, run: str, setup: Setup, task: Task[Any]) -> None:
        self.run, self.setup, self.task, self.version = run, setup, task, __version__


def _serve(order: _Order) -> Any:
    with _lock:
        if order.run not in _serving:
            _serving[order.run] = Readers(_here(order))
    return _serving[order.run].do(order.task)


def _here(order: _Order) -> Setup:
    """The same environment on this machine, which builds it if need be."""
    if order.version != __version__:
        raise DsroundtripError(f"it has dsroundtrip {__version__}, and not {order.version}. {_NEEDS}")
    theirs = order.setup.environment
    own = prepare(theirs.spec, lambda _: None, like=theirs)
    for name in (*LIBRARIES, "numpy"):
        if (version := own.packages.get(name)) != theirs.packages.get(name):
            raise DsroundtripError(
                f"its environment has {name} {version or 'missing'}, and the command's has "
                f"{theirs.packages.get(name, 'none')}. Pin the versions with --with."
            )
    return replace(order.setup, environment=own)


def _release(run: str) -> None:
    if readers := _serving.pop(run, None):
        threading.Thread(target=readers.close).start()
