"""Readers on the workers of a Dask cluster. Dask schedules the tasks, and runs a lost worker's again."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, Generic, TypeVar

from dsroundtrip.adapters.libraries import TESTED
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.version import __version__
from dsroundtrip.runtime.environments.building import prepare
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip.runtime.processes.executor import POLL_SECONDS, core_count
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
        self._run = uuid.uuid4().hex
        # Credentials stay on this machine.
        spec = replace(setup.environment.spec, _private=())
        self._remote_setup = replace(setup, environment=replace(setup.environment, spec=spec))
        super().__init__(setup, _Cluster(address, self._run))

    def _work(self, task: Task[T]) -> Callable[[], T]:
        return _RemoteTask(self._run, self._remote_setup, task)


class _Cluster:
    """The executor's `Backend` for Dask."""

    def __init__(self, address: str, run: str) -> None:
        try:
            import distributed
        except ImportError:
            raise DsroundtripError("--scheduler needs Dask. Install dsroundtrip[dask].") from None
        self._address = redact(address)
        try:
            self._client: Any = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise DsroundtripError(f"no Dask scheduler answers at {self._address}: {redact(str(error))}") from None
        self._run = run
        self._had_workers = self._polled = time.monotonic()
        self.width = max(self._thread_count(), core_count())

    def submit(self, work: Callable[[], T], group: object) -> Future[T]:
        future: Future[T] = self._client.get_executor(pure=False).submit(_call, work)
        return future

    def poll(self) -> None:
        now = time.monotonic()
        if now < self._polled + POLL_SECONDS:
            return
        self._polled = now
        if self._thread_count():
            self._had_workers = now
        elif now > self._had_workers + _SECONDS_WITHOUT_WORKERS:
            raise DsroundtripError(f"the cluster at {self._address} has had no worker for a minute")

    def explain(self, error: BaseException) -> BaseException:
        if isinstance(error, DsroundtripError):
            return DsroundtripError(f"on a worker of {self._address}: {error}")
        return DsroundtripError(f"a task on {self._address} failed with {error!r}. {_NEEDS}")

    def close(self) -> None:
        with contextlib.suppress(Exception):  # The cluster may have gone.
            self._client.run(_release, self._run, on_error="ignore")
        self._client.close()

    def _thread_count(self) -> int:
        try:
            threads: int = sum(self._client.nthreads().values())
        except Exception as error:
            raise DsroundtripError(f"the scheduler at {self._address} no longer answers: {error}") from None
        return threads


class _RemoteTask(Generic[T]):
    """One plain object, so that Dask does not look for its own keys and tasks within it."""

    def __init__(self, run: str, setup: Setup, task: Task[T]) -> None:
        self.run, self.setup, self.task, self.version = run, setup, task, __version__

    def __call__(self) -> T:
        with _lock:
            if self.run not in _serving:
                _serving[self.run] = Readers(_here(self.setup, self.version))
        return _serving[self.run].do(self.task)


def _call(work: Callable[[], T]) -> T:
    return work()


def _here(setup: Setup, version: str) -> Setup:
    """The same environment on this machine, which builds it if need be."""
    if version != __version__:
        raise DsroundtripError(f"it has dsroundtrip {__version__}, and not {version}. {_NEEDS}")
    theirs = setup.environment
    own = prepare(theirs.spec, lambda _: None, like=theirs)
    for name in (*TESTED, "numpy", *setup.packages):
        if (found := own.packages.get(name)) != theirs.packages.get(name):
            raise DsroundtripError(
                f"its environment has {name} {found or 'missing'}, and the command's has "
                f"{theirs.packages.get(name, 'none')}. Pin the versions with --with."
            )
    return replace(setup, environment=own)


def _release(run: str) -> None:
    if readers := _serving.pop(run, None):
        threading.Thread(target=readers.close).start()
