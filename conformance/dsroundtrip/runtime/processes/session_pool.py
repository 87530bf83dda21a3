"""The sessions in which cases run: a `SessionPool` for each cell, and a `Pool` that gives jobs to them."""

import atexit
import contextlib
import functools
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from dsroundtrip.runtime.environments.building import CellSpec, Environment
from dsroundtrip.runtime.processes import spare_memory
from dsroundtrip.runtime.processes.executor import Executor, IdleProcesses, Threads, session_count
from dsroundtrip.runtime.processes.session import AdapterSession, LoadError, Terms
from dsroundtrip.runtime.processes.target import Target
from dsroundtrip.runtime.processes.worker import Steps, Worker

T = TypeVar("T")

# Below this many idle sessions, another adapter gets a new one and leaves theirs warm.
_IDLE_SESSIONS = 3
# With no more cells than this, workers stay warm between one batch of jobs and the next.
_KEPT_WORKERS = 3
# The memory of the workers that wait for their cell's next turn, which saves each of them seconds of imports.
_MOST_PARKED = 3 << 29


class SessionPool:
    """A cell's worker, with the sessions that no job is using."""

    def __init__(self, environment: Environment, modules: Sequence[str], serves_users: bool) -> None:
        """`modules` are for built-in adapters. A user's adapter starts without them, as in a run of its own."""
        self._worker = Worker(environment, [] if serves_users else modules)
        self._modules = set(modules)
        self._preloaded: set[str] = set()
        self._builtin_steps: Steps = ()
        if serves_users and modules:
            self._add_step(modules)
        self._idle: IdleProcesses[AdapterSession] = IdleProcesses()

    @contextlib.contextmanager
    def session(self, target: Target, terms: Terms) -> Iterator[AdapterSession]:
        def choose(idle: Sequence[AdapterSession]) -> AdapterSession:
            if fitting := [session for session in idle if session.has_loaded(target, terms)]:
                return fitting[-1]
            if len(idle) >= _IDLE_SESSIONS:
                return idle[0]
            return AdapterSession(self._worker, target, terms, self._builtin_steps)

        with self._idle.lend(choose) as session:
            session.assign(target, terms)
            yield session

    def preload(self, module: str) -> None:
        """Have the worker import it now, so that no session has to. Call it while no job runs."""
        if module not in self._preloaded:
            self._preloaded.add(module)
            self.close_sessions()
            if self._modules and module not in self._modules:
                self._add_step([module])

    def _add_step(self, modules: Sequence[str]) -> None:
        self._builtin_steps += (tuple(modules),)
        self._worker.connect(self._builtin_steps)[0].close()

    @property
    def memory(self) -> int:
        return self._worker.memory

    def close_sessions(self) -> None:
        self._idle.close()

    def ask_to_stop(self) -> None:
        self.close_sessions()  # The worker waits for them.
        self._worker.ask_to_stop()

    def close(self) -> None:
        self.ask_to_stop()
        self._worker.close()


_warm: dict[tuple[Path, bool, frozenset[str]], SessionPool] = {}
_warm_lock = threading.Lock()


def warm_session_pool(environment: Environment, modules: Sequence[str], serves_users: bool) -> SessionPool:
    """One that lasts as long as this process, and serves all adapters that need the same libraries."""
    key = (
        environment.interpreter,
        serves_users,
        frozenset(name for name in modules if not name.startswith("dsroundtrip")),
    )
    with _warm_lock:
        if key not in _warm:
            _warm[key] = SessionPool(environment, modules, serves_users)
            atexit.register(_warm[key].close)
        return _warm[key]


@dataclass(eq=False)
class Job(Generic[T]):
    target: Target
    work: Callable[[AdapterSession], T]
    # None until it has ended, and for ever if the run was stopped or the adapter cannot be loaded.
    result: T | None = None


class Pool:
    """Runs jobs in the sessions of several cells. Only the thread that made it submits them and takes the results."""

    def __init__(self, terms: Terms, modules: Callable[[Environment], Sequence[str]], keep_warm: bool) -> None:
        """`modules` says what built-in adapters import in a cell. `keep_warm` leaves the workers for the next pool."""
        self.terms = terms
        # Why an adapter cannot be loaded.
        self.unusable: dict[Target, str] = {}
        # The jobs of each cell whose results have not been taken, with the cells in the order of their turns.
        self.open: Counter[Environment] = Counter()
        # The cells that get a second turn, whose workers are worth keeping.
        self.returning: Sequence[CellSpec] = ()
        # Whether some adapter is a user's.
        self.serves_users = False
        self._parked: dict[Environment, int] = {}
        self._modules = modules
        self._keep_warm = keep_warm
        self._lock = threading.RLock()
        self._session_pools: dict[Environment, SessionPool] = {}
        self._seen: set[Environment] = set()
        self._threads: Threads[Target] = Threads(session_count(), terms.stopping, self._in_earliest_cell)
        self._executor = Executor(self._threads, terms.stopping)
        self._jobs: dict[Future[None], Job[Any]] = {}

    @property
    def interrupted(self) -> bool:
        return self._executor.interrupted

    def submit(self, target: Target, work: Callable[[AdapterSession], T]) -> Job[T]:
        """It starts once `completed` is called."""
        job = Job(target, work)
        with self._lock:
            self.open[target.environment] += 1
        self._seen.add(target.environment)
        self._jobs[self._executor.submit(functools.partial(self._run, job), target)] = job
        return job

    def completed(self, waiting: Callable[[], None]) -> Iterator[Job[Any]]:
        """As `Executor.completed`."""
        for future in self._executor.completed(waiting):
            yield (job := self._jobs.pop(future))
            self._taken(job.target.environment)

    def session_pool(self, environment: Environment) -> SessionPool:
        """Starts the cell's worker, if it is not running."""
        with self._lock:
            if environment not in self._session_pools:
                start = warm_session_pool if self._keep_warm else SessionPool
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

    def interrupt(self) -> None:
        self._executor.interrupt()

    def close(self) -> None:
        self._executor.close()
        own = [] if self._keep_warm else list(self._session_pools.values())
        for session_pool in own:
            session_pool.ask_to_stop()
        for session_pool in own:
            session_pool.close()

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

    def _run(self, job: Job[T]) -> None:
        if job.target in self.unusable:
            return
        self._start_next_cells()
        try:
            with self.session_pool(job.target.environment).session(job.target, self.terms) as session:
                job.result = job.work(session)
        except LoadError as error:
            self.unusable[job.target] = str(error)

    def _start_next_cells(self) -> None:
        """The next cell imports its libraries while this one works."""
        waiting = self._threads.waiting_groups()
        with self._lock:
            for environment in self._cells_in_turn(waiting)[:2]:
                self.session_pool(environment)

    def _in_earliest_cell(self, targets: list[Target]) -> list[Target]:
        earliest = self._cells_in_turn(targets)[:1]  # There is none if a stop has just dropped their jobs.
        return [target for target in targets if target.environment in earliest] or targets

    def _cells_in_turn(self, targets: Sequence[Target]) -> list[Environment]:
        wanted = {target.environment for target in targets}
        with self._lock:
            return [environment for environment in self.open if environment in wanted]
