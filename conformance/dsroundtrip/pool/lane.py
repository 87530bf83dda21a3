"""A lane runs one case at a time in a cell, and turns a death or a missed deadline into a difference."""

import contextlib
import json
import select
import signal
import socket
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dsroundtrip.cases.model import Case
from dsroundtrip.cell import wire
from dsroundtrip.cell.adapter import DEFAULT_ROUTE
from dsroundtrip.cell.outcome import failure
from dsroundtrip.cell.stage import OWN, Stage, StageFile
from dsroundtrip.errors import DsroundtripError
from dsroundtrip.libraries import LIBRARIES
from dsroundtrip.pool.worker import Worker
from dsroundtrip.registry import AdapterRef

# Waiting for a worker covers its imports, and compiling them when the environment is new.
_START_SECONDS = 600
_IMPORT_SECONDS = 90
_SECONDS_PER_BYTE = 4e-6
_REMEMBERED_CASES = 256
# Slow to import and safe to fork after, so a keeper imports them once for all the runners of an adapter that does.
_HEAVY = ["torch", *LIBRARIES]


class Stopped(Exception):
    """The run is ending, so this work is dropped."""


class LoadError(DsroundtripError):
    """An adapter cannot be used in a cell."""


class _Died(Exception):
    def __init__(self, stage: Stage, status: int | None) -> None:
        self.stage = stage
        # None when the runner had to be stopped.
        self.status = status

    def __str__(self) -> str:
        if self.status is None:
            return f"no answer in {self.stage.seconds:.0f} s"
        with contextlib.suppress(ValueError):
            return signal.Signals(-self.status).name
        return f"exit status {self.status}"


@dataclass(frozen=True, eq=False)
class Observation:
    case: Case
    # As `cell.outcome` describes them.
    differences: list[dict[str, Any]]
    routes: list[str]
    not_compared: list[str] = field(default_factory=list)
    # The cases that the same process ran before it.
    earlier: Sequence[Case] = ()

    @property
    def faults(self) -> list[dict[str, Any]]:
        return [difference for difference in self.differences if "declared" not in difference]


