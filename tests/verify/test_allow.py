"""`--allow CAUSE` sets aside only the rows that show that cause."""

import datetime as dt

import pytest

import dsroundtrip
from dsroundtrip.engine.verifying import findings, sifting
from verify.datasets_on_disk import MODES, edited, stored

ZONES = "arrow-mixed-time-zones"
TOKYO = dt.timezone(dt.timedelta(hours=9))
# The first is naive, so Arrow gives the others back in UTC, without their zone.
ROWS = [
    {"id": row, "at": dt.datetime(2020, 1, 1, tzinfo=TOKYO if row % 2 else None) + dt.timedelta(hours=row)}
    for row in range(120)
]


def with_another_date(*numbers):
    rows = ROWS
    for number in numbers:
        rows = edited(rows, number, at=ROWS[number]["at"].replace(year=1999))
    return rows


def verified(folder, written, mode="position", allow=(ZONES,)):
    (source := folder / "source.py").write_text(f"import datetime\nsamples = {ROWS!r}")
    dataset = stored(written, folder, "rows.parquet")
    run = dsroundtrip.verify(dataset, source, allow=list(allow), **MODES[mode])
    return run.exit_status, {(one.regression, one.rows_affected, one.status, one.user_rows[0]) for one in run.findings}


@pytest.fixture(autouse=True)
def _several_writes(monkeypatch):
    monkeypatch.setattr(sifting, "_ROWS_IN_A_WRITE", 25)


def test_rows_that_all_show_the_cause_are_allowed(tmp_path):
    assert verified(tmp_path, ROWS) == (0, {(ZONES, 60, "allowed", 1)})


@pytest.mark.parametrize("mode", MODES)
def test_a_late_row_with_other_damage_is_not_allowed_however_large_the_dataset(tmp_path, monkeypatch, mode):
    monkeypatch.setattr(findings, "_MOST_READ_AGAIN", 0)
    assert verified(tmp_path, with_another_date(117), mode) == (1, {(ZONES, 59, "allowed", 1), (None, 1, "new", 117)})


def test_other_damage_in_the_first_row_does_not_hide_the_cause_of_the_rest(tmp_path):
    found = verified(tmp_path, with_another_date(1, 50), allow=())
    assert found == (1, {(ZONES, 59, "new", 3), (None, 2, "new", 1)})


STORE = """
import pyarrow as pa, pyarrow.parquet as pq

def write(samples, path):
    rows = [{**row, "at": row["at"].replace(year=1999)} if row.get("id") == SPOILT else row for row in samples]
    pq.write_table(pa.Table.from_pylist(rows), path / "rows.parquet")

def read(path):
    return pq.read_table(path / "rows.parquet").to_pylist()
"""


@pytest.mark.parametrize(("spoilt", "status"), [(-1, 0), (117, 1)])
def test_check_does_not_allow_other_damage_either(project, spoilt, status):
    project.file("store.py", STORE.replace("SPOILT", str(spoilt)))
    project.file("rows.py", f"import datetime\nsamples = {ROWS!r}")
    options = ("--samples", "rows.py", "--adapter", "store.py", "--route", "default", "--allow", ZONES)
    project.run("check", *options, status=status)
