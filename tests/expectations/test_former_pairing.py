"""A baseline from before edition 5 names the rows that were paired then. It holds until it is updated.

c615f36 wrote `expectations.toml`, by `GATE` with `--update`: never edit it.
"""

import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "released" / "c615f36" / "pairing"
GATE = ("check", "--adapter", "store.py", "--samples", "rows.jsonl", "--baseline", "known.toml")


@pytest.fixture(autouse=True)
def _released(project):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)


def edit(project, name, old, new):
    text = (project.folder / name).read_text()
    assert old in text
    project.file(name, text.replace(old, new))


def test_it_passes_the_same_store_and_the_reports_name_the_true_rows(project):
    project.run(*GATE, status=0)
    named = {(one["kind"], one["field"], *one["user_rows"]) for one in project.record["findings"]}
    assert named == {("lost", "", 1), ("value", "x", 5), ("order", "", 11)}


@pytest.mark.parametrize("worse", [("number != 1", "number not in (1, 8)"), ('"x": 0', '"x": -1')])
def test_it_fails_a_store_that_got_worse(project, worse):
    edit(project, "store.py", *worse)
    project.run(*GATE, status=1)


def test_a_later_edition_gets_no_such_allowance_and_an_update_writes_the_true_rows(project):
    edit(project, "known.toml", "edition = 4", "edition = 5")
    project.run(*GATE, status=1)
    shutil.copy(RELEASED / "known.toml", project.folder)
    project.run(*GATE, "--update", status=0)
    assert "edition = 4" not in (project.folder / "known.toml").read_text()
    project.run(*GATE, status=0)
