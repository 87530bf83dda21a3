"""The one executor, for checking cases and for reading datasets.

`Executor` hands out work as it ends, and stops all of it on Ctrl-C or after a failure. A `Backend` is where the work
runs: on `Threads` of this process, or on a Dask cluster (`runtime/sources/cluster.py`).
"""

import contextlib
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from typing import Any, Generic, Protocol, TypeVar

from dsroundtrip.runtime.processes.connection import Stopped

T = TypeVar("T")
# Work of one group is best done by one thread, since it needs the same process.
Group = TypeVar("Group", bound=Hashable)
Group_contra = TypeVar("Group_contra", bound=Hashable, contravariant=True)

POLL_SECONDS = 0.2
# More sessions than cores, since libraries sleep, some for 10 ms in each write. Still more only cost CPU.
_SESSIONS_PER_CORE = 2.5
_MOST_SESSIONS = 16


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def session_count() -> int:
    return min(int(_SESSIONS_PER_CORE * core_count()), _MOST_SESSIONS)


class Backend(Protocol[Group_contra]):
    @property
    def width(self) -> int:
        """How many pieces of work it runs at once."""

    def submit(self, work: Callable[[], T], group: Group_contra) -> Future[T]:
        """The work may wait for the next `poll`."""

    def poll(self) -> None:
        """Start what is waiting. Raises if that can no longer be done."""

    def explain(self, error: BaseException) -> BaseException:
        """What to raise for work that failed with this."""

    def close(self) -> None: ...


class Executor(Generic[Group]):
    """Only the thread that made it submits work and takes the results."""

    def __init__(self, backend: Backend[Group], stopping: threading.Event) -> None:
        """`stopping` is the run's stop signal. Once it is set no work starts, and connections raise `Stopped`."""
        self._backend, self._stopping = backend, stopping
        # Whether it was the user who stopped the run.
        self.interrupted = False
        self._open: set[Future[Any]] = set()
        self._ended: deque[Future[Any]] = deque()
        self._has_ended = threading.Event()
        self._failure: BaseException | None = None

    def submit(self, work: Callable[[], T], group: Group) -> Future[T]:
        future = self._backend.submit(work, group)
        self._open.add(future)
        future.add_done_callback(self._on_end)
        return future

    def completed(self, waiting: Callable[[], None]) -> Iterator[Future[Any]]:
        """Each future as it ends, also those submitted meanwhile. `waiting` is called several times a second.

        After Ctrl-C or a failure the rest end early, with or without a result. Then the first failure is raised.
        """
        with self._interruptible():
            while self._open:
                self._wait(waiting)
                if self._ended:
                    self._open.remove(future := self._ended.popleft())
                    yield future
        if self._failure is not None:
            raise self._backend.explain(self._failure)

    def interrupt(self, *_: object) -> None:
        self.interrupted = True
        self._stopping.set()

    def close(self) -> None:
        self._stopping.set()
        self._backend.close()

    def _wait(self, waiting: Callable[[], None]) -> None:
        try:
            if not self._stopping.is_set():
                self._backend.poll()
            elif not self._ended:
                for future in self._open:
                    future.cancel()
            waiting()
            self._has_ended.clear()
            if not self._ended:
                self._has_ended.wait(POLL_SECONDS)
        except KeyboardInterrupt:  # From the handler of a program that calls us, which we leave in place.
            self.interrupt()

    def _on_end(self, future: Future[Any]) -> None:
        """In whichever thread ended it."""
        error = CancelledError() if future.cancelled() else future.exception()
        was_dropped = self._stopping.is_set() and isinstance(error, Stopped | CancelledError)
        if error is not None and not was_dropped:
            self._failure = self._failure or error
            self._stopping.set()
        self._ended.append(future)
        self._has_ended.set()

    @contextlib.contextmanager
    def _interruptible(self) -> Iterator[None]:
        """Ctrl-C ends the work, and leaves whoever takes the results to finish with those so far."""
        with contextlib.ExitStack() as handlers:
            for number in (signal.SIGINT, signal.SIGTERM):
                is_ours = threading.current_thread() is threading.main_thread()
                if is_ours and signal.getsignal(number) is signal.default_int_handler:
                    handlers.callback(signal.signal, number, signal.signal(number, self.interrupt))
            yield


def has_result(future: Future[Any]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


class Threads(Generic[Group]):
    """A backend whose threads each keep to one group, and then help where most is left."""

    def __init__(
        self, width: int, stopping: threading.Event, urgent: Callable[[list[Group]], Sequence[Group]] = list
    ) -> None:
        """Of the groups that have work waiting, `urgent` picks those that a free thread may turn to."""
        self.width, self._stopping, self._urgent = width, stopping, urgent
        self._lock = threading.Lock()
        self._waiting: dict[Group, deque[Callable[[], None]]] = {}
        self._threads_on: Counter[Group] = Counter()
        self._threads: set[threading.Thread] = set()

    def submit(self, work: Callable[[], T], group: Group) -> Future[T]:
        """No thread is started yet, so that the first choice is made from a whole batch."""
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)

        with self._lock:
            self._waiting.setdefault(group, deque()).append(run)
        return future

    def poll(self) -> None:
        with self._lock:
            for _ in range(min(self.width - len(self._threads), sum(map(len, self._waiting.values())))):
                self._threads.add(thread := threading.Thread(target=self._drive, daemon=True))
                thread.start()

    def explain(self, error: BaseException) -> BaseException:
        return error

    def close(self) -> None:
        for thread in list(self._threads):
            thread.join()

    def waiting_groups(self) -> list[Group]:
        with self._lock:
            return list(self._waiting)

    def _drive(self) -> None:
        group = None
        while taken := self._take(group):
            group, run = taken
            run()

    def _take(self, last: Group | None) -> tuple[Group, Callable[[], None]] | None:
        with self._lock:
            if last is not None:
                self._threads_on[last] -= 1
            if not self._waiting or self._stopping.is_set():
                self._threads.remove(threading.current_thread())
                return None
            if last is not None and last in self._waiting:
                group = last
            else:
                group = max(self._urgent(list(self._waiting)), key=self._work_per_thread)
            self._threads_on[group] += 1
            run = self._waiting[group].popleft()
            if not self._waiting[group]:
                del self._waiting[group]
            return group, run

    def _work_per_thread(self, group: Group) -> float:
        return len(self._waiting[group]) / (1 + self._threads_on[group])


class _Closable(Protocol):
    def close(self) -> None: ...


Process = TypeVar("Process", bound=_Closable)


class IdleProcesses(Generic[Process]):
    """The sessions or connections that no work is using."""

    def __init__(self) -> None:
        self._idle: list[Process] = []
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def lend(self, choose: Callable[[Sequence[Process]], Process]) -> Iterator[Process]:
        """`choose` picks an idle one, or makes a new one."""
        with self._lock:
            process = choose(self._idle)
            if process in self._idle:
                self._idle.remove(process)
        try:
            yield process
        except BaseException:  # It may be in the middle of a request.
            process.close()
            raise
        with self._lock:
            self._idle.append(process)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
