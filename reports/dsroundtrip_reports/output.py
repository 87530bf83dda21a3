"""Writes a run's reports into a directory that may also hold other people's files."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from . import harmed, junit, page, storage, summary
from .record import Run
from .text import visible

# The scripts that the last run wrote here, with their hashes: the only files that the next run may delete.
MANIFEST = ".dsroundtrip-scripts.json"
EARLIER_RECORD = "run.before-failure.json"
_UNFINISHED = f"The last run did not finish; its output says why. The record of the run before it is {EARLIER_RECORD}."


def write_reports(run: Run, out: Path, differences: Iterator[bytes] | None = None) -> None:
    """Writes `run.json`, `index.html`, `summary.md`, `junit.xml`, `repro/<id>.py` and `differences.jsonl`.

    The record of `verify` is too small to hold its `differences`. Without them, their file is left as it is.
    """
    for name in run.scripts:
        if not storage.is_plain_id(name):
            raise storage.RecordError(f"the finding id {name!a} is not a plain file name")
    out.mkdir(parents=True, exist_ok=True)
    # The record goes first, since all else can be made again from it.
    _write(out / "run.json", storage.dumps(run).encode())
    if run.verification:
        if differences is not None:
            _write(out / harmed.FILE, differences)
    elif run.sources:
        _write(out / harmed.FILE, map(str.encode, harmed.lines(run)))
    elif (out / MANIFEST).exists():
        (out / harmed.FILE).unlink(missing_ok=True)
    _write_scripts(run.scripts, out)
    for name, render in (("index.html", page.render), ("summary.md", summary.render), ("junit.xml", junit.render)):
        _write(out / name, render(run).encode())


@contextlib.contextmanager
def withdrawing(out: Path, command: str) -> Iterator[None]:
    """For the time of a run. If it ends without reports, however that is, none of an earlier run stand for them."""
    record, earlier = out / "run.json", out / EARLIER_RECORD
    if (out / MANIFEST).exists() and record.is_file():
        if not earlier.exists() or _UNFINISHED.encode() not in record.read_bytes():
            record.replace(earlier)
        write_reports(Run(command, complete=False, errors=[_UNFINISHED]), out)
    yield
    earlier.unlink(missing_ok=True)


def _write_scripts(scripts: dict[str, str], out: Path) -> None:
    folder = out / "repro"
    for name, digest in _read_manifest(out).items():
        if name not in scripts and storage.is_plain_id(name):
            stale = folder / f"{name}.py"
            # A script that someone has edited is theirs now.
            if stale.is_file() and not stale.is_symlink() and _digest(stale.read_bytes()) == digest:
                stale.unlink()
    folder.mkdir(exist_ok=True)
    written = {}
    for name, script in scripts.items():
        # Source cannot hold NUL or a lone surrogate. In a string literal, the escape means the same.
        content = visible(script, keep="\n\t").encode()
        _write(folder / f"{name}.py", content)
        written[name] = _digest(content)
    _write(out / MANIFEST, json.dumps(written, indent=0).encode())


def _read_manifest(out: Path) -> dict[str, object]:
    try:
        manifest = json.loads((out / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _write(path: Path, content: bytes | Iterator[bytes]) -> None:
    """Never leaves half a file, and never writes through a link."""
    temporary = path.with_name(f".dsroundtrip-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
