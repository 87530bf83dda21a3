"""Tars that webdataset and GNU tar wrote."""

import hashlib
import io
import json
import pickle
import random
import shutil
import subprocess
import tarfile
import tracemalloc

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.core.comparison.differences import field_name
from dsroundtrip.worker.reading.cursor import Cursor
from verify.datasets_on_disk import differences, edited, pa, pq, snapshot
from verify.media_files import (
    Image,
    assert_damaged,
    assert_intact,
    cut,
    picture,
    said,
    sound,
    write_files,
    write_lines,
    write_tars,
)

wds = pytest.importorskip("webdataset")
tars = pytest.importorskip("dsroundtrip.adapters.webdataset.tars")

TEXTS = [{"__key__": f"s{n:03}", "txt": f"Zürich {n}", "cls": n % 3, "json": {"at": [n + 0.5]}} for n in range(30)]
SAMPLES = [{**row, "png": picture(n), "npy": np.arange(n, dtype="float32")} for n, row in enumerate(TEXTS)]


def without(name, rows):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


def pack(file, names, **links):
    with tarfile.open(file, "w") as tar:
        for name in names:
            info = tarfile.TarInfo(name)
            info.size = 1
            tar.addfile(info, io.BytesIO(b"1"))
        for name, target in links.items():
            info = tarfile.TarInfo(f"{name}.txt")
            info.type, info.linkname = tarfile.LNKTYPE, target
            tar.addfile(info)
    return file


@pytest.mark.parametrize("suffix", [".tar", ".tar.gz"])
def test_tars_hold_the_samples_that_their_writer_was_given(tmp_path, suffix):
    folder = write_tars(SAMPLES, tmp_path / "tars", suffix)
    before = snapshot(folder)
    assert assert_intact(folder).verification.compared == 30
    assert_intact(f"{folder}/shard-*", SAMPLES)
    if suffix == ".tar":
        assert_intact(folder, SAMPLES[::-1], key="__key__")
        assert_intact(folder, without("__key__", SAMPLES)[::-1], unordered=True)
    run = dsroundtrip.verify(folder, edited(SAMPLES, 17, png=picture(99)), out=tmp_path / "out")
    assert differences(tmp_path / "out") == [(17, "png", "value")]
    assert run.findings[0].damaged_rows[0].file.endswith(f"shard-000001{suffix}") and snapshot(folder) == before


def test_tars_are_held_against_tables_and_serve_as_their_source(tmp_path):
    rows = [{**row, "npy": [n / 2]} if n % 4 else row for n, row in enumerate(TEXTS)]
    folder = write_tars(
        [{**row, "npy": np.float32(row["npy"])} if "npy" in row else row for row in rows], tmp_path / "t"
    )
    assert_intact(folder, write_lines(rows, tmp_path / "rows.jsonl"))
    pq.write_table(
        pa.Table.from_pylist(without("__key__", [{"npy": None, **row} for row in rows])), tmp_path / "rows.pq"
    )
    assert_intact(folder, tmp_path / "rows.pq")
    assert_intact(tmp_path / "rows.pq", folder)
    assert_damaged("npy", write_tars(TEXTS, tmp_path / "bare"), tmp_path / "rows.pq")
    assert_damaged("cls", write_lines(without("cls", rows), tmp_path / "less.jsonl"), folder)
    assert_damaged("other", folder, edited(rows, 3, __key__="other"))


def test_each_way_to_hand_a_value_to_the_writer_is_no_difference(tmp_path):
    def sample(n):
        image = Image.open(io.BytesIO(picture(n)))
        encoded = {"json": json.dumps({"n": n}), "txt": b"abc", "index": str(n), "caption": "café", "z.txt.gz": "long"}
        return {"__key__": f"{n}", "png": image, "mask.png": np.asarray(image), "cls": np.int64(n), **encoded}

    samples = [sample(n) for n in range(4)]
    folder = write_tars(samples, tmp_path / "tars")
    assert_intact(folder, samples)
    other = sample(9) | {"__key__": "2", "txt": b"abd", "caption": "cafe", "z.txt.gz": "short"}
    run = dsroundtrip.verify(folder, edited(samples, 2, **other))
    assert len({one.field for one in run.findings if one.severity == "corrupts"}) == len(other) - 1


