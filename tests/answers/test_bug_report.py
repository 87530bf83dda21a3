"""`repro ID --bug-report` gives text that a maintainer can run."""

import re
import sys

STRIPPING = "def after(rows):\n    return [{'x': row['x'].replace('```', '')} for row in rows]"


def test_the_report_holds_a_script_that_shows_the_fault_and_a_users_text_stays_text(project):
    project.store(STRIPPING)
    project.run("check", "--adapter", "store.py", "--samples", project.rows([{"x": "a```b"}]), status=1)
    name = project.finding("value")["id"]
    report = project.run("repro", name, "--bug-report", status=0)
    fence, script = re.search(r"^(`{3,})python\n(.*?)\n\1$", report, re.MULTILINE | re.DOTALL).groups()
    assert len(fence) > 3 and "The fault is there." in report.partition("It prints:")[2]
    project.run(project.file("pasted.py", script), status=1, command=[sys.executable])
    project.store()
    assert "## To reproduce" not in project.run("repro", name, "--bug-report", status=1)


def test_a_known_fault_brings_its_cause_and_versions(project):
    report = project.run("repro", "arrow-late-key-dropped", "--bug-report", status=0)
    assert "# A key that the first row lacks is dropped" in report
    assert all(text in report for text in ("## Likely cause", "pyarrow 27.0.0", "The fault is there."))
    assert "needs an ID" in project.run("repro", "--bug-report", status=2)