class Lane:
    def __init__(
        self, worker: Worker, stopping: threading.Event, deadline: float, imports: list[dict[str, Any]]
    ) -> None:
        self.worker = worker
        self._stopping = stopping
        self._deadline = deadline
        self._imports = imports
        self._keeper, folder = worker.open_lane()
        self._output = folder / "output"
        self._stage = StageFile(folder)
        self._runner: socket.socket | None = None
        self._adapter: AdapterRef | None = None
        self._description: dict[str, Any] = {}
        self._history: tuple[Case, ...] = ()
        self._preload: list[str] = []

    def describe(self, adapter: AdapterRef) -> dict[str, Any]:
        """Have a runner with this adapter loaded, and return what the adapter offers."""
        if self._adapter is not adapter:
            self.restart()
            try:
                self._description = self._ask(
                    "load", _IMPORT_SECONDS, source=adapter.source, imports=self._imports, heavy=_HEAVY
                )
            except (_Died, DsroundtripError) as error:
                cause = f"importing it ended in {error}{self._last_words()}" if isinstance(error, _Died) else error
                self.restart()
                raise LoadError(f"the adapter {adapter.name} cannot be used: {cause}") from None
            self._adapter, self._preload = adapter, self._description["imported"]
        return self._description

    def ask(self, action: str, seconds: float, **arguments: Any) -> dict[str, Any]:
        try:
            return self._ask(action, seconds, **arguments)
        except _Died as death:
            raise DsroundtripError(f"the worker ended with {death}{self._last_words()}") from None

    def run(self, adapter: AdapterRef, case: Case, fresh: bool = False, **options: Any) -> Observation:
        """After a death on a side route the case runs again without it, so that the others are still judged."""
        if fresh and self._history:
            self.restart()
        deaths: list[dict[str, Any]] = []
        skipped: list[str] = []
        earlier = self._history if self._adapter is adapter else ()
        extra_seconds = case.size * _SECONDS_PER_BYTE
        request = {"samples": case.samples, "settings": case.settings, "family": case.family, "reach": case.reach}
        request |= {"only": case.only, "size": case.size, "extra_seconds": extra_seconds, "skip": skipped, **options}
        while True:
            routes = self.describe(adapter)["routes"]
            was_fresh, self._history = not self._history, (*self._history[-_REMEMBERED_CASES:], case)
            try:
                reply = self._ask("trial", 60 + extra_seconds, seconds=self._deadline, **request)
            except _Died as death:
                if death.stage.phase == OWN:
                    if was_fresh:
                        raise DsroundtripError(
                            f"a worker failed in its own code: {death}{self._last_words()}"
                        ) from None
                    continue  # An earlier case damaged the process, and was judged already.
                deaths.append(_as_difference(death))
                skipped += _lost_routes(death.stage, routes)
                if death.stage.route != DEFAULT_ROUTE:
                    continue
                return Observation(case, deaths, [DEFAULT_ROUTE], earlier=earlier)
            if reply["tainted"]:
                self.restart()
            ran = reply["routes"] + [death["routes"][0] for death in deaths]
            return Observation(case, reply["differences"] + deaths, ran, reply["not_compared"], earlier)

    def restart(self) -> None:
        """End the runner, and all that it started. The next request gets a new one."""
        if self._runner is not None:
            with contextlib.suppress(OSError):
                self._keeper.send(b"x")
            self._ended()

    def close(self) -> None:
        if self._keeper.fileno() >= 0:
            self._stage.close()
        for channel in (self._runner, self._keeper):
            if channel is not None:
                channel.close()

    def _ask(self, action: str, wait: float, /, **arguments: Any) -> dict[str, Any]:
        if self._runner is None:
            self._start()
        assert self._runner is not None
        self._stage.enter("", OWN, wait)
        with contextlib.suppress(OSError):  # The keeper reports a runner that has gone.
            wire.send(self._runner, [action, arguments])
        reply: dict[str, Any] = self._receive(self._runner)
        if "problem" in reply:
            raise DsroundtripError(reply["problem"])
        if "fault" in reply:
            raise DsroundtripError(f"dsroundtrip itself failed in a worker; please report this:\n{reply['fault']}")
        return reply

    def _start(self) -> None:
        self._runner, theirs = socket.socketpair()
        self._stage.enter("", OWN, _START_SECONDS)
        with theirs, contextlib.suppress(OSError):
            wire.send_socket(self._keeper, theirs, self._preload)
        self._receive(self._runner)

    def _receive(self, runner: socket.socket) -> Any:
        # Only the keeper can tell that the runner has died: its children may hold its socket open.
        watched = [runner, self._keeper]
        data = bytearray()
        while not self._stopping.is_set():
            ready = select.select(watched, [], [], 0.1)[0]
            if runner in ready:
                part = b""
                with contextlib.suppress(OSError):
                    part = runner.recv(1 << 20)
                data += part
                if not part:
                    watched.remove(runner)
                elif wire.is_whole(data):
                    return json.loads(data[wire.HEADER.size :])
            elif ready:
                raise _Died(self._stage.current(), self._ended())
            elif time.monotonic() > (stage := self._stage.current()).deadline:
                self.restart()
                raise _Died(stage, None)
        raise Stopped

    def _ended(self) -> int | None:
        assert self._runner is not None
        runner, self._runner, self._adapter, self._history = self._runner, None, None, ()
        try:
            status: int | None = wire.receive(self._keeper)
        except (EOFError, OSError):
            raise DsroundtripError(f"the cell's worker process has gone{self._last_words()}") from None
        finally:
            runner.close()
        return status

    def _last_words(self) -> str:
        for output in (self._output, self.worker.folder / "output"):
            with contextlib.suppress(OSError):
                if text := output.read_bytes()[-1500:].decode(errors="replace").strip():
                    return f". Its last output:\n{text}"
        return ""


def _as_difference(death: _Died) -> dict[str, Any]:
    route, phase = death.stage.route, death.stage.phase
    action = {"write": "the write", "use": f"the {route} probe"}.get(phase, "the read")
    if route == "edit-array":
        action = "editing an array in place"
    if death.status is None:
        return failure("hang", "read" if phase == "compare" else phase, route, "hang", f"{action} gave {death}")
    return failure("crash", str(death), route, "crash", f"{action} ended the process with {death}")


def _lost_routes(stage: Stage, routes: dict[str, Any]) -> list[str]:
    """The route that died, and those that need the same write where that is what died."""
    if stage.phase != "write" or stage.route not in routes:
        return [stage.route]
    write = routes[stage.route]["writer"]
    return [name for name, route in routes.items() if route["writer"] == write]
