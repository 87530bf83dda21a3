"""A session runs one case at a time on one adapter, and turns a death or a missed deadline into a difference."""

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dsroundtrip.adapters.libraries import HEAVY
from dsroundtrip.adapters.registry import AdapterRef
from dsroundtrip.core.capabilities import Capabilities, HistoryCapabilities, RouteCapabilities
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.model import DEFAULT_ROUTE, NEW_PROCESS, Case, Difference, Outcome, RemedySteps, beyond
from dsroundtrip.runtime.processes.connection import Died, ImportFirst, RunnerConnection
from dsroundtrip.runtime.processes.inheriting import Inheritance, Learnt, Watch
from dsroundtrip.runtime.processes.target import Target
from dsroundtrip.runtime.processes.worker import Steps, Worker
from dsroundtrip.worker.stage import OWN, Stage

_IMPORT_SECONDS = 90
_SECONDS_PER_BYTE = 4e-6
# A store may hand each row to another process, which takes over a millisecond.
_SECONDS_PER_ROW = 4e-3
_REMEMBERED_CASES = 256
_APART_SINCE = 4


class LoadError(DsroundtripError):
    """An adapter cannot be used in a cell."""


@dataclass(frozen=True, eq=False)
class Terms:
    """What all the sessions of one run share."""

    deadline: float
    # The modules that define the classes in the user's samples.
    imports: list[dict[str, Any]] = field(default_factory=list)
    stopping: threading.Event = field(default_factory=threading.Event)
    learnt: Learnt = field(default_factory=Learnt)


