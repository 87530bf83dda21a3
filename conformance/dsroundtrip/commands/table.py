"""The published table of a matrix, which must not fall behind its results."""

from pathlib import Path

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.files import read_text, write_atomically
from dsroundtrip_reports import published
from dsroundtrip_reports.record import GateFailure, Run


def require_replaceable(path: Path) -> None:
    text = read_text(path) if path.exists() else ""
    if text.strip() and not (text.startswith("# Results of the ") and f"\n{published.SIGNATURE}" in text):
        raise DsroundtripError(
            f"--update would replace {path}, which is not a table that dsroundtrip wrote. "
            "Move it away, or give `published` another name."
        )


def keep_current(run: Run, path: Path, update: bool, is_judged: bool = True) -> None:
    """One of an older edition or layout is not judged, since a newer dsroundtrip alone can change it."""
    text = published.render(run)
    if update:
        require_replaceable(path)
        write_atomically(path, text)
    elif not path.exists() or read_text(path) != text:
        message = f"{path.name} does not show these results"
        if is_judged and not (path.exists() and published.EARLIER_LAYOUT in read_text(path)):
            run.gate.append(GateFailure("stale", message))
        else:
            run.notes.append(f"{message}. That will fail the gate once --update has accepted the newer checks.")
