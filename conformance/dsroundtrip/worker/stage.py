"""A small file that says what a runner is doing, and by when. The host reads it after a crash and during a wait."""

from __future__ import annotations

import contextlib
import json
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Final, Literal, NamedTuple
from urllib.parse import quote

from dsroundtrip.core.kinds import CallPhase, ReaderPhase
from dsroundtrip.core.pairing.rule import Side
from dsroundtrip.worker.auditing.facts import RankPhase

_SIZE = 1024
_MOST_OF_A_URL = 300
# What is left to a request that has waited for a store, and has set no deadline.
_OWN_SECONDS = 90

# In "own", dsroundtrip's code runs, so no failure is the library's. In "start", a history starts a new interpreter.
OWN: Final = "own"
Phase = Literal[CallPhase, ReaderPhase, RankPhase, "start", "own"]


class Stage(NamedTuple):
    # Empty outside a case.
    route: str
    phase: Phase
    seconds: float
    deadline: float
    # The bytes past which the runner is stopped, or 0.
    most_memory: int
    # In a job of `verify`: the row that is being read. In a rank of `audit`: how many it has had.
    side: Side | None
    row: int
    # The URL for which it waits, and whether it has given up on a store. An end is then not the data's fault.
    waits_for: str = ""
    is_cut_off: bool = False


class _Wait(NamedTuple):
    url: str
    seconds: float
    since: float


class StageFile:
    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder / "stage", os.O_RDWR | os.O_CREAT, 0o600)
        self.most_memory = 0
        self._waits: list[_Wait] = []
        self._lock = threading.RLock()
        self.begin()

    def begin(self) -> None:
        """As a runner takes up a request. The host's own entry stands until the runner makes one."""
        self.is_cut_off = False
        self._entered = Stage("", OWN, _OWN_SECONDS, time.monotonic() + _OWN_SECONDS, 0, None, 0)

    def enter(self, route: str, phase: Phase, seconds: float, side: Side | None = None, row: int = 0) -> None:
        most_memory = 0 if phase == OWN else self.most_memory
        self._write(Stage(route, phase, seconds, time.monotonic() + seconds, most_memory, side, row))

    @contextlib.contextmanager
    def waiting_for(self, url: str, seconds: float = 0) -> Iterator[None]:
        """With `seconds`, the wait may take so long, and its time does not count against the deadline."""
        wait = _Wait(quote(url, "/:=@", errors="replace")[:_MOST_OF_A_URL], seconds, time.monotonic())
        with self._lock:  # A reader may wait in several threads.
            self._waits.append(wait)
            self._write(self._entered)
        try:
            yield
        finally:
            with self._lock:
                self._waits.remove(wait)
                waited = time.monotonic() - wait.since if seconds else 0
                if self._descriptor >= 0:  # A generator that waited may be collected late.
                    self._write(self._entered._replace(deadline=self._entered.deadline + waited))

    def cut_off(self) -> None:
        with self._lock:
            self.is_cut_off = True
            self._write(self._entered)

    def _write(self, stage: Stage) -> None:
        self._entered = stage
        if self._waits:
            wait = max(self._waits, key=lambda one: one.since + one.seconds)
            stage = stage._replace(waits_for=wait.url)
            if wait.seconds:
                stage = stage._replace(seconds=wait.seconds, deadline=wait.since + wait.seconds)
        if self.is_cut_off:
            stage = stage._replace(is_cut_off=True)
        os.pwrite(self._descriptor, json.dumps(stage).encode().ljust(_SIZE), 0)

    def current(self) -> Stage:
        while True:
            try:
                return Stage(*json.loads(os.pread(self._descriptor, _SIZE, 0)))
            except ValueError:  # The read overlapped a write.
                time.sleep(0.001)

    def close(self) -> None:
        os.close(self._descriptor)
        self._descriptor = -1
