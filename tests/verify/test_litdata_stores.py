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
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.worker.reading.batches import load_reader
from verify.datasets_on_disk import differences, snapshot

os.environ.setdefault("LITDATA_DISABLE_VERSION_CHECK", "1")
litdata = pytest.importorskip("litdata")

PACKED = {"compression": "zstd", "compression_level": "chunk"}
# Tuples, since litdata compresses a chunk of dicts within its Arrow table. Both versions have the same sizes.
OLD = [(number, f"old {number}") for number in range(40)]
NEW = [(number, f"new {number}") for number in range(40)]
LONGER = [(number, f"newer {number}") for number in range(40)]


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


@pytest.fixture
def mounted(cache):
    """The cache of a job that has read a folder as local:PATH. That is laid out as a bucket's is, and is quicker."""

    def read(folder):
        list(litdata.StreamingDataset(f"local:{folder}", cache_dir=str(cache)))
        return cache

    return read


def rows_in(out):
    return sorted({row for row, *_ in differences(out)})


def messages(run):
    return " ".join(text for one in run.findings for text in (one.message, *(way.example for way in one.ways)))


def stale(run):
    (finding,) = (one for one in run.findings if one.detail == "cache")
    return finding.message


def test_each_chunk_of_a_bucket_is_fetched_once(s3, tmp_path):
    folder = written([(number, os.urandom(99 + number)) for number in range(40)], tmp_path / "data", **PACKED)
    run = dsroundtrip.verify(s3.upload(folder))
    assert run.ok and run.verification.compared == 40
    size = chunk(folder, 2).stat().st_size
    assert size <= sum(one.size for one in s3.served() if "chunk-0-2" in one.path) < 2 * size


def test_a_job_that_read_during_an_upload_that_sent_the_index_first(s3, job, cache, tmp_path):
    url, new = s3.upload(written(OLD, tmp_path / "data")), written(NEW, tmp_path / "new")
    put(s3, new / "index.json")
    job(url)
    put(s3, *new.glob("chunk-*"))
    assert job(url) == OLD
    for source in (None, NEW):
        run = dsroundtrip.verify(url, source, cache=cache, out=tmp_path / "out")
        assert run.exit_status == 1 and rows_in(tmp_path / "out") == list(range(40))
        assert stale(run).startswith("Rows 0 to 39 ") and "chunk-0-3.bin" in stale(run)


def test_a_chunk_that_was_replaced_under_a_warm_cache(s3, job, cache, tmp_path):
    url = s3.upload(written(OLD, tmp_path / "data", **PACKED))
    job(url)
    put(s3, chunk(written(NEW, tmp_path / "new", **PACKED), 1))
    assert job(url) == OLD
    (own,), before = cache.glob("*/*"), snapshot(cache)
    run = dsroundtrip.verify(url, cache=cache, out=tmp_path / "out")
    assert run.exit_status == 1 and rows_in(tmp_path / "out") == list(range(10, 20)) and snapshot(cache) == before
    assert stale(run).startswith("Rows 10 to 19 ") and stale(run).endswith(f"Delete chunk-0-1.bin in {own}")
    (own / "chunk-0-1.bin").unlink()
    assert dsroundtrip.verify(url, cache=cache).ok and job(url) == [*OLD[:10], *NEW[10:20], *OLD[20:]]


def test_an_overwrite_that_died_halfway(s3, job, tmp_path):
    url = s3.upload(written(OLD, tmp_path / "data"))
    new = written(LONGER, tmp_path / "new")
    put(s3, chunk(new, 0), chunk(new, 1))
    assert job(url) == [*LONGER[:20], *OLD[20:]]
    run = dsroundtrip.verify(url, LONGER, out=tmp_path / "out")
    assert run.exit_status == 1 and rows_in(tmp_path / "out") == list(range(20, 40))
    run = dsroundtrip.verify(url)
    assert run.exit_status == 1 and "chunk-0-1.bin has" in messages(run) and "chunk-0-2" not in messages(run)


def test_half_an_overwrite_shows_in_the_sizes_of_compressed_chunks(tmp_path, mounted):
    folder = written(OLD, tmp_path / "data", **PACKED)
    shutil.copy(chunk(written(LONGER, tmp_path / "new", **PACKED), 0), folder)
    assert "chunk-0-0.zstd.bin unpacks to" in messages(dsroundtrip.verify(folder))
    # The cache agrees with the dataset, which is no source for itself.
    run = dsroundtrip.verify(folder, cache=mounted(folder))
    assert run.exit_status == 1 and "two writes are mixed" in messages(run)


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


def test_a_cut_and_a_missing_chunk_are_named_without_litdatas_wait(s3, tmp_path):
    folder = written(OLD, tmp_path / "data")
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


