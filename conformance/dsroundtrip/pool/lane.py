"""A lane runs one case at a time on one adapter, and turns a death or a missed deadline into a difference."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsroundtrip.cell.stage import OWN, Stage
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.libraries import LIBRARIES
from dsroundtrip.model import DEFAULT_ROUTE, Case, Difference, Offer, Outcome, RouteOffer
from dsroundtrip.pool.line import Died, Line
from dsroundtrip.pool.target import Target
from dsroundtrip.pool.worker import Worker

_IMPORT_SECONDS = 90
_SECONDS_PER_BYTE = 4e-6
_REMEMBERED_CASES = 256
# Slow to import and safe to fork after, so a keeper imports them once for all the runners of an adapter that does.
_HEAVY = ["torch", *LIBRARIES]


class LoadError(DsroundtripError):
    """An adapter cannot be used in a cell."""


@dataclass(frozen=True, eq=False)
class Terms:
    """What all the lanes of one run share."""

    deadline: float
    # The modules that define the classes in the user's samples.
    imports: list[dict[str, Any]] = field(default_factory=list)
    stopping: threading.Event = field(default_factory=threading.Event)


class Lane:
    def __init__(self, worker: Worker, target: Target, terms: Terms) -> None:
        self._line = Line(worker)
        self._offer: Offer | None = None
        self._history: tuple[Case, ...] = ()
        self.target, self._terms = target, terms
        self._line.stopping = terms.stopping

    def has_loaded(self, target: Target, terms: Terms) -> bool:
        offer = self._offer if self._line.is_up else None
        is_same = self.target.adapter.source == target.adapter.source
        return offer is not None and is_same and offer.sample_modules == terms.imports

    def assign(self, target: Target, terms: Terms) -> None:
        if not self.has_loaded(target, terms):
            self.restart()
        self.target, self._terms = target, terms
        self._line.stopping = terms.stopping

    @property
    def offer(self) -> Offer:
        """What the adapter offers here. It stays known while the runner is down, so asking starts none."""
        return self._offer or self._load()

    def _load(self) -> Offer:
        adapter = self.target.adapter
        try:
            reply = self._line.ask(
                "load", _IMPORT_SECONDS, source=adapter.source, imports=self._terms.imports, heavy=_HEAVY
            )
        except (Died, DsroundtripError) as error:
            cause = f"importing it ended in {error}{self._line.last_words()}" if isinstance(error, Died) else error
            self.restart()
            raise LoadError(f"the adapter {adapter.name} cannot be used: {cause}") from None
        routes = {name: RouteOffer(**route) for name, route in reply.pop("routes").items()}
        self._offer, self._history = Offer(routes, **reply), ()
        self._line.preload = reply["imported"]
        return self._offer

    def _loaded(self) -> Offer:
        return self._offer if self._offer and self._line.is_up else self._load()

    def ask(self, action: str, seconds: float, load: bool = True, **arguments: Any) -> dict[str, Any]:
        if load:
            self._loaded()
        try:
            return self._line.ask(action, seconds, **arguments)
        except Died as death:
            raise DsroundtripError(f"the worker ended with {death}{self._line.last_words()}") from None

    def run(self, case: Case, fresh: bool = False, **folder: Path) -> Outcome:
        """`folder` is `keep` or `stored`, as `cell.trial` takes them.

        After a death on a side route the case runs again without it, so that the others are still judged.
        """
        if fresh and self._history:
            self._line.restart()
        deaths: list[Difference] = []
        routes = list(case.routes)
        earlier = self._history if self._line.is_up else ()
        extra_seconds = case.size * _SECONDS_PER_BYTE
        request = {"samples": case.samples, "settings": case.settings, "size": case.size}
        request |= {"seconds": self._terms.deadline, "extra_seconds": extra_seconds}
        request |= {name: str(path) for name, path in folder.items()}
        while True:
            offer = self._loaded()
            was_fresh, self._history = not self._history, (*self._history[-_REMEMBERED_CASES:], case)
            try:
                reply = self._line.ask("trial", 60 + extra_seconds, routes=routes, **request)
            except Died as death:
                if death.stage.phase != OWN:
                    deaths.append(_as_difference(death))
                    routes = [route for route in routes if route not in _lost_routes(death.stage, offer)]
                    if death.stage.route == DEFAULT_ROUTE or not routes:
                        return Outcome(case, deaths, [death.stage.route], earlier=earlier)
                elif was_fresh:  # Otherwise an earlier case damaged the process, and was judged already.
                    words = self._line.last_words()
                    raise DsroundtripError(f"a worker failed in its own code: {death}{words}") from None
                continue
            if reply.pop("tainted"):
                self._line.restart()
            differences = [*(Difference(**one) for one in reply.pop("differences")), *deaths]
            ran = [*reply.pop("routes"), *(one.routes[0] for one in deaths)]
            return Outcome(case, differences, ran, earlier=earlier, **reply)

    def restart(self) -> None:
        """The next case gets a process that has run none."""
        self._offer = None
        self._line.restart()

    def close(self) -> None:
        self._line.close()


def _as_difference(death: Died) -> Difference:
    route, phase = death.stage.route, death.stage.phase
    action = {"write": "the write", "use": f"the {route} probe"}.get(phase, "the read")
    if route == "edit-array":
        action = "editing an array in place"
    if death.status is None:
        return Difference("hang", "read" if phase == "compare" else phase, "hang", [route], f"{action} gave {death}")
    return Difference("crash", str(death), "crash", [route], f"{action} ended the process with {death}")


def _lost_routes(stage: Stage, offer: Offer) -> list[str]:
    """The route that died, and those that need the same write where that is what died."""
    if stage.phase != "write" or stage.route not in offer.routes:
        return [stage.route]
    return [name for name, route in offer.routes.items() if route.writer == offer.routes[stage.route].writer]
