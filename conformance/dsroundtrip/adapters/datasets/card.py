"""datasets reads a dataset card only from a local folder."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import yaml
from huggingface_hub import DatasetCard

from dsroundtrip.worker.reading import files


@contextlib.contextmanager
def local_card(folder: str) -> Iterator[str]:
    """The folder itself, or for a remote one a temporary folder with its card alone. That card names no files."""
    if not files.is_remote(folder):
        yield folder
        return
    card = DatasetCard(_text(folder, "README.md")).data.to_dict()
    card.update(yaml.safe_load(_text(folder, ".huggingface.yaml")) or {})
    for config in card.get("configs") or ():
        config.pop("data_dir", None)
        config["data_files"] = "given-apart"
    with tempfile.TemporaryDirectory() as copy:
        Path(copy, "README.md").write_text(f"---\n{yaml.safe_dump(card, sort_keys=False)}---\n", encoding="utf-8")
        yield copy


def _text(folder: str, name: str) -> str:
    with contextlib.suppress(FileNotFoundError), files.open_binary(files.child(folder, name)) as file:
        return file.read().decode(errors="replace")
    return ""