class AdapterSession:
    def __init__(self, worker: Worker, target: Target, terms: Terms, builtin_steps: Steps = ()) -> None:
        """A built-in adapter starts with the imports of `builtin_steps`."""
        self._worker, self._builtin_steps = worker, builtin_steps
        self.target, self._terms = target, terms
        self._line = RunnerConnection(worker, self._inheritance.steps)
        # Its process only ever reads, what this session's has written.
        self._reader: AdapterSession | None = None
        # For a built-in adapter that is a remedy, or that a user's adapter is compared with.
        self._twin: AdapterSession | None = None
        self._locking: set[Target] = set()
        self._capabilities: Capabilities | None = None
        self._past: tuple[Case, ...] = ()
        self._line.stopping = terms.stopping

    def has_loaded(self, target: Target, terms: Terms) -> bool:
        capabilities = self._capabilities if self._line.is_up else None
        is_same = self.target.adapter.source == target.adapter.source
        return capabilities is not None and is_same and capabilities.sample_modules == terms.imports

    def assign(self, target: Target, terms: Terms) -> None:
        is_new_run, self._line.stopping = terms is not self._terms, terms.stopping
        if not self.has_loaded(target, terms) or (is_new_run and self.ask("is_stale", 60)["stale"]):
            self.restart()
        self.target, self._terms = target, terms

    @property
    def capabilities(self) -> Capabilities:
        """What the adapter offers here. It stays known while the runner is down, so asking starts none."""
        return self._capabilities or self._load()

    def _load(self, later: Steps = ()) -> Capabilities:
        """`later` are imports that the first case will make."""
        adapter = self.target.adapter
        try:
            reply = self._ask_to_load(later)
        except (Died, DsroundtripError) as error:
            cause = f"importing it ended in {error}{self._line.last_words()}" if isinstance(error, Died) else error
            self.restart()
            raise LoadError(f"the adapter {adapter.name} cannot be used: {cause}") from None
        routes = {name: RouteCapabilities(**route) for name, route in reply.pop("routes").items()}
        histories = {name: HistoryCapabilities(**variant) for name, variant in reply.pop("histories").items()}
        reply |= {
            "edition": adapter.edition,
            "editions": adapter.editions,
            "builtin": adapter.name * adapter.is_builtin,
        }
        self._capabilities, self._past = Capabilities(routes, **reply, histories=histories), ()
        return self._capabilities

    def _ask_to_load(self, later: Steps) -> dict[str, Any]:
        """It starts again for each library that the runner can as well inherit."""
        inheritance = self._inheritance
        request = {"source": self.target.adapter.source, "imports": self._terms.imports, "heavy": HEAVY}
        while True:
            self._line.move((steps := inheritance.steps) + later)
            try:
                reply = self._line.ask("load", _IMPORT_SECONDS, watch=inheritance.watch_load(steps + later), **request)
            except ImportFirst as wanted:
                inheritance.learn(steps, [wanted.module])
                continue
            more = inheritance.imported_next(reply["imported"], steps)
            if reply.pop("has_changed_settings") or later or not more:
                return reply | {"imported": inheritance.in_use(reply["imported"])}
            inheritance.learn(steps, more)

    @property
    def _inheritance(self) -> Inheritance:
        paths = (path for module in self._terms.imports for path in module["paths"])
        return Inheritance(self.target, self._terms.learnt, self._builtin_steps, paths)

    def _loaded(self) -> Capabilities:
        return self._capabilities if self._capabilities and self._line.is_up else self._load()

    def ask(self, action: str, seconds: float, load: bool = True, **arguments: Any) -> dict[str, Any]:
        if load:
            self._loaded()
        try:
            return self._line.ask(action, seconds, **arguments)
        except Died as death:
            raise DsroundtripError(f"the worker ended with {death}{self._line.last_words()}") from None

    def beside(self, adapter: AdapterRef) -> "AdapterSession":
        """A session for another adapter in this cell, in a process that this one's code has not touched."""
        target = replace(self.target, adapter=adapter)
        self._twin = self._twin or AdapterSession(
            self._worker, target, self._terms, self._builtin_steps or self._line.steps
        )
        self._twin.assign(target, self._terms)
        return self._twin

    def run_changed(self, case: Case, change: RemedySteps) -> Outcome:
        return self._trial(case, False, change)

    def run(self, case: Case, fresh: bool = False, **folder: Path) -> Outcome:
        """`folder` is as `worker.trial` takes it."""
        outcome = self._trial(case, fresh, None, **folder)
        if NEW_PROCESS not in case.routes or NEW_PROCESS in self.capabilities.routes or not outcome.came_back:
            return outcome
        found = beyond(self._read_elsewhere(replace(case, routes=[DEFAULT_ROUTE]), fresh), outcome.differences)
        differences = [*outcome.differences, *(replace(one, routes=[NEW_PROCESS]) for one in found)]
        return replace(outcome, differences=differences, routes=[*outcome.routes, NEW_PROCESS])

    def _read_elsewhere(self, case: Case, fresh: bool) -> Sequence[Difference]:
        reader = self._reader = self._reader or AdapterSession(
            self._worker, self.target, self._terms, self._builtin_steps
        )
        reader.assign(self.target, self._terms)
        with tempfile.TemporaryDirectory(dir=self._line.folder, ignore_cleanup_errors=True) as folder:
            if failed := self._trial(case, False, keep=Path(folder)).differences:
                return failed
            if self.target not in self._locking:
                outcome = reader._trial(case, fresh, kept=Path(folder))
                if outcome.came_back:
                    return outcome.differences
            # A writer may lock its files for as long as it lives.
            self._locking.add(self.target)
            self._line.restart()
            return reader._trial(case, True, kept=Path(folder)).differences

    def _trial(self, case: Case, fresh: bool, change: RemedySteps | None = None, **folder: Path) -> Outcome:
        """After a death on a side route the case runs again without it, so that the others are still judged."""
        # Baselines of earlier editions hold what a stateful library does after the cases that those had, and no others.
        is_apart = self.target.is_stateful and any(one.edition >= _APART_SINCE for one in (case, *self._past[-1:]))
        if (fresh or is_apart) and self._past:
            self._line.restart()
        deaths: list[Difference] = []
        later: Steps = ()
        routes = list(case.routes)
        earlier = self._past if self._line.is_up else ()
        extra_seconds = case.size * _SECONDS_PER_BYTE + case.row_count * _SECONDS_PER_ROW
        settings = case.settings if change and change.samples else case.write_settings
        request = {"settings": settings, "size": case.size}
        request |= {"seconds": self._terms.deadline, "extra_seconds": extra_seconds}
        request |= {name: str(path) for name, path in folder.items()}
        if case.history:
            request |= {"history": case.history, "variant": case.variant, "source": self.target.adapter.source}
        request |= {"change": vars(change)} if change else {}
        samples = {"samples": case.as_json.text}
        while True:
            capabilities = self._loaded()
            was_fresh, self._past = not self._past, (*self._past[-_REMEMBERED_CASES:], case)
            # A runner may stop at an import inside a function only while that loses nothing: no case, and no kept file.
            may_stop = was_fresh and "keep" not in folder
            watch = self._inheritance.watch_case(self._line.steps) if may_stop else Watch(libraries=[], own_paths=[])
            try:
                reply = self._line.ask("trial", 60 + extra_seconds, samples, routes=routes, watch=watch, **request)
            except ImportFirst as wanted:
                self._load(later := (*later, (wanted.module,)))
                continue
            except Died as death:
                if death.stage.phase == "compare" and death.status is None:
                    # Rows may load only when they are looked at. Once the read has done that, the rest is ours.
                    if request.get("touches"):
                        raise DsroundtripError(f"comparing the rows ended in {death}. Give fewer or smaller.") from None
                    request["touches"] = True
                elif death.stage.phase != OWN:
                    deaths.append(_as_difference(death))
                    if case.history:
                        shown = [DEFAULT_ROUTE, routes[0]] if death.stage.route == DEFAULT_ROUTE else deaths[0].routes
                        return Outcome(case, [deaths[0].on(shown)], shown, empty_routes=shown, earlier=earlier)
                    routes = [route for route in routes if route not in _lost_routes(death.stage, capabilities)]
                    if death.stage.route == DEFAULT_ROUTE or not routes:
                        return Outcome(case, deaths, [death.stage.route], earlier=earlier)
                elif was_fresh:  # Otherwise an earlier case damaged the process, and was judged already.
                    words = self._line.last_words()
                    raise DsroundtripError(f"a worker failed in its own code: {death}{words}") from None
                continue
            if reply.pop("tainted"):
                self._line.restart()
            differences = [*map(Difference.of_message, reply.pop("differences")), *deaths]
            ran = [*reply.pop("routes"), *(one.routes[0] for one in deaths)]
            former = [*map(Difference.of_message, reply.pop("former", ()))]
            return Outcome(case, differences, ran, earlier=earlier, former=former, **reply)

    def restart(self) -> None:
        """The next case gets a process that has run none."""
        self._capabilities = None
        self._line.restart()
        if self._reader:
            self._reader.restart()

    def close(self) -> None:
        self._line.close()
        for other in filter(None, (self._reader, self._twin)):
            other.close()


def _as_difference(death: Died) -> Difference:
    route, phase = death.stage.route, death.stage.phase
    action = {"write": "the write", "use": f"the {route} probe"}.get(phase, "the read")
    if route == "edit-array":
        action = "editing an array in place"
    if death.out_of_memory:
        message = f"{action} took more than {death.stage.most_memory >> 20:,} MB of memory, and was stopped"
        return Difference("crash", str(death), "crash", [route], message)
    if death.status is None:
        return Difference("hang", phase, "hang", [route], f"{action} gave {death}")
    return Difference("crash", str(death), "crash", [route], f"{action} ended the process with {death}")


def _lost_routes(stage: Stage, capabilities: Capabilities) -> list[str]:
    """The route that died, and those that need the same write where that is what died."""
    if stage.phase != "write" or stage.route not in capabilities.routes:
        return [stage.route]
    return [
        name for name, route in capabilities.routes.items() if route.writer == capabilities.routes[stage.route].writer
    ]
