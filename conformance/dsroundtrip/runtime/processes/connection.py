"""The connection to one runner process: it carries requests, and notices a death or a missed deadline."""

import contextlib
import select
import signal
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from dsroundtrip.core import wire
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.processes.worker import Steps, Worker
from dsroundtrip.worker import processes
from dsroundtrip.worker.early_imports import ImportWanted
from dsroundtrip.worker.protocol import Failure, Reply, Request
from dsroundtrip.worker.stage import OWN, Stage, StageFile

# Waiting for a worker covers its imports, and compiling them when the environment is new.
_START_SECONDS = 600


class Stopped(Exception):
    """The run is ending, so this work is dropped."""


class ImportFirst(Exception):
    """The runner was ended at the import of a library that it can as well inherit. See `worker.early_imports`."""

    def __init__(self, module: str) -> None:
        self.module = module


class Died(Exception):
    def __init__(self, stage: Stage, status: int | None, out_of_memory: bool = False) -> None:
        self.stage = stage
        self.out_of_memory = out_of_memory
        # None when the runner had to be stopped.
        self.status = status

    def __str__(self) -> str:
        if self.out_of_memory:
            return "out of memory"
        if self.status is None:
            return f"no answer in {self.stage.seconds:.0f} s"
        with contextlib.suppress(ValueError):
            return signal.Signals(-self.status).name
        return f"exit status {self.status}"


class RunnerConnection:
    def __init__(self, worker: Worker, steps: Steps = ()) -> None:
        self._worker = worker
        self._open(steps)
        self._pid = 0
        self.stopping = threading.Event()
        # Is given each new runner, before the request that started it.
        self.prepare: Callable[[RunnerConnection], None] | None = None

    def _open(self, steps: Steps) -> None:
        self.steps = steps
        self._keeper, self.folder = self._worker.connect(steps)
        self._stage = StageFile(self.folder)
        self._runner: socket.socket | None = None

    def move(self, steps: Steps) -> None:
        """The next request gets a runner that starts with these imports, and no others."""
        if steps != self.steps:
            self.restart()
            self.close()
            self._open(steps)

    @property
    def is_up(self) -> bool:
        return self._runner is not None

    def ask(self, request: Request[Reply], seconds: float) -> Reply:
        """Raises `Died` if the runner ends, or takes over `seconds` before it sets a deadline of its own."""
        message = wire.pack(request)
        if self._runner is None and self.prepare:
            self._start()
            self.prepare(self)
        runner = self._runner or self._start()
        self._stage.enter("", OWN, seconds)
        with contextlib.suppress(OSError):  # The keeper reports a runner that has gone.
            runner.sendall(message)
        reply: Reply | ImportWanted | Failure = self._receive(runner)
        if isinstance(reply, ImportWanted):
            self.restart()
            raise ImportFirst(reply.module)
        if isinstance(reply, Failure):
            raise DsroundtripError(reply.message)
        return reply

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

    def last_words(self) -> str:
        for folder in (self.folder, self._worker.folder):
            with contextlib.suppress(OSError):
                if text := (folder / "output").read_bytes()[-1500:].decode(errors="replace").strip():
                    return f". Its last output:\n{text}"
        return ""

    def _start(self) -> socket.socket:
        runner, theirs = socket.socketpair()
        self._runner = runner
        self._stage.enter("", OWN, _START_SECONDS)
        with theirs, contextlib.suppress(OSError):
            wire.send_socket(self._keeper, theirs, None)
        self._pid = 0
        self._pid = self._receive(runner)
        return runner

    def _receive(self, runner: socket.socket) -> Any:
        # Only the keeper can tell that the runner has died: its children may hold its socket open.
        watched = [runner, self._keeper]
        data = bytearray()
        stage, queued_before = None, 0.0
        while not self.stopping.is_set():
            ready = select.select(watched, [], [], 0.1)[0]
            if runner in ready:
                part = b""
                with contextlib.suppress(OSError):
                    part = runner.recv(1 << 20)
                data += part
                if not part:
                    watched.remove(runner)
                elif wire.is_whole(data):
                    return wire.unpack(data)
            elif ready:
                raise Died(self._stage.current(), self._ended())
            else:
                earlier, stage, queued = stage, self._stage.current(), processes.seconds_queued(self._pid)
                queued_before = queued_before if stage == earlier else queued
                is_too_large = 0 < stage.most_memory < processes.memory_in_use(self._pid)
                # The time in which a busy machine gave it no core does not count.
                if is_too_large or time.monotonic() > stage.deadline + queued - queued_before:
                    self.restart()
                    raise Died(stage, None, is_too_large)
        raise Stopped

    def _ended(self) -> int | None:
        assert self._runner is not None
        runner, self._runner = self._runner, None
        try:
            status: int | None = wire.receive(self._keeper)
        except (EOFError, OSError):
            raise DsroundtripError(f"the cell's worker process has gone{self.last_words()}") from None
        finally:
            runner.close()
        return status
