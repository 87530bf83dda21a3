"""What must hold alike of partitioned Parquet, Delta, Lance and .npz shards."""

import os
from pathlib import Path

import pytest

import dsroundtrip
from verify import stored_tables
from verify.datasets_on_disk import edited, snapshot, stored
from verify.stored_tables import differing, is_intact, said

ROWS = stored_tables.rows()
DATA_FILES = {"partitioned": "*/*.parquet", "delta": "*/*.parquet", "lance": "data/*", "npz": "*.npz"}


@pytest.fixture(params=DATA_FILES)
def form(request):
    return request.param


def written(form, folder, rows=ROWS):
    """The dataset, and its data files."""
    getattr(stored_tables, form)(rows, folder / "data")
    return folder / "data", sorted((folder / "data").glob(DATA_FILES[form]))


def test_a_healthy_one_passes_on_either_side_and_is_left_alone(tmp_path, form):
    dataset, _ = written(form, tmp_path)
    before = snapshot(dataset)
    assert is_intact(dataset, None)
    assert is_intact(dataset, stored(ROWS, tmp_path, "rows.py"))
    assert is_intact(stored(ROWS, tmp_path, "rows.parquet"), dataset)
    assert snapshot(dataset) == before


def test_a_changed_row_is_named_with_the_file_that_holds_it(tmp_path, form):
    dataset, files = written(form, tmp_path, edited(ROWS, 31, text="other"))
    (line,) = differing(tmp_path, dataset, stored(ROWS, tmp_path))
    assert (line["row"], line["field"]) == (31, "text")
    assert Path(line["file"]) in files
    if form == "lance":
        assert b"other" in Path(line["file"]).read_bytes()
    else:
        assert "year=2021" in line["file"] or "shard-001" in line["file"]


def test_a_cut_file_is_named(tmp_path, form):
    dataset, files = written(form, tmp_path)
    os.truncate(files[1], files[1].stat().st_size // 2)
    run = dsroundtrip.verify(dataset)
    assert run.exit_status == 1 and files[1].name in said(run)


def test_a_missing_file_is_named_where_anything_lists_it(tmp_path, form):
    dataset, files = written(form, tmp_path)
    files[1].unlink()
    run = dsroundtrip.verify(dataset, stored(ROWS, tmp_path))
    assert run.exit_status == 1 and run.verification.missing + run.verification.unreadable == 20
    if form != "partitioned":
        assert files[1].name in said(dsroundtrip.verify(dataset))


def test_it_gives_check_its_samples(project, form):
    written(form, project.folder)
    project.store("""
        def before(samples):
            assert max(row["id"] + row["year"] for row in samples) == 2081
            return samples
    """)
    project.run("check", "--adapter", "store.py", "--samples", "data", status=0)
    assert project.record["sources"] == {"data": 60}


def test_it_is_read_from_a_bucket(tmp_path, form, s3):
    dataset, files = written(form, tmp_path)
    url, source = s3.upload(dataset), stored(ROWS, tmp_path)
    assert is_intact(url, source)
    name = files[1].relative_to(tmp_path).as_posix()
    s3.put(name, files[1].read_bytes()[:100])
    run = dsroundtrip.verify(url)
    assert run.exit_status == 1 and f"{s3.url}/{name}" in said(run)


@pytest.mark.parametrize(("form", "refused"), [("delta", ".json"), ("lance", ".manifest"), ("lance", ".lance")])
def test_what_a_bucket_refuses_to_a_librarys_own_client_is_not_damage(project, s3, form, refused):
    url = s3.upload(written(form, project.folder)[0])
    s3.answer(403, refused, times=None)
    assert "was not checked" in project.run("verify", url, status=2)


@pytest.mark.parametrize("form", ["delta", "lance"])
def test_a_librarys_own_client_signs_with_the_users_profile(tmp_path, s3, monkeypatch, form):
    url = s3.upload(written(form, tmp_path)[0])
    (tmp_path / "credentials").write_text("[mine]\naws_access_key_id = OF_THE_PROFILE\naws_secret_access_key = dummy")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_PROFILE", "mine")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert is_intact(url, None)
    assert {request.key_id for request in s3.served()} == {"OF_THE_PROFILE"}


@pytest.mark.parametrize(("form", "pattern"), [("delta", "_delta_log/*.json"), ("lance", "_versions/*.manifest")])
def test_a_cut_log_or_manifest_in_a_bucket_is_damage(tmp_path, s3, form, pattern):
    dataset, _ = written(form, tmp_path)
    os.truncate(next(dataset.glob(pattern)), 200)
    assert dsroundtrip.verify(s3.upload(dataset)).exit_status == 1


@pytest.mark.parametrize("form", ["partitioned", "npz"])
def test_its_seal_holds_for_a_copy_in_another_format(tmp_path, form):
    dataset, _ = written(form, tmp_path)
    assert dsroundtrip.seal(dataset, seal := tmp_path / "data.seal").exit_status == 0
    assert is_intact(stored(ROWS, tmp_path, "rows.parquet"), seal)
    assert dsroundtrip.verify(stored(edited(ROWS, 31, id=0), tmp_path, "rows.parquet"), seal).exit_status == 1