@pytest.mark.parametrize(("prefix", "typed"), [("runs//data", "runs//data"), ("runs/", "runs")])
def test_a_doubled_slash_is_refused_since_litdata_cannot_fetch_it(s3, tmp_path, prefix, typed):
    s3.upload(written(OLD, tmp_path / "old"), prefix)
    if typed == prefix:
        s3.upload(written(NEW, tmp_path / "new"), "runs/data")
    with pytest.raises(DsroundtripError, match="two slashes in a row"):
        dsroundtrip.verify(f"{s3.url}/{typed}", NEW)


def test_a_store_that_stops_answering_is_no_damage(s3, tmp_path):
    url = s3.upload(written(OLD, tmp_path / "data"))
    s3.answer(403, "chunk-0-2", times=None, after=1, methods=["GET"])
    with pytest.raises(DsroundtripError, match="chunk-0-2"):
        dsroundtrip.verify(url)


def test_a_cache_is_stale_also_where_it_agrees_with_the_source(tmp_path, mounted):
    """A job on any other machine gets other rows."""
    folder, new = written(OLD, tmp_path / "data"), written(NEW, tmp_path / "new")
    (own,) = mounted(folder).glob("*/*")
    assert dsroundtrip.verify(folder, OLD, cache=own).ok
    for number in (0, 2, 3):
        shutil.copy(chunk(new, number), folder)
    for given in (own, own.parent, own.parent.parent):
        run = dsroundtrip.verify(folder, OLD, cache=given)
        assert run.exit_status == 1 and stale(run).startswith("Rows 0 to 9, 20 to 39 ")


def test_a_fresh_cache_does_not_vouch_for_the_dataset(project, mounted):
    folder = written(OLD, project.folder / "data")
    output = project.run("verify", "data", "--cache", mounted(folder), status=0)
    assert "The cache serves the 40 rows of data exactly" in output and "add --against SOURCE" in output


def test_a_cache_is_not_looked_for_on_the_machines_of_a_cluster(tmp_path):
    with pytest.raises(DsroundtripError, match="each worker would look at its own"):
        dsroundtrip.verify(tmp_path, cache=tmp_path, scheduler="tcp://127.0.0.1:1", out=tmp_path.with_name("out"))


def test_the_only_whole_copy_of_a_chunk_is_not_to_be_deleted(tmp_path, mounted):
    cache = mounted(folder := written(OLD, tmp_path / "data"))
    os.truncate(chunk(folder, 3), 50)
    run = dsroundtrip.verify(folder, OLD, cache=cache)
    assert run.exit_status == 1 and "so keep that file" in messages(run) and "Delete" not in messages(run)


def test_a_cache_with_nothing_of_the_dataset_is_no_pass(tmp_path, mounted):
    def refuses(given, reason):
        with pytest.raises(DsroundtripError, match=reason):
            dsroundtrip.verify(folder, cache=given)

    folder, other = written(OLD, tmp_path / "data"), written(NEW, tmp_path / "other")
    cache = mounted(other)
    for given in (cache, *cache.glob("*/*")):
        refuses(given, "holds nothing of")
    own = Path(litdata.StreamingDataset(f"local:{folder}/", cache_dir=str(cache)).input_dir.path)
    refuses(cache, "holds no whole chunk")
    os.truncate(own / "index.json", 9)
    refuses(cache, "is damaged, so delete it")
    shutil.copy(other / "index.json", folder)
    refuses(cache, "not of the present version")
    refuses(folder, "is the dataset itself")


def test_a_compressed_chunk_that_its_index_miscounts(tmp_path):
    """Early versions serve it without its last row. The newest raises, so our reader is asked directly."""
    file = written(OLD, tmp_path / "data", **PACKED) / "index.json"
    index = json.loads(file.read_text())
    index["chunks"][2]["chunk_size"] = 9
    file.write_text(json.dumps(index))
    reader = load_reader("dsroundtrip.adapters.litdata.chunks")
    (flaw,) = (flaw for shard in reader.shards(str(file.parent), {}) for flaw in reader.flaws(shard))
    assert "chunk-0-2.zstd.bin holds 10 rows" in flaw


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


def test_a_stale_cache_of_tokens(cache, tmp_path):
    torch, loader = pytest.importorskip("torch"), litdata.TokensLoader

    def tokens(first, folder):
        return written([torch.arange(first + n, first + n + 5) for n in range(9)], folder, item_loader=loader())

    folder = tokens(0, tmp_path / "data")
    list(litdata.StreamingDataset(f"local:{folder}", cache_dir=str(cache), item_loader=loader(block_size=5)))
    assert dsroundtrip.verify(folder, cache=cache).ok
    shutil.copy(chunk(tokens(100, tmp_path / "new"), 1), folder)
    assert "Delete chunk-0-1.bin" in stale(dsroundtrip.verify(folder, cache=cache))
