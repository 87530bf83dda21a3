"""Datasets on a real S3 server, which misbehaves on request."""

import random

import pytest

import dsroundtrip
import hub_server
from dsroundtrip.runtime.processes.executor import core_count
from dsroundtrip.worker.reading import stores
from object_store import KEY_ID, SECRET
from verify.datasets_on_disk import differences, edited, pa, pq, stored, table

pytest.importorskip("s3fs")

ROWS = table()
PROFILES_KEY_ID = "AKIAOFTHEPROFILE0000"
FILES = ["rows.jsonl", "rows.jsonl.gz", "rows.jsonl.zst", "rows.json", "rows.csv", "rows.parquet", "rows.arrow"]


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(stores, "_FIRST_PAUSE", 0.01)


def uploaded(project, s3, name, rows=ROWS):
    return s3.upload(stored(rows, project.folder / "upload", name))


def large_rows():
    """They take several ranges in any format."""
    chance = random.Random(0)
    return [{"id": row, "text": chance.randbytes(5000).hex()} for row in range(400)]


def use_a_profile(project):
    project.file("keys", f"[night]\naws_access_key_id = {PROFILES_KEY_ID}\naws_secret_access_key = {SECRET}\n")
    del project.variables["AWS_ACCESS_KEY_ID"], project.variables["AWS_SECRET_ACCESS_KEY"]
    project.variables |= {"AWS_PROFILE": "night", "AWS_SHARED_CREDENTIALS_FILE": "keys"}


def assert_no_secret(project, output, *secrets):
    texts = [output, *(file.read_text() for file in project.out.rglob("*") if file.is_file())]
    assert not [secret for secret in (KEY_ID, SECRET, *secrets) for text in texts if secret in text]


@pytest.mark.parametrize("name", [*FILES, "rows.arrows"])
def test_a_remote_file_serves_as_either_side(project, s3, name):
    url = uploaded(project, s3, name)
    project.run("verify", url, "--against", project.rows(ROWS), status=0)
    output = project.run("verify", project.rows(edited(ROWS, 211, text="other")), "--against", url, status=1)
    assert differences(project.out) == [(211, "text", "value")]
    assert_no_secret(project, output)


@pytest.mark.parametrize("adapter", ["polars", "pandas"])
def test_a_frame_library_reads_a_remote_file(project, s3, adapter):
    url = uploaded(project, s3, "rows.parquet", edited(ROWS, 7, text="other"))
    project.run("verify", url, "--against", project.rows(ROWS), "--adapter", adapter, status=1)
    assert differences(project.out) == [(7, "text", "value")]


def test_remote_files_with_other_columns_are_read_as_the_first(project, s3):
    (folder := project.folder / "data").mkdir()
    pq.write_table(pa.table({"id": [0], "note": ["a"]}), folder / "part-0.parquet")
    pq.write_table(pa.table({"id": [1]}), folder / "part-1.parquet")
    source = project.rows([{"id": 0, "note": "a"}, {"id": 1, "note": None}])
    project.run("verify", s3.upload(folder), "--against", source, status=0)


def test_check_takes_remote_samples(project, s3):
    url, store = uploaded(project, s3, "rows.jsonl", table(5)), project.store("def after(rows): return rows[1:]")
    assert_no_secret(project, project.run("check", "--adapter", store, "--samples", url, status=1))
    assert project.kinds == {"lost"}


def test_what_is_really_gone_or_cut_is_damage(project, s3):
    url, source = uploaded(project, s3, "parts"), project.rows(ROWS)
    s3.page_listings(5)
    project.run("verify", url, "--against", source, status=0)
    s3.put("parts/part-11.parquet", s3.get("parts/part-11.parquet")[:-20])
    assert "part-11.parquet" in project.run("verify", url, status=1)
    s3.delete("parts/part-11.parquet")
    project.run("verify", url, "--against", source, status=1)
    assert project.record["verification"]["missing"] == 25


