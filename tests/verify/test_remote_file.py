"""Ranged reads, and what is made of a client's errors, without any store."""

import io
import random

import pytest

from dsroundtrip.worker.importing import SetupError
from dsroundtrip.worker.reading import files, remote_file, store_errors, stores
from dsroundtrip.worker.reading.remote_file import Blocks, RemoteFile

MB = 1 << 20


def opened(size, content=None, blocks=None, until=None):
    """A file, and the length of each range that it fetches."""
    fetched = []

    def fetch(start, stop):
        assert 0 <= start < stop <= size
        fetched.append(stop - start)
        return content[start:stop] if content else bytes(stop - start)

    return RemoteFile("s3://bucket/file", size, fetch, blocks or Blocks(), until or size), fetched


@pytest.mark.parametrize("seed", range(20))
def test_it_reads_as_a_local_file_does(seed, monkeypatch):
    for name, value in {"_WHOLE_FILE": 100, "_SMALLEST": 16, "_LARGEST": 200, "_KEPT_BYTES": 700}.items():
        monkeypatch.setattr(remote_file, name, value)
    chance = random.Random(seed)
    content = bytes(chance.choices(b"abcdefgh\n", k=chance.choice([1, 90, 3000])))
    ours, theirs = opened(len(content), content, until=chance.randrange(3000))[0], io.BytesIO(content)
    for _ in range(200):
        size = chance.choice([0, 1, 7, 50, 500, -1, 1 << 40])
        name, *arguments = chance.choice([("read", size), ("readline",), ("seek", chance.randrange(3100)), ("tell",)])
        assert getattr(ours, name)(*arguments) == getattr(theirs, name)(*arguments)


def test_ranges_grow_while_a_file_is_read_in_order():
    file, fetched = opened(100 * MB, until=60 * MB)
    for _ in range(60 * 16):
        file.read(MB // 16)
    assert sum(fetched) == 60 * MB and len(fetched) == 10


@pytest.mark.parametrize("columns", [3, 40, 150])
def test_reading_many_columns_in_turn_fetches_little_twice(columns):
    length = 300 // columns * MB
    file, fetched = opened(columns * length)
    for offset in range(0, length, MB // 4):
        for column in range(columns):
            file.seek(column * length + offset)
            file.read(MB // 4)
    assert sum(fetched) < 1.2 * columns * length


@pytest.mark.parametrize(
    "text",
    [
        "GET https://user:S3CRET@host/x failed",
        "GET https://cdn/x?X-Amz-Signature=S3CRET&Expires=1 failed",
        "GET http://account/container/x?sv=2024&sig=S3CRET%3D failed",
        "Invalid header value b'Bearer S3CRET\\n'",
        "400: <?xml version='1.0'?>\n<Error><Code>ExpiredToken</Code><Token-0>S3CRET</Token-0></Error>",
        "the key AKIAS3CRET0000000000 does not exist",
        "the value from-S3CRET-variable was refused",
    ],
)
def test_an_errors_words_hold_no_credential(text, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT_KEY", "from-S3CRET-variable")
    words = store_errors.words_of(OSError(text))
    assert "S3CRET" not in words and text[:4] in words


@pytest.mark.parametrize(
    ("text", "is_outage"),
    [
        ("Kernel error -> Generic S3 error\n -> Error performing PUT /latest/api/token: 404", True),
        ("Generic S3 error: Received redirect without LOCATION", True),
        ("Generic S3 error: Server returned non-2xx status code: 416 Range Not Satisfiable", False),
        ("Object at location data/0.lance not found: 404 Not Found", False),
        ("Json error: EOF while parsing an object", False),
    ],
)
def test_a_rust_clients_outage_is_told_from_damage(text, is_outage):
    assert store_errors.is_from_the_network(OSError(text)) == is_outage


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("S3A://bucket/a@b/part-?.jsonl", "s3://bucket/a@b/part-?.jsonl"),
        ("gcs://bucket/day=1/12:00@x", "gs://bucket/day=1/12:00@x"),
        ("abfss://data@team.dfs.core.windows.net/x", "az://data@team.dfs.core.windows.net/x"),
        ("hf://datasets/team/notes@v1/data", "hf://datasets/team/notes@v1/data"),
    ],
)
def test_these_urls_hold_no_credential(typed, url):
    assert stores.checked_url(typed) == url


@pytest.mark.parametrize(
    "url",
    ["s3://id:S3CRET@bucket/x", "s3://id:S3/CRET@bucket/x", "az://data/x?sv=1&sig=S3CRET", "https://S3CRET@host/x"],
)
def test_these_urls_are_refused_and_not_repeated(url):
    with pytest.raises(SetupError) as refusal:
        stores.checked_url(url)
    assert "CRET" not in str(refusal.value)


def test_a_row_cannot_send_a_reader_to_a_web_server():
    with pytest.raises(files.Unreachable, match="and local files are read") as refusal:
        files.open_binary("http://user:S3CRET@127.0.0.1:9/cat.png?sig=S3CRET")
    assert "S3CRET" not in str(refusal.value)
