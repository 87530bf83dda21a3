"""Reports and scripts hold only the values that show a fault."""

import subprocess
import sys

import pytest

from verify.datasets_on_disk import edited, stored, table

SECRETS = ("hunter2", "90210")
# Arrow takes its columns from the first row, so the note is lost.
ROWS = [
    {
        "ssn": 902100000 + row,
        "login": {"word": f"hunter2-{row}"},
        "codes": [row],
        **({"note": "late"} if row == 7 else {}),
    }
    for row in range(12)
]
STORE = """
import json

def write(samples, path):
    (path / "rows").write_text(json.dumps(samples))

def read(path):
    rows = json.loads((path / "rows").read_text())
    return CHANGE
"""


def assert_nothing_leaks(project, output):
    texts = {file.name: file.read_text() for file in project.out.rglob("*") if file.is_file()} | {"terminal": output}
    assert {"run.json", "index.html", "junit.xml", "summary.md"} <= texts.keys()
    assert [(name, secret) for name, text in texts.items() for secret in SECRETS if secret in text] == []


def assert_scripts_show_their_faults(project):
    scripts = list((project.out / "repro").glob("*.py"))
    assert scripts
    for script in scripts:
        done = subprocess.run([sys.executable, script], capture_output=True, text=True, cwd=project.folder)
        assert "The fault is there." in done.stdout, done.stderr


def test_verify_keeps_only_the_field_that_a_library_lost(project):
    dataset = stored(ROWS, project.folder, "rows.parquet")
    output = project.run("verify", dataset, "--against", project.rows(ROWS), status=1)
    assert "late" in output
    assert_nothing_leaks(project, output)
    assert_scripts_show_their_faults(project)


def test_verify_shows_no_intact_value_of_a_changed_repeated_moved_or_unreadable_row(project):
    rows = [{**row, "talk": [{"word": "hunter2", "turn": 1}], "ssn": 902100000 + row["id"]} for row in table(40)]
    damaged = edited(edited(rows, 3, score=-1.0), 5, talk=[{"word": "hunter2", "turn": 2}])
    damaged[9] = dict(reversed(damaged[9].items()))
    file = stored([*damaged[:20], *damaged[21:], damaged[20], damaged[30]], project.folder / "data")
    file.write_text(file.read_text().replace('{"id": 12,', '{"id" 12,'))
    output = project.run("verify", file, "--against", project.rows(rows), status=1)
    assert set(project.kinds) == {"value", "order", "extra", "unreadable"}
    assert_nothing_leaks(project, output)


@pytest.mark.parametrize(("allow", "status"), [((), 1), (("--allow", "lost", "--allow", "converts"), 0)])
def test_check_keeps_only_what_the_fault_needs_even_where_it_is_allowed(project, allow, status):
    options = ("--samples", project.rows(ROWS), "--adapter", "parquet", "--route", "default")
    assert_nothing_leaks(project, project.run("check", *options, *allow, status=status))
    assert_scripts_show_their_faults(project)


@pytest.mark.parametrize(
    "change",
    [
        "[dict(reversed(row.items())) for row in rows]",
        "rows[::-1]",
        "rows + rows[-1:]",
        "[{**row, 'codes': []} if 'ssn' in row and 'login' in row else row for row in rows]",
    ],
    ids=["key order", "row order", "a copy", "needs other fields"],
)
def test_check_makes_up_the_values_that_must_only_be_there(project, change):
    project.file("store.py", STORE.replace("CHANGE", change))
    options = ("--samples", project.rows(ROWS), "--adapter", "store.py", "--route", "default")
    assert_nothing_leaks(project, project.run("check", *options, status=1))
    assert_scripts_show_their_faults(project)
