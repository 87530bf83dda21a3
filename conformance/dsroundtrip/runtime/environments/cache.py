"""The per-user cache of resolutions, environments, built wheels and what Hypothesis keeps."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock

from dsroundtrip.core.files import cache_folder
from dsroundtrip.runtime.environments.credentials import redact

READY = "dsroundtrip-ready.txt"


def key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@contextlib.contextmanager
def locked(name: str) -> Iterator[None]:
    """Lets two runs share the cache."""
    cache_folder("locks").mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(cache_folder("locks", name)):
        yield


def environments() -> dict[Path, str]:
    """Each environment, with the requirements that it was first built for."""
    found = sorted(cache_folder("environments").glob("*"))
    return {path: redact((path / READY).read_text()) if (path / READY).exists() else "(half built)" for path in found}


def clear() -> None:
    for path in environments():
        with locked(path.name):
            (path / READY).unlink(missing_ok=True)
            shutil.rmtree(path)
    for name in ("resolutions", "wheels", "bytecode", "hypothesis"):
        shutil.rmtree(cache_folder(name), ignore_errors=True)
