"""Functions that only standalone scripts use. Like the rest of a script, they must run on Python 3.9."""

from __future__ import annotations

import base64
import contextlib
import io
import os
import resource
import signal
import time
import traceback
import zipfile
from collections.abc import Callable
from pathlib import Path


def how_it_ends(action: Callable[[], object], seconds: float, marker: Path) -> str:
    """Run `action` in a child process, so that this one lives to tell."""
    child = os.fork()
    if child == 0:
        os.setsid()
        try:
            action()
            marker.touch()
        except (MemoryError, SystemExit):
            traceback.print_exc()
        except BaseException:  # An exception is an orderly end.
            traceback.print_exc()
            marker.touch()
        finally:
            os._exit(0)
    deadline = time.monotonic() + seconds
    while not (ended := os.waitpid(child, os.WNOHANG))[0] and time.monotonic() < deadline:
        time.sleep(0.02)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if not ended[0]:
        return "hang"
    return "return" if marker.exists() else f"crash (exit code {os.waitstatus_to_exitcode(ended[1])})"


def in_another_process(action: Callable[[], object]) -> None:
    """So that only what `action` puts on the disk reaches this one."""
    child = os.fork()
    if child == 0:
        try:
            action()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    if os.waitpid(child, 0)[1]:
        raise RuntimeError("the other process failed")


def limit_memory() -> None:
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + (2500 << 20), resource.getrlimit(resource.RLIMIT_DATA)[1]))


def unpack_files(archive: str, path: Path) -> None:
    zipfile.ZipFile(io.BytesIO(base64.b64decode(archive))).extractall(path)
