"""Private folders for what a run needs only while it lasts. Making one removes those that killed runs left.

A folder's maker holds a lock on a file in it, and the kernel releases that lock however the process ends. So a folder
is abandoned exactly when it has that file, and the lock is free.
"""

import contextlib
import fcntl
import os
import secrets
import shutil
import stat
import tempfile
import time
from pathlib import Path

_PREFIX = "dsrt-"
_LOCK = ".dsroundtrip-lock"
# Some shared file systems show a lock only on the machine that holds it. No run is taken to last this long.
_SECONDS_FOR_ANOTHER_MACHINE = 7 * 86_400


class Scratch:
    """In `parent`, or among the temporary files. As a context manager it gives its path."""

    def __init__(self, parent: Path | str | None = None, is_hidden: bool = False) -> None:
        parent = Path(parent or tempfile.gettempdir()).absolute()
        for place in {parent, Path(tempfile.gettempdir())}:
            _remove_abandoned(place)
        self.path = Path(tempfile.mkdtemp(prefix=f".{_PREFIX}" if is_hidden else _PREFIX, dir=parent))
        try:
            self._lock = (self.path / _LOCK).open("xb", buffering=0)
        except BaseException:
            shutil.rmtree(self.path, ignore_errors=True)
            raise
        # Until the file names its folder, no run removes it. That is also so where locks or room are lacking.
        with contextlib.suppress(OSError):
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            self._lock.write("\n".join([self.path.name, *_machine()]).encode())

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with contextlib.suppress(OSError), self._lock:
            _empty(self.path)
            self._lock.close()  # NFS keeps an open file in its folder.
            _remove_emptied(self.path)


def for_cluster(scratch: Path) -> Path:
    """A folder in `scratch` for workers that run as another user, if its parent is open to such users at all.

    Only those who are told its name can enter it, since nobody else can list `scratch`.
    """
    mode = scratch.parent.stat().st_mode
    if not mode & (stat.S_IWGRP | stat.S_IWOTH):
        return scratch
    shared = scratch / secrets.token_hex(16)
    shared.mkdir()
    shared.chmod(mode)
    scratch.chmod(0o711)
    return shared


def _machine() -> list[str]:
    """Either names it: a restart keeps the host's name, and all containers on a machine share its boot."""
    names = [os.uname().nodename]
    with contextlib.suppress(OSError):
        names.append(Path("/proc/sys/kernel/random/boot_id").read_text().strip())
    return names


def _remove_abandoned(place: Path) -> None:
    with contextlib.suppress(OSError):
        for name in os.listdir(place):
            if name.removeprefix(".").startswith(_PREFIX):
                with contextlib.suppress(OSError):
                    _remove_if_abandoned(place / name)


def _remove_if_abandoned(folder: Path) -> None:
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid():
        return
    with (folder / _LOCK).open("r+b", buffering=0) as lock:
        # A copy that someone keeps under another name is theirs.
        name, *machine = lock.read(1024).decode(errors="replace").split("\n")
        is_old = time.time() - os.fstat(lock.fileno()).st_mtime > _SECONDS_FOR_ANOTHER_MACHINE
        if name != folder.name or (set(machine).isdisjoint(_machine()) and not is_old):
            return
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # It raises while the maker lives.
        _empty(folder)
    _remove_emptied(folder)


def _empty(folder: Path) -> None:
    """The lock stays until all else has gone, so that a later run finishes a removal that was cut short."""
    for parent, names, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in names):
            with contextlib.suppress(OSError):
                if not inner.is_symlink() and not os.access(inner, os.R_OK | os.W_OK | os.X_OK):
                    inner.chmod(0o700)  # A store may make its folders read-only.
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != _LOCK:
            path.unlink(missing_ok=True)


def _remove_emptied(folder: Path) -> None:
    if os.listdir(folder) == [_LOCK]:
        (folder / _LOCK).unlink()
        folder.rmdir()
