"""datasets reads a dataset card only from a local folder."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from dsroundtrip.worker.reading import files

_DESCRIPTIONS = ("README.md", ".huggingface.yaml", "dataset_infos.json")


@contextlib.contextmanager
def local_card(folder: str) -> Iterator[str]:
    """The folder itself, or for a remote one a temporary folder with its card alone."""
    if not files.is_remote(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory() as copy:
        for name in _DESCRIPTIONS:
            with contextlib.suppress(FileNotFoundError), files.local_copy(files.child(folder, name)) as file:
                shutil.copyfile(file, Path(copy, name))
        yield copy