@pytest.mark.parametrize(("name", "passes"), [("rows.jsonl", 2), ("rows.parquet", 1)])
def test_a_file_is_fetched_in_few_ranges_and_passes(project, s3, monkeypatch, name, passes):
    monkeypatch.setattr("dsroundtrip.runtime.sources.readers.core_count", lambda: 1)
    monkeypatch.setattr("dsroundtrip.worker.reading.remote_file._KEPT_BYTES", 2 << 20)
    rows = large_rows()
    project.run("verify", uploaded(project, s3, name, rows), "--against", project.rows(rows), status=0)
    served, size = s3.served(), len(s3.get(name))
    assert size <= sum(one.size for one in served) < (passes + 0.5) * size
    assert len(served) < 20 and max(one.size for one in served) < size


def test_errors_that_pass_are_retried(project, s3):
    rows = large_rows()
    url = uploaded(project, s3, "rows.parquet", rows)
    s3.drop_connections("rows", times=2, after=1)
    s3.answer(503, "rows", times=2, after=4)
    s3.answer(500, "rows", after=5)
    project.run("verify", url, "--against", project.rows(rows), status=0)
    assert sum(one.was_faulty for one in s3.served()) == 5


OUTAGES = {
    "denied": lambda s3: s3.answer(403, "rows", times=None, after=2, methods=["GET"]),
    "expired": lambda s3: s3.answer(400, "rows", times=None, after=2, methods=["GET"]),
    "throttled": lambda s3: s3.answer(503, "rows", times=None, after=2, methods=["GET"]),
    "dropped": lambda s3: s3.drop_connections("rows", times=None, after=2),
    "gone": lambda s3: s3.go_away("rows", after=6),
}


@pytest.mark.parametrize(
    ("name", "outage"),
    [
        ("rows.parquet", "denied"),
        ("rows.arrow", "expired"),
        ("rows.jsonl.zst", "throttled"),
        ("rows.jsonl.gz", "dropped"),
        ("rows.csv", "gone"),
    ],
)
def test_an_error_that_lasts_is_no_damage(project, s3, name, outage):
    url = uploaded(project, s3, name, large_rows())
    OUTAGES[outage](s3)
    output = project.run("verify", url, "--deadline", 0.3, status=2)
    assert f"{url} was not checked" in output and "NOT INTACT" not in output
    assert sum(one.size for one in s3.served() if not one.was_faulty) > 200_000  # Reading had begun.
    assert_no_secret(project, output)


def test_an_outage_is_not_waited_out_for_each_file(project, s3):
    url = uploaded(project, s3, "parts")
    s3.answer(403, "part-", times=None)
    with pytest.raises(dsroundtrip.DsroundtripError, match="was not checked: access to it failed"):
        dsroundtrip.verify(url)
    assert len({one.path for one in s3.served() if one.was_faulty}) <= core_count()


def test_an_outage_counts_where_a_library_swallows_it(project, s3):
    url = s3.put("rows.txt", b"1")
    source = f"""
        from dsroundtrip.worker.reading import files

        def samples():
            try:
                yield int(files.open_binary({url!r}).read())
            except BaseException:
                yield 0
    """
    verify = ("verify", project.rows([1]), "--against", project.file("source.py", source))
    project.run(*verify, status=0)
    s3.answer(403, times=None)
    assert "was not checked" in project.run(*verify, status=2)


@pytest.mark.parametrize(("change", "word"), [('pipe(URL, b"1\\n3\\n")', "replaced"), ("rm_file(URL)", "deleted")])
def test_a_file_that_changes_meanwhile_is_not_checked(project, s3, change, word):
    url = s3.put("rows.jsonl", b"1\n2\n")
    source = f"""
        import s3fs

        URL = {url!r}

        def samples():
            yield from (1, 2)
            s3fs.S3FileSystem(skip_instance_cache=True).{change}
    """
    output = project.run("verify", url, "--against", project.file("source.py", source), status=2)
    assert f"{word} while it was read" in output


def test_a_flat_glob_is_verified_without_listing_the_rest_of_the_bucket(s3):
    for number in range(9):
        s3.put(f"{number}.jsonl", b"%d\n" % number)
    for number in range(40):
        s3.put(f"other/{number}.jsonl", b"")
    s3.page_listings(10)
    assert dsroundtrip.verify(f"{s3.url}/*.jsonl", range(9)).ok
    assert sum(one.path.rstrip("/") == f"/{s3.name}" for one in s3.served()) <= 6


