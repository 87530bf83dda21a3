"""The published table of a matrix, which must not fall behind its results."""

from pathlib import Path

from dsroundtrip.files import read_text, write_atomically
from dsroundtrip_reports import published
from dsroundtrip_reports.record import GateFailure, Run


def keep_current(run: Run, path: Path, update: bool) -> None:
    text = published.render(run)
    if update:
        write_atomically(path, text)
    elif not path.exists() or read_text(path) != text:
        run.gate.append(GateFailure("stale", f"{path.name} does not show these results"))
