"""A small file that says what a runner is doing, and by when. The host reads it after a crash and during a wait."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import NamedTuple

_SIZE = 512

# The phase in which dsroundtrip's own code runs, so that no failure in it is the library's.
OWN = "own"


class Stage(NamedTuple):
    route: str
    phase: str
    seconds: float
    deadline: float


class StageFile:
    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder / "stage", os.O_RDWR | os.O_CREAT, 0o600)

    def enter(self, route: str, phase: str, seconds: float) -> None:
        stage = Stage(route, phase, seconds, time.monotonic() + seconds)
        os.pwrite(self._descriptor, json.dumps(stage).encode().ljust(_SIZE), 0)

    def current(self) -> Stage:
        while True:
            try:
                return Stage(*json.loads(os.pread(self._descriptor, _SIZE, 0)))
            except ValueError:  # The read overlapped a write.
                time.sleep(0.001)

    def close(self) -> None:
        os.close(self._descriptor)
