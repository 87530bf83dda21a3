"""Runs jobs on warm workers: a few sessions for each core, and a bounded number of cells' workers alive."""

import contextlib
import functools
import os
import queue
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dsroundtrip.runtime.environments.building import CellSpec, Environment
from dsroundtrip.runtime.processes import spare_memory
from dsroundtrip.runtime.processes.connection import Stopped
from dsroundtrip.runtime.processes.session import AdapterSession, LoadError, Terms
from dsroundtrip.runtime.processes.session_pool import SessionPool, warm_session_pool
from dsroundtrip.runtime.processes.target import Target

T = TypeVar("T")

# More sessions than cores, since libraries sleep, some for 10 ms in each write. Still more only cost CPU.
_LANES_PER_CORE = 2.5
_MOST_LANES = 16
# With no more cells than this, workers stay warm between one batch of jobs and the next.
_KEPT_WORKERS = 3
# The memory of the workers that wait for their cell's next turn, which saves each of them seconds of imports.
_MOST_PARKED = 3 << 29


@dataclass(eq=False)
class Job(Generic[T]):
    target: Target
    work: Callable[[AdapterSession], T]
    # None until it has ended, and for ever if the run was stopped or the adapter cannot be loaded.
    result: T | None = None


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def session_count() -> int:
    return min(int(_LANES_PER_CORE * core_count()), _MOST_LANES)


