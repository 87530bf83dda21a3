"""Finding and stopping the processes that a store leaves behind. Standalone scripts copy parts of this module."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import sys
import time
from collections.abc import Iterable
from pathlib import Path

# These serve a whole program and end with it.
HELPERS = (b"resource_tracker", b"forkserver", b"torch_shm_manager")


def adopt_orphans() -> None:
    """Become the parent of orphaned descendants, so that they can still be found."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER


def can_see() -> bool:
    """Whether this platform shows what a store leaves running."""
    return sys.platform == "linux" and os.path.exists("/proc/self/stat")


def memory_in_use(pid: int) -> int:
    """The bytes that a process has touched, apart from mapped files. 0 where the platform does not say."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/statm", "rb", buffering=0) as file:
        _, resident, shared, *_ = map(int, file.read(256).split())
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE")
    return 0


def seconds_queued(pid: int) -> float:
    """How long a process has been ready to run, and had no core. 0 where the platform does not say."""
    with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/schedstat", "rb") as file:
        return int(file.read().split()[1]) / 1e9
    return 0


def descendants(of: int | None = None) -> dict[int, bytes]:
    """The command line of each living descendant, by process id. By default they are those of this process."""
    if not os.path.isdir("/proc"):
        return {}
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb", buffering=0) as stat:
            state, parent = stat.read(1024).rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(name))
    found, pending = {}, [of or os.getpid()]
    while pending:
        for pid in children.get(pending.pop(), ()):
            pending.append(pid)
            with contextlib.suppress(OSError):
                found[pid] = Path(f"/proc/{pid}/cmdline").read_bytes()
    return found


def left_behind(grace: float = 1.0, known: Iterable[int] = ()) -> set[int]:
    """The descendants, beside the `known` ones, that are still there after `grace` seconds."""
    deadline = time.monotonic() + grace
    while True:
        left = {pid for pid, command in descendants().items() if not any(name in command for name in HELPERS)}
        left -= set(known)
        if not left or time.monotonic() > deadline:
            return left
        time.sleep(0.02)


def has_children() -> bool:
    """One system call, where `descendants` reads all of /proc."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (ChildProcessError, AttributeError):
        return False
    return True


def stop_descendants(group: int) -> None:
    """SIGTERM, then SIGKILL. The helpers go last, since they are what removes a dead process's semaphores."""
    for number, spare_helpers in ((signal.SIGTERM, True), (signal.SIGKILL, True), (signal.SIGKILL, False)):
        if number == signal.SIGTERM or not spare_helpers:
            with contextlib.suppress(OSError):
                os.killpg(group, number)
        if not _reap(0.1):  # A large process needs several hundredths of a second to go.
            return
        for pid in left_behind(0) if spare_helpers else descendants():
            with contextlib.suppress(OSError):
                os.kill(pid, number)
        if not _reap(0.6):
            return


def _reap(seconds: float) -> bool:
    """Collect dead children for a while, and say whether any child still lives."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return False
        if time.monotonic() > deadline:
            return True
        time.sleep(0.003)
