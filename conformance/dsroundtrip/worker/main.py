"""The processes of a cell.

    worker   imports the libraries once, and forks a keeper for each session that the host opens
    branch   a fork of a worker, or of a branch, that imports more libraries for the sessions that need them
    keeper   forks a runner, watches it, and clears up after it
    runner   loads one adapter and runs cases until it dies or is replaced

Only a runner ever calls a library, so forking is safe, and a fresh runner costs milliseconds instead of an import.
Each process leaves when its socket to the host closes, so none outlives a killed host.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import resource
import select
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dsroundtrip.core import wire
from dsroundtrip.worker import processes, runner
from dsroundtrip.worker.early_imports import ImportWatch
from dsroundtrip.worker.protocol import Connect

_MOST_OUTPUT = 4 << 20
_MOST_OPEN_FILES = 1 << 16


def main(descriptor: int, folder: str, modules: list[str], setups: dict[str, str]) -> None:
    """`setups` has, for some libraries, a module to import once the library is."""
    host = socket.socket(fileno=descriptor)
    host.set_inheritable(False)
    sys.meta_path.insert(0, watch := ImportWatch(setups))
    _serve(host, modules, watch)
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _serve(host: socket.socket, modules: Sequence[str], watch: ImportWatch) -> None:
    """Each session names the further modules that it needs, in steps. A branch imports one step's, and passes it on."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _preload(modules, host)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # From here on it has keepers to wait for.
    branches: dict[tuple[str, ...], socket.socket] = {}
    pids = []
    request: Connect
    with contextlib.suppress(EOFError, OSError):
        while True:
            session, request = wire.receive_socket(host)
            with session:
                if not request.steps:
                    _fork([host, *branches.values()], _keep, session, Path(request.folder), watch)
                    continue
                if (step := request.steps[0]) not in branches:
                    branches[step], theirs = socket.socketpair()
                    with theirs:
                        pids.append(_fork([host, session, *branches.values()], _serve, theirs, step, watch))
                with contextlib.suppress(OSError):  # The session finds out that the branch has died.
                    wire.send_socket(branches[step], session, Connect(request.folder, request.steps[1:]))
    for branch, pid in zip(branches.values(), pids):
        branch.close()
        os.kill(pid, signal.SIGTERM)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


def _preload(modules: Sequence[str], host: socket.socket) -> None:
    gc.disable()  # Imports make objects that live for ever, so collecting during them only costs time.
    for name in modules:
        if name not in sys.modules and not _has_left(host):
            with contextlib.suppress(Exception):  # The adapter that needs it meets the error again, and reports it.
                importlib.import_module(name)
    gc.freeze()  # Keeps the forks from copying the pages that the imports filled.
    gc.set_threshold(20_000)
    gc.enable()


def _has_left(host: socket.socket) -> bool:
    return bool(select.select([host], [], [], 0)[0]) and not host.recv(1, socket.MSG_PEEK)


def _fork(inherited: list[socket.socket], target: Callable[..., None], *arguments: object) -> int:
    pid = os.fork()
    if pid == 0:
        status = 0
        try:
            for channel in inherited:
                channel.close()
            target(*arguments)
        except BaseException:
            traceback.print_exc()
            status = 70
        finally:
            os._exit(status)
    return pid


def _keep(host: socket.socket, folder: Path, watch: ImportWatch) -> None:
    processes.adopt_orphans()
    output = os.open(folder / "output", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    with contextlib.suppress(EOFError, OSError):
        while True:
            channel, _ = wire.receive_socket(host)
            os.ftruncate(output, 0)
            pid = _fork([host], _run, channel, folder, watch)
            channel.close()
            status = _watch(pid, host, output)
            processes.stop_descendants(pid)
            shutil.rmtree(folder / "w", ignore_errors=True)
            wire.send(host, status)


def _watch(pid: int, host: socket.socket, output: int) -> int | None:
    """Wait for the runner's exit status, or return None when the host asks for a stop or goes away."""
    with _ends_of_children() as ends:
        while True:
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            is_flooded = os.fstat(output).st_size > _MOST_OUTPUT
            if is_flooded:
                os.ftruncate(output, 0)
            ready = select.select([host, ends], [], [], 0.03 if is_flooded else 0.25)[0]
            if host in ready:
                return None
            if ready:
                ends.recv(4096)


@contextlib.contextmanager
def _ends_of_children() -> Iterator[socket.socket]:
    """A socket that gets a byte whenever a child ends."""
    ends, bell = socket.socketpair()
    with ends, bell:
        bell.setblocking(False)
        earlier = signal.set_wakeup_fd(bell.fileno()), signal.signal(signal.SIGCHLD, lambda *_: None)
        try:
            yield ends
        finally:
            signal.set_wakeup_fd(earlier[0])
            signal.signal(signal.SIGCHLD, earlier[1] or signal.SIG_DFL)


def _run(channel: socket.socket, folder: Path, watch: ImportWatch) -> None:
    os.setsid()
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with contextlib.suppress(ValueError, OSError):  # Each image that is opened from a file holds it open.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MOST_OPEN_FILES)), hard))
    # A library may delete fixed folders under $TMPDIR, so each runner has a TMPDIR of its own.
    private = folder / "w"
    private.mkdir(exist_ok=True)
    os.chdir(private)
    tempfile.tempdir = os.environ["TMPDIR"] = str(private)
    watch.start(channel)
    runner.serve(channel, folder, watch)
