"""MDS folders that Mosaic's own writer wrote. They run only in `nox -s mds`, since that library needs torchvision."""

import json
import os
import random
import shutil
import sys
from collections import Counter

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading.batches import Unreadable, load_reader
from dsroundtrip.worker.reading.cursor import Cursor
from dsroundtrip.worker.verifying.inspection import ListShards

streaming = pytest.importorskip("streaming", reason="mosaicml-streaming is not installed: run `nox -s mds`")
pytestmark = pytest.mark.usefixtures("api_in_process")

READER = "dsroundtrip.adapters.streaming.shards"
COLUMNS = {"id": "int", "text": "str", "meta": "json"}
ROWS = [{"id": row, "text": f"Zürich {row:03}", "meta": {"tags": [row % 3]}} for row in range(100)]
EDITED = [*ROWS[:41], {**ROWS[41], "text": "Zürich 999"}, *ROWS[42:]]
BOTH = pytest.mark.parametrize("compression", [None, "zstd"])


def written(rows, folder, columns=COLUMNS, size_limit=1200, **options):
    with streaming.MDSWriter(out=str(folder), columns=columns, size_limit=size_limit, **options) as writer:
        for row in rows:
            writer.write(row)
    return folder


def merged(parts, folder, **options):
    for number, rows in enumerate(parts):
        written(rows, folder / str(number), **options)
    indexes = [str(folder / f"{number}/index.json") for number in range(len(parts))]
    streaming.base.util.merge_index(indexes, str(folder), keep_local=True)
    return folder


def shard(folder, number):
    (file,) = folder.glob(f"shard.{number:05}.*")
    return file


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (folder, *folder.rglob("*"))}


def messages(run):
    texts = (text for one in run.findings for text in (one.message, *(way.example for way in one.ways)))
    return " ".join([*texts, *(row.file for one in run.findings for row in one.damaged_rows)])


def damaged(run):
    return [row.number for one in run.findings for row in one.damaged_rows]


@pytest.fixture
def source(tmp_path):
    (file := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS))
    return file


@BOTH
def test_a_healthy_folder_passes_untouched_and_a_changed_row_is_named(tmp_path, source, compression):
    folder = written(ROWS, tmp_path / "data", compression=compression, hashes=["sha1", "xxh64"])
    before = snapshot(folder)
    assert dsroundtrip.verify(folder, source).ok and dsroundtrip.verify(source, folder, allow=["converts"]).ok
    run = dsroundtrip.verify(folder)
    assert run.ok and run.verification.compared == 100 and run.verification.dataset.format == "MDS"
    assert snapshot(folder) == before
    run = dsroundtrip.verify(written(EDITED, tmp_path / "edited", compression=compression), source)
    assert run.exit_status == 1 and damaged(run) == [41]


@BOTH
@pytest.mark.parametrize("harm", [lambda file: os.truncate(file, file.stat().st_size - 1), os.unlink])
def test_a_cut_or_missing_shard_is_named(tmp_path, source, compression, harm):
    folder = written(ROWS, tmp_path / "data", compression=compression)
    harm(file := shard(folder, 2))
    for against in (None, source):
        run = dsroundtrip.verify(folder, against)
        assert run.exit_status == 1 and file.name in messages(run)
    with pytest.raises(DsroundtripError, match=r"no index\.json"):
        (folder / "index.json").unlink()
        dsroundtrip.verify(folder)


def test_a_changed_byte_shows_in_the_hash_without_a_source(tmp_path, source):
    folder = written(ROWS, tmp_path / "data", hashes=["xxh64"])
    (file,) = (one for one in folder.glob("shard.*") if b"rich 041" in one.read_bytes())
    file.write_bytes(file.read_bytes().replace(b"rich 041", b"rich 042"))
    run = dsroundtrip.verify(folder)
    assert run.exit_status == 1 and f"{file.name} does not have the xxh64 hash" in messages(run)
    assert damaged(dsroundtrip.verify(folder, source)) == [41]


def test_an_index_that_miscounts_a_shard(tmp_path):
    file = written(ROWS, tmp_path / "data", compression="zstd") / "index.json"
    index = json.loads(file.read_text())
    index["shards"][1]["samples"] -= 1
    file.write_text(json.dumps(index))
    run = dsroundtrip.verify(file.parent)
    assert run.exit_status == 1 and "shard.00001.mds.zstd holds" in messages(run)


def test_a_merged_index(tmp_path, source):
    folder = merged([ROWS[:50], ROWS[50:]], tmp_path / "data", compression="zstd", hashes=["sha1"])
    assert dsroundtrip.verify(folder, source).ok and dsroundtrip.verify(folder).verification.compared == 100
    shard(folder / "1", 0).unlink()
    assert "1/shard.00000.mds.zstd" in messages(dsroundtrip.verify(folder))


def test_arrays_and_images(tmp_path):
    image = pytest.importorskip("PIL.Image")
    rows = [{"ids": np.arange(n + 1, dtype="uint16"), "picture": image.new("RGB", (2, 3), (n, 0, 0))} for n in range(9)]
    folder = written(rows, tmp_path / "data", {"ids": "ndarray:uint16", "picture": "png"})
    assert dsroundtrip.verify(folder, rows).ok
    assert dsroundtrip.verify(folder, [{**row, "ids": row["ids"].tolist()} for row in rows]).ok
    assert damaged(dsroundtrip.verify(folder, [*rows[:8], {**rows[8], "picture": rows[0]["picture"]}])) == [8]


