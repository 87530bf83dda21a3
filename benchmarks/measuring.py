"""What one command costs, with all the processes that it starts."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsroundtrip.runtime.environments.building import Environment
from dsroundtrip.runtime.processes.worker import cell_variables
from dsroundtrip.worker import processes

DSROUNDTRIP = (sys.executable, "-m", "dsroundtrip")
CORES = sorted(os.sched_getaffinity(0))[:2]
RIVALS = Path(__file__).resolve().parent / "rivals"


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    # Of the largest single process.
    peak_megabytes: int
    output: str
    status: int
    # Of all its processes together, with shared pages counted once. Sampled, and only where asked for.
    total_megabytes: int = 0


def in_cell(environment: Environment, folder: str) -> dict[str, str]:
    """The variables under which a rival runs in a cell, with our adapters and strategies at hand."""
    packages = ":".join(str(RIVALS.parents[1] / name) for name in ("conformance", "strategies"))
    return cell_variables(environment, Path(folder)) | {"PYTHONPATH": packages}


def _kilobytes_below() -> int:
    """Of all the processes that this one has started, and theirs."""
    total = 0
    for pid in processes.descendants():
        with contextlib.suppress(OSError):
            total += sum(map(int, re.findall(r"\nPss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
    return total


def measure(
    command: Sequence[object],
    cores: Sequence[int] = CORES,
    variables: Mapping[str, str] | None = None,
    samples_memory: bool = False,
) -> Cost:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        started = time.monotonic()
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=folder,
            env=variables,
            stdout=output,
            stderr=output,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        total = 0
        while samples_memory and not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            total = max(total, _kilobytes_below())
            time.sleep(0.1)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in (0, 1):  # 1 is a finding.
        sys.exit(f"{command} could not run:\n{text[-3000:]}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, text, process.returncode, total >> 10)
