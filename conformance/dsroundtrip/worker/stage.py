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
    # The bytes past which the runner is stopped, or 0.
    most_memory: int


class StageFile:
    def __init__(self, folder: Path) -> None:
        self._descriptor = os.open(folder / "stage", os.O_RDWR | os.O_CREAT, 0o600)
        self.most_memory = 0

    def enter(self, route: str, phase: str, seconds: float) -> None:
        stage = Stage(route, phase, seconds, time.monotonic() + seconds, 0 if phase == OWN else self.most_memory)
        os.pwrite(self._descriptor, json.dumps(stage).encode().ljust(_SIZE), 0)

    def current(self) -> Stage:
        while True:
            try:
                return Stage(*json.loads(os.pread(self._descriptor, _SIZE, 0)))
            except ValueError:  # The read overlapped a write.
                time.sleep(0.001)

    def close(self) -> None:
        os.close(self._descriptor)
