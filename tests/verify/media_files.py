"""Small images and sounds, and the real libraries' ways to store them."""

import io
import json
import random
import wave

import pytest

import dsroundtrip

Image = pytest.importorskip("PIL.Image")


def picture(number, kind="PNG", **options):
    file = io.BytesIO()
    Image.frombytes("RGB", (8, 6), random.Random(number).randbytes(144)).save(file, kind, **options)
    return file.getvalue()


def sound(number):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 16_000, 0, "NONE", ""))
        writer.writeframes(random.Random(number).randbytes(400))
    return file.getvalue()


def write_files(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def write_lines(rows, file):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def write_tars(samples, folder, suffix=".tar", maxcount=10):
    folder.mkdir(exist_ok=True)
    pattern = str(folder / f"shard-%06d{suffix}")
    with pytest.importorskip("webdataset").ShardWriter(pattern, maxcount=maxcount, verbose=0) as writer:
        for sample in samples:
            writer.write(sample)
    return folder


def cut(file, size):
    file.write_bytes(file.read_bytes()[:size])


def said(run):
    return " ".join([*(one.message for one in run.findings), *run.unchecked, *run.notes])


def assert_intact(dataset, source=None, **options):
    run = dsroundtrip.verify(dataset, source, **options)
    assert run.exit_status == 0, said(run)
    return run


def assert_damaged(words, dataset, source=None, **options):
    run = dsroundtrip.verify(dataset, source, **options)
    assert run.exit_status == 1 and words in said(run), said(run)
    return run
