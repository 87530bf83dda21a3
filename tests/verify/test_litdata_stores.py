"""litdata datasets on S3, and the caches of the jobs that stream them. Each job is the real StreamingDataset."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import dsroundtrip
import litdata_cells
from dsroundtrip.core.errors import DsroundtripError
from verify.datasets_on_disk import differences, snapshot

os.environ.setdefault("LITDATA_DISABLE_VERSION_CHECK", "1")
litdata = pytest.importorskip("litdata")

PACKED = {"compression": "zstd", "compression_level": "chunk"}
BOTH = pytest.mark.parametrize("options", [{}, PACKED], ids=["plain", "zstd"])
# Tuples, since litdata compresses a chunk of dicts within its Arrow table. Both versions have the same sizes.
OLD = [(number, f"old {number}") for number in range(40)]
NEW = [(number, f"new {number}") for number in range(40)]


def written(rows, folder, **options):
    writer = litdata.streaming.writer.BinaryWriter(str(folder), chunk_size=10, **options)
    for number, row in enumerate(rows):
        writer.add_item(number, row)
    writer.done()
    writer.merge()
    return folder


def chunk(folder, number):
    (file,) = folder.glob(f"chunk-0-{number}.*")
    return file


def put(s3, *files):
    for file in files:
        s3.upload(file, f"data/{file.name}")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def job(s3, cache):
    """The rows that a training job gets."""
    s3.use_tls()
    return lambda url: list(litdata.StreamingDataset(url, cache_dir=str(cache)))


def rows_in(out):
    return sorted({row for row, *_ in differences(out)})


def messages(run):
    return " ".join(text for one in run.findings for text in (one.message, *(way.example for way in one.ways)))


def stale(run):
    (finding,) = (one for one in run.findings if one.detail == "cache")
    return finding.message


@BOTH
def test_a_bucket_is_fetched_a_chunk_at_a_time_and_once(s3, tmp_path, options):
    folder = written(OLD, tmp_path / "data", **options)
    url = s3.upload(folder)
    assert dsroundtrip.verify(url).verification.compared == 40
    size = chunk(folder, 2).stat().st_size
    assert sum(one.size for one in s3.served() if "chunk-0-2" in one.path and one.method == "GET") < 2 * size
    assert dsroundtrip.verify(url, OLD).ok and dsroundtrip.verify(folder, url).ok
    run = dsroundtrip.verify(url, [*OLD[:17], NEW[17], *OLD[18:]], out=tmp_path / "out")
    assert run.exit_status == 1 and rows_in(tmp_path / "out") == [17]


def test_a_job_that_read_during_an_upload_that_sent_the_index_first(s3, job, cache, tmp_path):
    url, new = s3.upload(written(OLD, tmp_path / "data")), written(NEW, tmp_path / "new")
    put(s3, new / "index.json")
    job(url)
    put(s3, *new.glob("chunk-*"))
    assert job(url) == OLD
    assert dsroundtrip.verify(url, NEW).ok
    for source in (None, NEW):
        run = dsroundtrip.verify(url, source, cache=cache, out=tmp_path / "out")
        assert run.exit_status == 1 and rows_in(tmp_path / "out") == list(range(40))
        assert stale(run).startswith("Rows 0 to 39 ") and "chunk-0-3.bin" in stale(run)


@BOTH
def test_a_chunk_that_was_replaced_under_a_warm_cache(s3, job, cache, tmp_path, options):
    url = s3.upload(written(OLD, tmp_path / "data", **options))
    assert job(url) == OLD and dsroundtrip.verify(url, cache=cache).ok
    put(s3, chunk(written(NEW, tmp_path / "new", **options), 1))
    assert job(url) == OLD
    (own,) = cache.glob("*/*")
    before = snapshot(cache)
    for given in (cache, own.parent, own):
        run = dsroundtrip.verify(url, cache=given, out=tmp_path / "out")
        assert run.exit_status == 1 and rows_in(tmp_path / "out") == list(range(10, 20))
        assert stale(run).startswith("Rows 10 to 19 ") and stale(run).endswith(f"Delete chunk-0-1.bin in {own}")
    # The source agrees with the cache, and a job on any other machine gets other rows.
    assert stale(dsroundtrip.verify(url, OLD, cache=cache)).startswith("Rows 10 to 19 ")
    assert snapshot(cache) == before
    (own / "chunk-0-1.bin").unlink()
    assert dsroundtrip.verify(url, cache=cache).ok and job(url) == [*OLD[:10], *NEW[10:20], *OLD[20:]]


@BOTH
def test_an_overwrite_that_died_halfway(s3, job, tmp_path, options):
    url = s3.upload(written(OLD, tmp_path / "data", **options))
    longer = [(number, f"{text}!") for number, text in NEW]
    new = written(longer, tmp_path / "new", **options)
    put(s3, chunk(new, 0), chunk(new, 1))
    assert job(url) == [*longer[:20], *OLD[20:]]
    run = dsroundtrip.verify(url, longer, out=tmp_path / "out")
    assert run.exit_status == 1 and rows_in(tmp_path / "out") == list(range(20, 40))
    run = dsroundtrip.verify(url)
    assert run.exit_status == 1 and messages(run).count("two writes are mixed") >= 2
    assert chunk(new, 1).name in messages(run) and chunk(new, 2).name not in messages(run)


def test_half_an_overwrite_with_the_same_sizes_shows_only_in_times(tmp_path):
    """A repair leaves the same times, so they fail nothing."""
    folder, new = written(OLD, tmp_path / "data"), written(NEW, tmp_path / "new")
    for number in range(4):  # A slow copy that sent the index first.
        os.utime(chunk(folder, number), (0, time.time() - 86_400 + 500 * number))
    os.utime(folder / "index.json", (0, time.time() - 86_400))
    assert not dsroundtrip.verify(folder).notes
    for number in (0, 1):
        shutil.copy(chunk(new, number), folder)
    os.utime(folder / "index.json", (0, time.time() - 84_000))
    run = dsroundtrip.verify(folder)
    assert run.ok and "2 of the 4 chunks" in run.notes[0] and "old and new rows are mixed" in run.notes[0]
    assert dsroundtrip.verify(folder, NEW).verification.changed == 20


@BOTH
def test_a_cut_and_a_missing_chunk_are_named_without_litdatas_wait(s3, tmp_path, options):
    folder = written(OLD, tmp_path / "data", **options)
    url, cut, gone = s3.upload(folder), chunk(folder, 1), chunk(folder, 3)
    s3.put(f"data/{cut.name}", cut.read_bytes()[:-9])
    s3.delete(f"data/{gone.name}")
    run = dsroundtrip.verify(url)
    assert run.exit_status == 1 and run.verification.unreadable == 20
    assert cut.name in messages(run) and gone.name in messages(run) and "Timeout" not in messages(run)


def test_a_folder_that_was_read_before_its_upload(s3, tmp_path):
    folder = written(OLD, tmp_path / "data", **PACKED)
    list(litdata.StreamingDataset(str(folder)))
    assert dsroundtrip.verify(folder).ok
    run = dsroundtrip.verify(s3.upload(folder))
    assert run.exit_status == 1 and "upload the dataset before it is read" in messages(run)


def test_a_store_that_goes_away_is_no_damage(s3, job, cache, tmp_path):
    url = s3.upload(written(OLD, tmp_path / "data"))
    job(url)
    for options in ({}, {"cache": cache}):
        s3.heal()
        s3.answer(403, "chunk-0-2", times=None, after=1, methods=["GET"])
        try:
            run = dsroundtrip.verify(url, **options)
        except DsroundtripError as error:
            assert "chunk-0-2" in str(error)
        else:
            assert run.exit_status == 2 and not run.findings


def test_the_only_whole_copy_of_a_chunk_is_not_to_be_deleted(s3, job, cache, tmp_path):
    url = s3.upload(written(OLD, tmp_path / "data"))
    job(url)
    s3.put("data/chunk-0-3.bin", s3.get("data/chunk-0-3.bin")[:-9])
    run = dsroundtrip.verify(url, OLD, cache=cache)
    assert run.exit_status == 1 and "so keep that file" in messages(run) and "Delete" not in messages(run)


def test_a_cache_with_nothing_of_the_dataset_is_no_pass(s3, job, cache, tmp_path):
    url, other = s3.upload(written(OLD, tmp_path / "data")), s3.upload(written(NEW, tmp_path / "other"))
    job(other)
    for given in (cache, *cache.glob("*/*")):
        with pytest.raises(DsroundtripError, match="holds nothing of"):
            dsroundtrip.verify(url, OLD, cache=given)
    litdata.StreamingDataset(url + "/", cache_dir=str(cache))
    with pytest.raises(DsroundtripError, match="holds no whole chunk"):
        dsroundtrip.verify(url, cache=cache)
    put(s3, tmp_path / "other/index.json")
    with pytest.raises(DsroundtripError, match="not of the present version"):
        dsroundtrip.verify(url, cache=cache)
    with pytest.raises(DsroundtripError, match="is the dataset itself"):
        dsroundtrip.verify(tmp_path / "data", cache=tmp_path / "data")


def test_a_compressed_chunk_that_its_index_miscounts(tmp_path):
    """Only early versions serve it, without its last row."""
    file = written(OLD, tmp_path / "data", **PACKED) / "index.json"
    index = json.loads(file.read_text())
    index["chunks"][2]["chunk_size"] = 9
    file.write_text(json.dumps(index))
    run = dsroundtrip.verify(file.parent, python=litdata_cells.interpreter("oldest"))
    assert run.exit_status == 1 and "chunk-0-2.zstd.bin holds 10 rows" in messages(run)


def test_we_read_what_a_cache_serves(tmp_path):
    (tmp_path / "path").mkdir()
    (tmp_path / "path/dsroundtrip").symlink_to(Path(dsroundtrip.__file__).parent)
    variables = {**os.environ, "PYTHONPATH": str(tmp_path / "path"), "FORCE_DOWNLOAD_TIME": "1", "MAX_WAIT_TIME": "60"}
    script = Path(__file__).with_name("litdata_jobs.py")
    subprocess.run([sys.executable, script, tmp_path, *map(str, range(40))], env=variables, check=True, timeout=600)
    outcomes = Counter()
    for seen in json.loads((tmp_path / "seen.json").read_text()):
        ours, is_stale = seen["ours"], seen["served"] != seen["bucket"]
        if ours is None:  # We found nothing to check.
            assert not is_stale, seen
        else:
            assert ours["rows"] == seen["served"] and bool(ours["stale"]) == is_stale, seen
        outcomes["unused" if ours is None else "stale" if is_stale else "fresh"] += 1
    assert len(outcomes) == 3 and min(outcomes.values()) >= 3, outcomes