def test_members_meet_the_columns_that_they_were_made_of(tmp_path):
    write_files(tmp_path, {f"{n}.png": picture(n) for n in range(4)})
    rows = [{"id": n, "image": f"{n}.png", "text": f"n{n}", "label": n, "meta": {"n": n}} for n in range(4)]
    samples = [
        {"__key__": f"{n:04}", "png": picture(n), "txt": f"n{n}", "cls": n, "meta.json": {"n": n}} for n in range(4)
    ]
    source = write_lines(rows, tmp_path / "rows.jsonl")
    assert "png with image" in said(assert_intact(write_tars(samples, tmp_path / "tars"), source))
    assert_damaged("id", write_tars(edited(samples, 1, __key__="0009"), tmp_path / "tars"), source)
    assert_damaged("image", write_tars(edited(samples, 1, png=picture(7)), tmp_path / "tars"), source)


class _Touches:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


@pytest.mark.parametrize("extension", ["pickle.gz", "pth"])
def test_a_pickle_is_never_loaded_and_so_not_checked(tmp_path, extension):
    samples = [{"__key__": "a", "txt": "a", extension: pickle.dumps(_Touches(tmp_path / "touched"))}]
    folder = write_tars(samples, tmp_path / "tars")
    assert "not loaded" in said(assert_intact(folder))
    assert_intact(folder, samples)
    run = dsroundtrip.verify(folder, edited(samples, 0, **{extension: {"n": 1}}))
    assert run.exit_status == 2 and "pickle" in run.unchecked[0]
    assert_intact(folder, edited(samples, 0, **{extension: {"n": 1}}), ignore=[field_name((0, extension))])
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["a.txt", "b.txt", "a.cls", "b.cls"], "half samples: a.txt and a.cls"),
        (["a.txt", "b.txt", "a.txt"], "repeated keys"),
        (["a.txt", "a.txt"], "a.txt twice"),
    ],
)
def test_members_that_webdataset_groups_wrongly_are_named(tmp_path, names, words):
    run = assert_damaged(words, pack(tmp_path / "one.tar", names))
    assert run.verification.dataset.rows == len(names)


def test_what_shows_without_a_source(tmp_path):
    assert_intact(pack(tmp_path / "optional.tar", ["a.txt", "a.cls", "b.txt", "c.cls", "README", "__meta__/x.txt"]))
    assert_damaged("b.txt as a link", pack(tmp_path / "linked.tar", ["a.txt"], b="a.txt"))
    assert_damaged("a.json cannot be decoded", write_tars([{"__key__": "a", "json": b"{"}], tmp_path / "json"))
    pack(tmp_path / "part-0.tar", ["a.cls", "a.txt", "b.cls"])
    pack(tmp_path / "part-1.tar", ["b.txt", "c.cls", "c.txt"])
    assert_damaged("half samples: b.cls ends", f"{tmp_path}/part-*")
    joined = tmp_path / "joined.tar"
    joined.write_bytes(2 * (tmp_path / "part-0.tar").read_bytes())
    assert_damaged("a second archive", joined)


