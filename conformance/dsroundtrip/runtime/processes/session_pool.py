"""A cell's worker, with the sessions that no job is using."""

import atexit
import contextlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.session import AdapterSession, Terms
from dsroundtrip.runtime.processes.target import Target
from dsroundtrip.runtime.processes.worker import Steps, Worker

# Below this many idle sessions, another adapter gets a new one and leaves theirs warm.
_IDLE_LANES = 3


class SessionPool:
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
        self._idle: list[AdapterSession] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def session(self, target: Target, terms: Terms) -> Iterator[AdapterSession]:
        with self._lock:
            fitting = [session for session in self._idle if session.has_loaded(target, terms)]
            if fitting or len(self._idle) >= _IDLE_LANES:
                self._idle.remove(session := fitting[-1] if fitting else self._idle[0])
            else:
                session = AdapterSession(self._worker, target, terms, self._builtin_steps)
        try:
            session.assign(target, terms)
            yield session
        except BaseException:  # It may be in the middle of a request.
            session.close()
            raise
        with self._lock:
            self._idle.append(session)

    def preload(self, module: str) -> None:
        """Have the worker import it now, so that no session has to. Call it while no job runs."""
        if module not in self._preloaded:
            self._preloaded.add(module)
            self.close_sessions()
            if self._modules and module not in self._modules:
                self._add_step([module])

    def _add_step(self, modules: Sequence[str]) -> None:
        self._builtin_steps += (tuple(modules),)
        self._worker.open_line(self._builtin_steps)[0].close()

    @property
    def memory(self) -> int:
        return self._worker.memory

    def close_sessions(self) -> None:
        while self._idle:
            self._idle.pop().close()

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
