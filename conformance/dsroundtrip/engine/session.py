"""Runs jobs on warm workers: a few lanes for each core, and only the next cells' workers alive."""

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any

from dsroundtrip.cases.model import Case
from dsroundtrip.engine.plan import Plan
from dsroundtrip.engine.targets import Target
from dsroundtrip.environments.building import Environment
from dsroundtrip.libraries import LIBRARIES, module_of
from dsroundtrip.pool.lane import Lane, LoadError, Stopped
from dsroundtrip.pool.worker import Worker, warm_worker

# More lanes than cores, since libraries sleep: litdata waits 10 ms in each `merge`. Still more only cost CPU.
_LANES_PER_CORE = 2
_MOST_LANES = 16
# With no more cells than this, workers stay warm between one batch of jobs and the next.
_KEPT_WORKERS = 3


@dataclass(frozen=True)
class Job:
    target: Target
    work: Callable[[Lane], None]


def lane_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(_LANES_PER_CORE * cores, _MOST_LANES)


class Session:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.stopping = threading.Event()
        self.interrupted = False
        # The modules that define the classes in the user's samples.
        self.imports: list[dict[str, Any]] = []
        self.needs_torch = False
        self.small_cases: dict[Hashable, Case] = {}
        self._lock = threading.Lock()
        self._workers: dict[Environment, Worker] = {}
        self._seen: set[Environment] = set()
        self._pending: dict[Target, deque[Job]] = {}
        self._unfinished: Counter[Environment] = Counter()
        self._lanes_on: Counter[Target] = Counter()
        self._failure: BaseException | None = None
        self._done = 0

    def __enter__(self) -> "Session":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        own = [] if self.plan.keep_warm else list(self._workers.values())
        for worker in own:
            worker.ask_to_stop()
        for worker in own:
            worker.close()

    def warm_up(self, environments: Sequence[Environment]) -> None:
        """Let these cells import their libraries side by side."""
        for environment in environments:
            self._worker(environment)

    def retire(self, environment: Environment) -> None:
        if worker := self._workers.pop(environment, None):
            worker.close()

    def open_lane(self, environment: Environment) -> Lane:
        with self._lock:
            worker = self._worker(environment)
        return Lane(worker, self.stopping, self.plan.deadline, self.imports)

    def run(self, jobs: Iterable[Job], span: tuple[float, float] | None = None) -> None:
        """Return when all jobs have ended, or after an interruption, which leaves their results so far.

        Progress counts jobs, or the seconds of `span` where the jobs last until a set time.
        """
        for job in jobs if not self.stopping.is_set() else ():
            self._pending.setdefault(job.target, deque()).append(job)
            self._unfinished[job.target.environment] += 1
            self._seen.add(job.target.environment)
        total, self._done = self._unfinished.total(), 0
        ended = [threading.Event() for _ in range(min(lane_count(), total))]
        for event in ended:
            threading.Thread(target=self._drive, args=(event,), daemon=True).start()
        while waiting := [event for event in ended if not event.is_set()]:
            try:
                with self._lock:
                    doing = next((environment.name for environment in +self._unfinished), "")
                if span is None:
                    self.plan.progress.advance(self._done, total, "jobs", doing)
                else:
                    self.plan.progress.advance(int(time.monotonic() - span[0]), round(span[1] - span[0]), "s", doing)
                waiting[0].wait(0.2)
            except KeyboardInterrupt:
                self.interrupt()
        self._pending.clear()
        self._unfinished.clear()
        if self._failure is not None:
            raise self._failure

    def interrupt(self) -> None:
        self.interrupted = True
        self.stopping.set()

    def _drive(self, ended: threading.Event) -> None:
        lane: Lane | None = None
        target: Target | None = None
        try:
            while not self.stopping.is_set() and (job := self._next(target)) is not None:
                if lane is None or target is None or target.environment is not job.target.environment:
                    if lane is not None:
                        lane.close()
                        lane = None
                    lane = self.open_lane(job.target.environment)
                target = job.target
                self._work(job, lane)
                if self._finished(target.environment):
                    lane.close()
                    lane.worker.close()
                    lane = None
        except Stopped:
            pass
        except BaseException as error:
            self._failure = self._failure or error
            self.stopping.set()
        finally:
            if lane is not None:
                lane.close()
            ended.set()

    def _work(self, job: Job, lane: Lane) -> None:
        target = job.target
        if target.unusable is None:
            try:
                if not target.description:
                    target.description = lane.describe(target.adapter)
                job.work(lane)
            except LoadError as error:
                target.unusable = str(error)

    def _next(self, current: Target | None) -> Job | None:
        """Keep to one adapter, whose runner is warm, and then help where most is left in the earliest cell."""
        with self._lock:
            waiting = [target for target, jobs in self._pending.items() if jobs]
            if current is not None:
                self._lanes_on[current] -= 1
            if not waiting:
                return None
            if current not in waiting:
                nearest = [target for target in waiting if target.environment is waiting[0].environment]
                current = max(nearest, key=lambda target: len(self._pending[target]) / (1 + self._lanes_on[target]))
            assert current is not None
            self._lanes_on[current] += 1
            # The next cell imports its libraries while this one works.
            for environment in list(dict.fromkeys(target.environment for target in waiting))[:2]:
                self._worker(environment)
            return self._pending[current].popleft()

    def _finished(self, environment: Environment) -> bool:
        """Whether that was the cell's last job, and its worker is now the caller's to close."""
        with self._lock:
            self._done += 1
            self._unfinished[environment] -= 1
            if self._unfinished[environment] or len(self._seen) <= _KEPT_WORKERS:
                return False
            del self._workers[environment]
            return True

    def _worker(self, environment: Environment) -> Worker:
        if environment not in self._workers:
            start = warm_worker if self.plan.keep_warm else Worker
            self._workers[environment] = start(environment, self._modules(environment))
        return self._workers[environment]

    def _modules(self, environment: Environment) -> Sequence[str]:
        modules = ["torch"] if self.needs_torch and "torch" in environment.packages else []
        for adapter in self.plan.adapters:
            if adapter.is_builtin and all(package in environment.packages for package in adapter.requires):
                packages = [name for name in (*adapter.requires, *adapter.uses) if name in environment.packages]
                modules += [*map(module_of, packages), adapter.source["module"]]
                modules += [late for name in packages if name in LIBRARIES for late in LIBRARIES[name].preload]
        return list(dict.fromkeys(modules))