def test_a_tar_is_seen_to_be_cut_wherever_that_is(tmp_path):
    file = write_tars(TEXTS[:3], tmp_path / "tars") / "shard-000000.tar"
    whole = file.read_bytes()
    with tarfile.open(file) as tar:
        tar.getmembers()
        end = tar.offset
    for size in [*range(0, end + 1024, 512), *range(3, end, 700)]:
        file.write_bytes(whole[:size])
        shards = list(tars.shards(str(file), {}))
        assert "cut off" in shards[-1].broken.message, size
        *others, _ = [row for _, row in Cursor(shards).numbered()] or [None]
        assert others == TEXTS[: len(others)], size
    file.write_bytes(whole[:end])
    assert_damaged("lacks the blocks that end a tar", file, TEXTS[:3])
    file.write_bytes(whole[:end] + bytes(5 << 20))
    assert "bytes of zeros" in list(tars.shards(str(file), {}))[-1].broken.message
    file.write_bytes(whole[:end].ljust(1 << 20, b"\0"))  # As from tar --blocking-factor=2048.
    assert not list(tars.shards(str(file), {}))[-1].broken
    file.write_bytes(whole[: end // 3] + b"x" + whole[end // 3 + 1 :])
    assert_damaged("damaged header", file)
    packed = write_tars(TEXTS, tmp_path / "packed", ".tar.gz") / "shard-000001.tar.gz"
    cut(packed, -4)
    assert_damaged("shard-000001.tar.gz", packed.parent)


def test_a_missing_shard_is_named(tmp_path):
    folder = write_tars(TEXTS, tmp_path / "tars")
    assert_intact(f"{folder}/shard-{{000000..000002}}.tar", TEXTS)
    assert_damaged("shard-000003.tar", f"{folder}/shard-{{000000..000003}}.tar")
    (folder / "shard-000001.tar").unlink()
    assert_damaged("shard-000001.tar", folder)
    assert assert_damaged("shard-000001.tar", folder, TEXTS).verification.missing == 10


def wids_index(files):
    shards = [
        {
            "url": it.name,
            "nsamples": 10,
            "filesize": it.stat().st_size,
            "md5sum": hashlib.md5(it.read_bytes()).hexdigest(),
        }
        for it in files
    ]
    return {"__kind__": "wids-shard-index-v1", "wids_version": 1, "shardlist": shards}


INDEXES = {
    "index.json": wids_index,
    "sizes.json": lambda files: {file.name: 10 for file in files},
    "_info.json": lambda files: {"splits": {"a": {"filenames": [it.name for it in files], "shard_lengths": [10] * 3}}},
}


@pytest.mark.parametrize("name", INDEXES)
def test_tars_are_held_against_an_index_beside_them(tmp_path, name):
    folder = write_tars(TEXTS, tmp_path / "tars")
    (folder / name).write_text(json.dumps(INDEXES[name](sorted(folder.iterdir()))))
    assert_intact(folder)
    assert_intact(write_lines(TEXTS, tmp_path / "rows.jsonl"), folder)
    last = folder / "shard-000002.tar"
    if name == "index.json":
        last.write_bytes(last.read_bytes().replace(b"rich 25", b"rich 26"))
        assert_damaged("MD5", folder)
    shutil.copy(write_tars(TEXTS[20:29], tmp_path / "short") / "shard-000000.tar", last)
    assert_damaged("counts 10 samples", folder)
    last.unlink()
    assert_damaged("lists shard-000002.tar", folder)
    assert_intact(f"{folder}/shard-00000[01].tar")


@pytest.mark.parametrize("seed", range(8))
def test_our_rows_are_those_of_webdataset(tmp_path, monkeypatch, seed):
    """On tars of GNU tar, with members in any order, and long, dotted and nested names."""
    pick = random.Random(seed)
    monkeypatch.setattr(tars, "_SHARD_ROWS", pick.choice([1, 3, 100]))
    values = {"txt": b"text", "CLS": b"7", "x.json": b"[1]", "json": b"null", "jpg": b"\xff" * 700, "bin": b""}
    keys = ["a", "b.c", "d/e", "d.f/g", "ü" * 90, "__h__/i", "j", ".k"]
    contents = {f"{key}.{name}": values[name] for key in keys for name in pick.sample(list(values), pick.randint(1, 3))}
    write_files(tmp_path / "files", contents)
    names = pick.choice([["--sort=name", "."], list(contents), pick.sample(list(contents), len(contents))])
    file = tmp_path / pick.choice(["one.tar", "one.tar", "one.tgz"])
    form = pick.choice(["gnu", "pax"])
    subprocess.run(["tar", "-caf", file, f"--format={form}", "-C", tmp_path / "files", *names], check=True)
    served = without("__local_path__", without("__url__", wds.WebDataset([str(file)], shardshuffle=False).decode()))
    shards = list(tars.shards(str(file), {}))
    assert [row for _, row in Cursor(shards).numbered()] == served and not shards[-1].broken
    assert bool(shards[-1].misgrouped) == (len({row["__key__"] for row in served}) < len(served))


def test_a_tars_members_are_not_kept(tmp_path):
    file = pack(tmp_path / "many.tar", (f"{number}.txt" for number in range(3000)))
    tracemalloc.start()
    (shard,) = tars.shards(str(file), {})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert shard.rows == 3000 and peak < 1_400_000


def test_tars_serve_as_samples(project):
    write_tars(TEXTS, project.folder / "tars")
    project.run("check", "--adapter", "parquet", "--route", "default", "--samples", "tars", status=0)
    assert project.record["sources"] == {"tars": 30}


def test_tars_are_read_from_s3(tmp_path, s3):
    folder = write_tars(SAMPLES, tmp_path / "tars")
    (folder / "set.json").write_text(json.dumps(wids_index(sorted(folder.iterdir()))))
    url = s3.upload(folder)
    assert_intact(f"{url}/shard-{{000000..000002}}.tar", SAMPLES)
    s3.put("tars/shard-000001.tar", (folder / "shard-000001.tar").read_bytes()[:20_480])
    s3.delete("tars/shard-000002.tar")
    assert "lists shard-000002.tar" in said(assert_damaged("shard-000001.tar, after", url))


def test_a_broken_image_or_sound_shows_without_a_source(tmp_path):
    samples = [{"__key__": f"{n}", "jpg": picture(n), "wav": sound(n), "depth.raw": b""} for n in range(3)]
    folder = write_tars(samples, tmp_path / "tars")
    assert_intact(folder)
    dsroundtrip.seal(folder, tmp_path / "tars.seal")
    assert_intact(folder, tmp_path / "tars.seal")
    write_tars(edited(edited(samples, 1, jpg=picture(1)[:100]), 2, wav=sound(2)[:99]), folder)
    assert assert_damaged("cannot be decoded", folder).verification.unreadable == 2


def test_the_folder_of_img2dataset_is_read_as_its_tars(tmp_path):
    folder = write_tars(TEXTS, tmp_path / "tars")
    for file in list(folder.iterdir()):
        pq.write_table(pa.table({"status": ["success"] * 10 + ["failed_to_download"]}), file.with_suffix(".parquet"))
        (folder / f"{file.stem}_stats.json").write_text(json.dumps({"count": 11, "successes": 10}))
    assert_intact(write_lines(TEXTS, tmp_path / "rows.jsonl"), folder)
    last = folder / "shard-000002.tar"
    shutil.copy(write_tars(TEXTS[20:29], tmp_path / "short") / "shard-000000.tar", last)
    assert_damaged("counts 10 samples", folder)
    last.unlink()
    assert_damaged("shard-000002.tar", folder)


def test_a_table_beside_more_tars_does_not_hide_them(tmp_path):
    folder = write_tars(TEXTS, tmp_path / "tars")
    rows = write_lines(TEXTS, folder / "rows.jsonl")
    assert "rows.jsonl may hold rows" in said(dsroundtrip.verify(rows, folder))
    cut(folder / "shard-000001.tar", 3000)
    assert_damaged("shard-000001.tar", folder)
    for number in (1, 2):
        (folder / f"shard-00000{number}.tar").unlink()
    assert_intact(folder, TEXTS)


def test_what_tar_and_loaders_add_to_a_sample_is_no_difference(tmp_path):
    file = pack(tmp_path / "one.tar", ["./data/7.txt", "./data/8.txt"])
    assert_intact(file, [{"id": 8, "txt": "1"}, {"id": 7, "txt": "1"}], key="id")
    assert_intact(file, [{"id": f"./data/{n}", "txt": "1"} for n in (7, 8)])
    assert_damaged("id", file, [{"id": n, "txt": "1"} for n in "79"])
    assert_intact(file, list(wds.WebDataset([str(file)], shardshuffle=False).decode()))


def test_a_column_of_file_names_is_not_taken_for_the_files(tmp_path):
    folder = write_tars([{"__key__": "a", "wav": sound(1), "txt": "a.wav"}], tmp_path / "tars")
    assert_intact(folder, [{"clip": sound(1), "text": "a.wav"}])
    assert_intact(folder, [{"audio": sound(1), "md5": b"1", "text": "a.wav"}], ignore=["md5"])
