"""The published table of a matrix, which must not fall behind its results."""

from pathlib import Path

from dsroundtrip.files import read_text, write_atomically
from dsroundtrip_reports import published
from dsroundtrip_reports.record import GateFailure, Run


def keep_current(run: Run, path: Path, update: bool, is_judged: bool = True) -> None:
    """One of an older edition or layout is not judged, since a newer dsroundtrip alone can change it."""
    text = published.render(run)
    if update:
        write_atomically(path, text)
    elif not path.exists() or read_text(path) != text:
        message = f"{path.name} does not show these results"
        if is_judged and not (path.exists() and published.EARLIER_LAYOUT in read_text(path)):
            run.gate.append(GateFailure("stale", message))
        else:
            run.notes.append(f"{message}. That will fail the gate once --update has accepted the newer checks.")
