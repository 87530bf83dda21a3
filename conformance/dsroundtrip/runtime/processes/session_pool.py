"""A cell's worker, with the lanes that no job is using."""

import atexit
import contextlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.session import Lane, Terms
from dsroundtrip.runtime.processes.target import Target
from dsroundtrip.runtime.processes.worker import Steps, Worker

# Below this many idle lanes, another adapter gets a new one and leaves theirs warm.
_IDLE_LANES = 3


class Stock:
    def __init__(
        self, environment: Environment, modules: Sequence[str], serves_users: bool, scratch: str | None = None
    ) -> None:
        """`modules` are for built-in adapters. A user's adapter starts without them, as in a run of its own."""
        self._worker = Worker(environment, [] if serves_users else modules, scratch=scratch)
        self._modules = set(modules)
        self._preloaded: set[str] = set()
        self._builtin_steps: Steps = ()
        if serves_users and modules:
            self._add_step(modules)
        self._idle: list[Lane] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def lane(self, target: Target, terms: Terms) -> Iterator[Lane]:
        with self._lock:
            fitting = [lane for lane in self._idle if lane.has_loaded(target, terms)]
            if fitting or len(self._idle) >= _IDLE_LANES:
                self._idle.remove(lane := fitting[-1] if fitting else self._idle[0])
            else:
                lane = Lane(self._worker, target, terms, self._builtin_steps)
        try:
            lane.assign(target, terms)
            yield lane
        except BaseException:  # It may be in the middle of a request.
            lane.close()
            raise
        with self._lock:
            self._idle.append(lane)

    def preload(self, module: str) -> None:
        """Have the worker import it now, so that no lane has to. Call it while no job runs."""
        if module not in self._preloaded:
            self._preloaded.add(module)
            self.close_lanes()
            if self._modules and module not in self._modules:
                self._add_step([module])

    def _add_step(self, modules: Sequence[str]) -> None:
        self._builtin_steps += (tuple(modules),)
        self._worker.open_line(self._builtin_steps)[0].close()

    @property
    def memory(self) -> int:
        return self._worker.memory

    def close_lanes(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def ask_to_stop(self) -> None:
        self.close_lanes()  # The worker waits for them.
        self._worker.ask_to_stop()

    def close(self) -> None:
        self.ask_to_stop()
        self._worker.close()


_warm: dict[tuple[Path, bool, frozenset[str]], Stock] = {}
_warm_lock = threading.Lock()


def warm_stock(environment: Environment, modules: Sequence[str], serves_users: bool) -> Stock:
    """One that lasts as long as this process, and serves all adapters that need the same libraries."""
    key = (
        environment.interpreter,
        serves_users,
        frozenset(name for name in modules if not name.startswith("dsroundtrip")),
    )
    with _warm_lock:
        if key not in _warm:
            _warm[key] = Stock(environment, modules, serves_users)
            atexit.register(_warm[key].close)
        return _warm[key]