def test_a_doubled_slash_does_not_lead_to_the_files_of_another_folder(project, s3):
    folder = project.folder / "upload"
    listed = []
    pq.write_to_dataset(pa.table({"id": [1]}), folder, metadata_collector=listed)
    pq.write_metadata(pa.table({"id": [1]}).schema, folder / "_metadata", metadata_collector=listed)
    project.run("verify", s3.upload(folder, "runs//data"), status=0)


@pytest.mark.parametrize("url", ["s3://id:hun/ter2@bucket/rows.jsonl", "az://data/rows.jsonl?sv=2024&sig=hunter2"])
def test_credentials_in_a_url_are_refused_and_not_shown(project, s3, url):
    for sides in ([url], [project.rows([1]), "--against", url]):
        output = project.run("verify", *sides, status=2)
        assert "credentials come from" in output
        assert_no_secret(project, output, "ter2")


@pytest.mark.usefixtures("real_workers")
def test_a_profile_reaches_the_readers_and_a_stall_is_retried(project, s3):
    url = uploaded(project, s3, "rows.parquet")
    use_a_profile(project)
    s3.stall(20, "rows")
    project.run("verify", url, "--deadline", 2, status=0)
    served = s3.served()
    assert {one.key_id for one in served} == {PROFILES_KEY_ID} and any(one.was_faulty for one in served)


@pytest.mark.usefixtures("real_workers")
def test_a_library_that_waits_for_a_store_past_the_deadline_does_not_hang(project):
    source = """
        import time
        from dsroundtrip.worker.reading import files

        def samples():
            yield from range(5000)
            time.sleep(0.2)
            yield from range(5000)
            with files.own_access("s3://bucket/table"):
                time.sleep(60)
    """
    output = project.run("verify", project.file("slow.py", source), "--deadline", 1, status=2)
    assert "s3://bucket/table was not checked" in output and "raise --deadline" in output


@pytest.mark.usefixtures("real_workers", "real_command")
def test_the_hub_is_read_with_the_token_of_the_users_login(project):
    pytest.importorskip("huggingface_hub")
    stored(edited(ROWS, 7, text="other"), project.folder / "hub", "rows.parquet")
    project.file("home/token", hub_server.TOKEN)
    with hub_server.serving(project.folder / "hub") as address:
        project.variables |= {"HF_ENDPOINT": address, "HF_HOME": str(project.folder / "home"), "NO_PROXY": "127.0.0.1"}
        project.variables |= {"HF_TOKEN": "", "HF_HUB_DISABLE_TELEMETRY": "1"}
        output = project.run(
            "verify", f"hf://datasets/{hub_server.REPOSITORY}", "--against", project.rows(ROWS), status=1
        )
    assert differences(project.out) == [(7, "text", "value")]
    assert_no_secret(project, output, hub_server.TOKEN)


def uploaded_table(project, s3, library):
    module, folder = pytest.importorskip(library), str(project.folder / "table")
    if library == "lance":
        module.write_dataset(pa.Table.from_pylist(ROWS), folder)
    else:
        module.write_deltalake(folder, pa.Table.from_pylist(ROWS))
    return s3.upload(folder)


@pytest.mark.parametrize(("library", "name"), [("lance", "/data/"), ("deltalake", "_delta_log/0")])
def test_a_refusal_is_no_damage_where_a_library_fetches_by_itself(project, s3, library, name):
    url = uploaded_table(project, s3, library)
    s3.answer(403, name, times=None, methods=["GET"])
    output = project.run("verify", url, status=2)
    assert "was not checked: the store failed" in output and "403 Forbidden" in output


def test_readers_do_not_each_fetch_a_remote_shard(project, s3, monkeypatch):
    monkeypatch.setattr("dsroundtrip.runtime.sources.readers.core_count", lambda: 6)
    monkeypatch.setattr("dsroundtrip.worker.reading.remote_file._KEPT_BYTES", 2 << 20)
    rows = large_rows()
    project.run("verify", uploaded(project, s3, "rows.arrows", rows), "--against", project.rows(rows), status=0)
    assert sum(one.size for one in s3.served()) < 3.5 * len(s3.get("rows.arrows"))