class Pool:
    """Jobs run on threads. Only the thread that made the pool submits them and takes their results."""

    def __init__(self, terms: Terms, modules: Callable[[Environment], Sequence[str]], keep_warm: bool) -> None:
        """`modules` says what built-in adapters import in a cell. `keep_warm` leaves the workers for the next pool."""
        self.terms = terms
        self.interrupted = False
        # Why an adapter cannot be loaded.
        self.unusable: dict[Target, str] = {}
        # The jobs of each cell whose results have not been taken, with the cells in the order of their turns.
        self.open: Counter[Environment] = Counter()
        # The cells that get a second turn, whose workers are worth keeping.
        self.returning: Sequence[CellSpec] = ()
        # Where the workers' temporary files go, or None for the usual place.
        self.scratch: str | None = None
        # Whether some adapter is a user's.
        self.serves_users = False
        self._parked: dict[Environment, int] = {}
        self._modules = modules
        self._keep_warm = keep_warm
        self._lock = threading.RLock()
        self._session_pools: dict[Environment, SessionPool] = {}
        self._seen: set[Environment] = set()
        self._waiting: dict[Target, deque[Job[Any]]] = {}
        self._sessions_on: Counter[Target] = Counter()
        self._threads: set[threading.Thread] = set()
        self._ended: queue.SimpleQueue[Job[Any]] = queue.SimpleQueue()
        self._failure: BaseException | None = None

    def submit(self, target: Target, work: Callable[[AdapterSession], T]) -> Job[T]:
        """It starts once `completed` is called, so that the scheduler sees a whole batch."""
        job = Job(target, work)
        with self._lock:
            self._waiting.setdefault(target, deque()).append(job)
            self.open[target.environment] += 1
        self._seen.add(target.environment)
        return job

    def completed(self, waiting: Callable[[], None]) -> Iterator[Job[Any]]:
        """Each job as it ends, also those submitted meanwhile. `waiting` is called several times a second."""
        with self._interruptible():
            while self.open:
                self._start_threads()
                waiting()
                try:
                    job = self._ended.get(timeout=0.2)
                except queue.Empty:
                    continue
                yield job
                self._taken(job.target.environment)
        if self._failure is not None:
            raise self._failure

    def session_pool(self, environment: Environment) -> SessionPool:
        """Starts the cell's worker, if it is not running."""
        with self._lock:
            if environment not in self._session_pools:
                start = warm_session_pool if self._keep_warm else functools.partial(SessionPool, scratch=self.scratch)
                self._session_pools[environment] = start(environment, self._modules(environment), self.serves_users)
            return self._session_pools[environment]

    def preload(self, module: str) -> None:
        """In the running workers of the cells that have this package."""
        self.terms.learnt.needed.add(module)
        for environment, session_pool in self._session_pools.items():
            if module in environment.packages:
                session_pool.preload(module)

    def retire(self, environment: Environment) -> None:
        self._parked.pop(environment, None)
        if session_pool := self._session_pools.pop(environment, None):
            session_pool.close()

    def interrupt(self, *_: object) -> None:
        self.interrupted = True
        self.terms.stopping.set()

    def close(self) -> None:
        self.terms.stopping.set()
        for thread in list(self._threads):
            thread.join()
        own = [] if self._keep_warm else list(self._session_pools.values())
        for session_pool in own:
            session_pool.ask_to_stop()
        for session_pool in own:
            session_pool.close()

    @contextlib.contextmanager
    def _interruptible(self) -> Iterator[None]:
        """Ctrl-C ends the jobs, and leaves whoever takes their results to finish with those so far."""
        with contextlib.ExitStack() as handlers:
            for number in (signal.SIGINT, signal.SIGTERM):
                is_ours = threading.current_thread() is threading.main_thread()
                if is_ours and signal.getsignal(number) is signal.default_int_handler:
                    handlers.callback(signal.signal, number, signal.signal(number, self.interrupt))
            yield

    def _taken(self, environment: Environment) -> None:
        with self._lock:
            self.open[environment] -= 1
            if self.open[environment]:
                return
            del self.open[environment]
        if len(self._seen) > _KEPT_WORKERS and not self._park(environment):
            self.retire(environment)

    def _park(self, environment: Environment) -> bool:
        """End the cell's sessions and keep its worker, if there is room."""
        session_pool = self._session_pools.get(environment)
        if session_pool is None or environment.spec not in self.returning or not spare_memory.has_ample_memory():
            return False
        session_pool.close_sessions()
        self._parked[environment] = session_pool.memory
        return sum(self._parked.values()) <= _MOST_PARKED

    def _start_threads(self) -> None:
        with self._lock:
            for _ in range(min(session_count() - len(self._threads), sum(map(len, self._waiting.values())))):
                self._threads.add(thread := threading.Thread(target=self._drive, daemon=True))
                thread.start()

    def _drive(self) -> None:
        target = None
        while (job := self._next(target)) is not None:
            target = job.target
            try:
                if not self.terms.stopping.is_set() and job.target not in self.unusable:
                    self._look_ahead()
                    with self.session_pool(job.target.environment).session(job.target, self.terms) as session:
                        job.result = job.work(session)
            except LoadError as error:
                self.unusable[job.target] = str(error)
            except Stopped:
                pass
            except BaseException as error:
                self._failure = self._failure or error
                self.terms.stopping.set()
            self._ended.put(job)

    def _next(self, current: Target | None) -> Job[Any] | None:
        """Keep to one adapter, whose runner is warm, and then help where most is left in the earliest cell."""
        with self._lock:
            if current is not None:
                self._sessions_on[current] -= 1
            if not self._waiting:
                self._threads.remove(threading.current_thread())
                return None
            if current is None or current not in self._waiting:
                earliest = self._upcoming()[0]
                nearest = [target for target in self._waiting if target.environment is earliest]
                current = max(nearest, key=lambda target: len(self._waiting[target]) / (1 + self._sessions_on[target]))
            self._sessions_on[current] += 1
            job = self._waiting[current].popleft()
            if not self._waiting[current]:
                del self._waiting[current]
            return job

    def _upcoming(self) -> list[Environment]:
        wanted = {target.environment for target in self._waiting}
        return [environment for environment in self.open if environment in wanted]

    def _look_ahead(self) -> None:
        """The next cell imports its libraries while this one works."""
        with self._lock:
            for environment in self._upcoming()[:2]:
                self.session_pool(environment)
