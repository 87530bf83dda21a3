"""Seals of format 1 still mean what they meant. Never write the files of `seal-1/` again."""

import datetime as dt
import json
import runpy
import shutil
from pathlib import Path

import pytest

from dsroundtrip.core.sealing.encoding import encoded
from dsroundtrip.runtime.sources.seals import open_seal

RELEASED = Path(__file__).parent / "seal-1"
pytest.importorskip("PIL")


@pytest.fixture(autouse=True)
def _files(project):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)


def test_each_kind_of_value_keeps_its_bytes_alone_and_among_others():
    values, pinned = runpy.run_path(RELEASED / "values.py")["VALUES"], json.loads((RELEASED / "bytes.json").read_text())
    assert {kind: encoded([value])[0].hex() for kind, value in values.items()} == pinned
    assert [data.hex() for data in encoded(list(values.values()))] == list(pinned.values())


def test_the_seal_of_every_kind_of_value_opens_and_is_written_alike(project):
    assert "INTACT: values.py" in project.run("verify", "values.py", "--against", "values.seal", status=0)
    project.run("seal", "values.py", "again.seal", status=0)
    assert len({open_seal(str(project.folder / name)).rows_digest for name in ("values.seal", "again.seal")}) == 1
    project.file("values.py", (RELEASED / "values.py").read_text().replace("456_789", "456_788"))
    assert "row 28  value is not" in project.run("verify", "values.py", "--against", "values.seal", status=1)


def test_the_seal_of_files_with_labels_and_tensors_opens(project):
    pytest.importorskip("pyarrow")
    command = ("verify", "pets", "--against", "pets.seal")
    assert "All 2 sealed files have their bytes" in project.run(*command, status=0)
    (project.folder / "pets/part-1.parquet").unlink()
    assert "Fetch again: part-1.parquet" in project.run(*command, status=1)


def test_the_seal_of_an_image_column_and_a_date_fits_partitions_without_features(project):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{"day": dt.date(2024, 1, day), "scan": {"bytes": b"scan %d" % day, "path": "a.png"}} for day in (1, 2)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), project.folder / "scans", partition_cols=["day"])
    project.run("verify", "scans", "--against", "scans.seal", status=0)
