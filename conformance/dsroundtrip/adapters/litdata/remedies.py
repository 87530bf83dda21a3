"""Other ways to call litdata, which its regressions offer as remedies."""

from __future__ import annotations

import contextlib
import copy
import os
import shutil
import signal
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from litdata import StreamingDataset
from litdata.streaming.writer import BinaryWriter

from dsroundtrip.adapters.litdata import optimize, writer


def write_copies(samples: Iterable[Any], path: Path, chunk_size: int = 100_000) -> None:
    writer.write(map(copy.deepcopy, samples), path, chunk_size)


def read_with_pickles(path: Path) -> Any:
    return StreamingDataset(str(path), allow_pickle=True)


def write_after_deleting(samples: Iterable[Any], path: Path) -> None:
    writer.write([{"written": "earlier"}], path)
    shutil.rmtree(path)
    path.mkdir()
    writer.write(samples, path)


def write_compressing_chunks(samples: Iterable[Any], path: Path, chunk_size: int = 100_000) -> None:
    binary = BinaryWriter(str(path), chunk_size=chunk_size, compression="zstd", compression_level="chunk")
    for index, sample in enumerate(samples):
        binary.add_item(index, sample)
    binary.done()
    binary.merge()


def write_failing_in_a_group(samples: list[Any], path: Path) -> None:
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        try:
            optimize.write_failing_in_order(samples, path)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitpid(child, 0)[1]
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    if status:
        raise RuntimeError("optimize failed")