def test_a_narrow_column_passes_until_it_changes_a_value(tmp_path):
    rows = [{"id": 1, "score": 0.5}, {"id": 2, "score": 0.1}]
    run = dsroundtrip.verify(written(rows, tmp_path / "data", {"id": "int32", "score": "float32"}), rows)
    assert [(one.field, one.severity, one.user_rows) for one in run.findings] == [("score", "rounds", [1])]


def test_pickles_are_not_read(tmp_path):
    with pytest.raises(DsroundtripError, match="column of pickles"):
        dsroundtrip.verify(written([{"any": {1}}], tmp_path / "data", {"any": "pkl"}))


@BOTH
def test_on_s3(s3, tmp_path, source, compression):
    folder = merged([ROWS[:50], ROWS[50:]], tmp_path / "data", compression=compression, hashes=["sha1"])
    url = s3.upload(folder)
    assert dsroundtrip.verify(url, source).ok and dsroundtrip.verify(url).ok
    other = shard(written(EDITED[:50], tmp_path / "edited", compression=compression), 1)
    s3.upload(other, f"data/0/{other.name}")
    assert damaged(dsroundtrip.verify(url, source)) == [41]
    assert f"0/{other.name} does not have the sha1 hash" in messages(dsroundtrip.verify(url))


def test_a_real_worker_leaves_no_shared_memory(tmp_path, real_workers):
    folder, before = written(ROWS, tmp_path / "data", compression="zstd"), set(os.listdir("/dev/shm"))
    assert dsroundtrip.verify(folder, ROWS, python=sys.prefix).ok
    assert not [name for name in set(os.listdir("/dev/shm")) - before if name[:6].isdigit()]


def test_as_samples(project):
    written(ROWS[:5], project.folder / "data")
    project.store()
    project.run("check", "--adapter", "store.py", "--samples", "data", status=0)
    assert project.record["sources"] == {"data": 5}


def served(folder):
    """What StreamingDataset gives, row by row, and whether an error ends it. It may change the folder."""
    rows = []
    try:
        dataset = streaming.StreamingDataset(local=str(folder), batch_size=1, download_retry=1)
        for number in range(dataset.size):
            rows.append(dataset[number])
    except Exception:
        return rows, True
    return rows, False


def read_by_us(folder):
    """The same, and what we say against it without a source."""
    try:
        shards = ListShards(0, READER, str(folder), {}).inspect(lambda *_: None)
    except SetupError:
        return [], True, []
    rows, remarks = [], [text for one in shards for text in (*one.flaws, *one.doubts)]
    for _, row in Cursor(shards).numbered():
        if isinstance(row, Unreadable):
            return rows, True, remarks
        rows.append(row)
    return rows, False, remarks + [text for one in shards for text in load_reader(READER).flaws(one)]


def used_folder(seed, root):
    rng = random.Random(seed)
    options = {"compression": rng.choice([None, "zstd", "zstd:7", "gz"]), "hashes": ["sha1"]}
    options["size_limit"] = rng.choice([900, 2000, None])
    is_merged = rng.random() < 0.3

    def write(rows, folder):
        return merged([rows[:30], rows[30:]], folder, **options) if is_merged else written(rows, folder, **options)

    folder, rows = write(ROWS, root / "data"), ROWS
    if rng.random() < 0.5:
        served(shutil.copytree(folder, root / "used"))
        shutil.copytree(root / "used", folder, dirs_exist_ok=True)
    file = rng.choice(sorted(folder.rglob("shard.*")))
    if seed % 4 == 1:
        shutil.copytree(write(rows := EDITED, root / "new"), folder, dirs_exist_ok=True)
    elif seed % 4 == 2:
        file.unlink()
    elif seed % 4 == 3:
        os.truncate(file, file.stat().st_size - rng.randint(1, 99))
    return folder, rows


def test_we_read_what_streaming_dataset_serves(tmp_path):
    outcomes = Counter()
    for seed in range(48):
        folder, rows = used_folder(seed, tmp_path / str(seed))
        ours, is_broken, remarks = read_by_us(folder)
        theirs, raises = served(shutil.copytree(folder, folder.with_name("copy")))
        if any("is gone" in text for text in remarks):  # We still read the unpacked file, which it deletes.
            assert raises and ours[: len(theirs)] == theirs, seed
        else:
            assert (ours, is_broken) == (theirs, raises), seed
        if theirs != rows:
            assert is_broken or remarks, seed
        elif seed % 4 == 0:
            assert not remarks, seed
        outcomes["raises" if raises else "healthy" if theirs == rows else "stale"] += 1
    assert len(outcomes) == 3, outcomes


def test_a_subfolder_that_the_merged_index_leaves_out(tmp_path):
    folder = merged([ROWS[:30], ROWS[30:60]], tmp_path / "data")
    (folder / "logs").mkdir()
    assert dsroundtrip.verify(folder).ok
    written(ROWS[60:], folder / "2")
    run = dsroundtrip.verify(folder)
    assert run.exit_status == 1 and f"merged without the shards in {folder / '2'}" in messages(run)
