"""Holds the default matrix's record to what its reader is promised: python tests/check_answer.py RUN.json"""

import sys
from pathlib import Path

from dsroundtrip_reports.storage import load
from dsroundtrip_reports.terminal import MOST_LINES, plain_text


def complaints(record):
    run = load(record)
    text = plain_text(run, record.parent)
    for found in run.findings:
        if found.severity == "corrupts" and not found.regression:
            yield f"{found.id} corrupts, and no entry of the catalogue explains it: {found.message}"
    if run.ok and len(text.splitlines()) > MOST_LINES:
        yield f"The output has {len(text.splitlines())} lines."
    cut = run.regressions.get("litdata-ragged-truncation")
    if run.ok and not run.quick and cut and cut.title not in text:
        yield "The output does not name the lists that are cut short."


if __name__ == "__main__":
    sys.exit("\n".join(complaints(Path(sys.argv[1]))) or 0)
