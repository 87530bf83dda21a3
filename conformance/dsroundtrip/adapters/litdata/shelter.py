"""Keeps litdata from writing into a user's dataset during an audit. `folder.py` says what it would write."""

from __future__ import annotations

import fcntl
import functools
import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from litdata import StreamingDataset

from dsroundtrip.adapters.litdata.folder import INDEX, Chunk, is_merged


def shelter(folder: str) -> None:
    """A dataset that litdata would write to is read from a copy in `folder`. Workers get its path from the dataset."""
    start = StreamingDataset.__init__

    @functools.wraps(start)
    def start_on_copy(self: StreamingDataset, input_dir: Any, *arguments: Any, **options: Any) -> None:
        path = input_dir if isinstance(input_dir, (str, Path)) else getattr(input_dir, "path", None)
        is_local = path is not None and not getattr(input_dir, "url", None) and os.path.isdir(path)
        if is_local and _is_written_to(dataset := Path(str(path)).resolve()):
            input_dir = str(_copy_of(dataset, Path(folder)))
        start(self, input_dir, *arguments, **options)

    StreamingDataset.__init__ = start_on_copy


def _is_written_to(dataset: Path) -> bool:
    if not is_merged(str(dataset)):
        return any(dataset.glob(f"*{INDEX}"))
    try:
        index = json.loads((dataset / INDEX).read_bytes())
        chunks = [Chunk(str(dataset), entry, index["config"]) for entry in index["chunks"]]
        return any(chunk.listed != chunk.unpacked and os.path.exists(chunk.listed) for chunk in chunks)
    except (ValueError, LookupError, TypeError):  # litdata says what is wrong with it.
        return False


def _copy_of(dataset: Path, folder: Path) -> Path:
    """All ranks and all their loaders share it, since a saved state holds its path."""
    copy = folder / hashlib.sha256(os.fsencode(dataset)).hexdigest()[:16]
    if dataset.is_relative_to(folder.resolve()):
        return dataset
    with copy.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not copy.exists():
            shutil.rmtree(partial := copy.with_suffix(".part"), ignore_errors=True)
            shutil.copytree(dataset, partial, symlinks=False, copy_function=_link_or_copy)
            partial.chmod(0o700)
            partial.rename(copy)
    return copy


def _link_or_copy(file: str, to: str) -> None:
    """litdata adds and removes files, and changes none. A link cannot cross file systems."""
    try:
        os.link(os.path.realpath(file), to)
    except OSError:
        shutil.copyfile(file, to)
