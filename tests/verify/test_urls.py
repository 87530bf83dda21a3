"""A URL is located as a local path is. The store is moto's S3."""

import dataclasses
import glob
import importlib.util
import json
import random
from pathlib import Path

import pytest

import dsroundtrip
from dsroundtrip import DsroundtripError
from dsroundtrip.commands import needs
from dsroundtrip.runtime.sources.locating import globs, locate, locate_split
from dsroundtrip.runtime.sources.locating.listing import fresh_listing
from dsroundtrip.worker.reading import stores
from object_store import KEY_ID, SECRET
from verify.datasets_on_disk import edited, stored, table
from verify.hub_folders import touch

pytest.importorskip("s3fs")

ROWS = table(30)
CARD = "---\nconfigs:\n- config_name: a\n  data_files: ['./x/**', gone.csv]\n- config_name: b\n  data_dir: y\n---\n"
INDEX = {"chunks": [{"filename": name, "chunk_bytes": 1} for name in ("b.parquet", "gone.parquet")]}
FILES = {
    "plain": "part-10.csv part-9.csv _SUCCESS .hidden.csv notes.txt deep/er/a.csv",
    "named": "train-00000-of-00003.csv train-00002-of-00003.csv test-00000-of-00001.csv",
    "hub": "x/1.csv x/deep/2.csv x/__skipped/3.csv y/train.csv y/test.csv stray.csv",
    "saved": "train/state.json train/data-00000-of-00001.arrow",
    "chunks": "index.json chunk-0-0.bin",
    "indexed": "a.parquet b.parquet _metadata",
    "iceberg": "data/a.parquet metadata/v1.metadata.json",
    "o[dd]": "a+b.csv c#d.csv e?.csv %41.csv é.csv",
}
TEXTS = {
    "hub/README.md": CARD,
    "saved/dataset_dict.json": '{"splits": ["train", "test"]}',
    "indexed/index.json": json.dumps(INDEX | {"config": {"item_loader": "ParquetLoader"}}),
    "o[dd]/with space.csv": "",
}
ASKED = [
    *((name, None) for name in FILES),
    *((text, None) for text in ("plain/", "plain/part-9.csv", "plain/*.csv", "plain/**/*.csv", "pl*", "plain/*/")),
    *((text, None) for text in ("named/train-*", "named/train-0000{0..2}-of-00003.csv", "chunks/index.json")),
    *((text, None) for text in ("o[dd]/e?.csv", "o[dd]/c#d.csv", "plain/notes.txt", "plain/part-9.csv/*", "none/*")),
    *(("named", "train"), ("hub", "a/train"), ("hub", "b/test"), ("saved", "train"), ("saved", "test")),
]


@pytest.fixture
def layouts(tmp_path):
    top = tmp_path / "top"
    for folder, names in FILES.items():
        touch(top / folder, *names.split())
    for name, text in TEXTS.items():
        (top / name).write_text(text)
    return top


def outcome(top, text, split):
    try:
        found = repr(dataclasses.asdict(locate_split(f"{top}/{text}", Path.cwd(), split)))
    except DsroundtripError as error:
        found = str(error)
    return found.replace(str(top), "TOP")


def test_each_layout_is_found_as_on_a_disk(s3, layouts):
    url = s3.upload(layouts)
    s3.page_listings(7)
    for text, split in ASKED:
        assert outcome(url, text, split) == outcome(layouts, text, split), text


def test_a_glob_matches_what_it_matches_on_a_disk(s3, layouts):
    url, choose = s3.upload(layouts), random.Random(0).choice
    parts = ["*", "*", "**", "plain", "deep", "hub", "x", "*.csv", ".*", "?", "[a-h]*", "part-9.csv"]
    with fresh_listing():
        for _ in range(150):
            pattern = "/".join(choose(parts) for _ in range(choose([1, 2, 3])))
            there = {f"{url}/{name}" for name in glob.glob(pattern, root_dir=layouts, recursive=True)}
            there = {name for name in there if (layouts / name.removeprefix(f"{url}/")).is_file()}
            assert {str(one) for one in globs.matches(f"{url}/{pattern}", layouts) if one.is_file()} == there, pattern


@pytest.mark.parametrize("text", ["data", "data/*/*.csv", "data/**", "data/0/{0..14}.csv"])
def test_requests_do_not_grow_with_the_files(s3, tmp_path, text):
    for number in range(60):
        s3.put(f"data/{number // 15}/{number}.csv", b"id\n")
    s3.served()
    assert len(locate(f"{s3.url}/{text}", tmp_path).paths) == (15 if "{" in text else 60)
    assert len(s3.served()) <= 8


def test_a_file_or_a_flat_glob_does_not_list_the_rest_of_the_bucket(s3, tmp_path):
    for name in ("a.csv", *(f"other/{number}.csv" for number in range(20))):
        s3.put(name, b"id\n")
    s3.page_listings(2)
    for text, most in (("a.csv", 1), ("*.csv", 6)):
        s3.served()
        assert locate(f"{s3.url}/{text}", tmp_path).paths == [f"{s3.url}/a.csv"]
        assert len(s3.served()) <= most


def test_odd_keys_are_read_and_objects_that_stand_for_folders_are_not(s3):
    names = ["/0.jsonl", "1 a.jsonl", "2+b.jsonl", "3#c.jsonl", "4?.jsonl", "sub/5%20.jsonl"]
    for name in ("data", "data/", "data/sub/", "data/sub", "data/empty.jsonl/"):
        s3.put(name, b"")
    for row, name in zip(ROWS, names, strict=False):
        s3.put(f"data/{name}", json.dumps(row).encode())
    assert dsroundtrip.verify(f"s3a://{s3.name}/data/", ROWS[:6], key="id").exit_status == 0
    s3.delete("data/3#c.jsonl")
    assert dsroundtrip.verify(f"{s3.url}/data", ROWS[:6], key="id").verification.missing == 1


def test_a_folder_is_read_where_only_what_lies_below_it_is_granted(s3, tmp_path):
    s3.put("data/a.csv", b"id\n")
    s3.answer(403, "data", times=None, methods=["HEAD"])
    assert locate(f"{s3.url}/data", tmp_path).paths == [f"{s3.url}/data/a.csv"]


def test_a_url_serves_as_a_source_and_as_samples(s3, tmp_path):
    url = s3.upload(stored(ROWS, tmp_path / "source").parent)
    assert dsroundtrip.verify(stored(ROWS, tmp_path), url).exit_status == 0
    assert dsroundtrip.verify(stored(edited(ROWS, 3, id=-1), tmp_path), url).verification.damaged == 1
    assert dsroundtrip.check("arrow-ipc", samples=url, routes=["default"]).sources == {url: 30}


def test_an_adapter_is_not_given_a_url_for_a_path(s3, project):
    project.file("store.py", "def write(samples, path): pass\ndef read(path): return path.iterdir()\n")
    url = s3.put("a.jsonl", b"{}")
    assert "is given a local path" in project.run("verify", url, "--adapter", "store.py", status=2)


def test_a_new_environment_gets_the_store_s_package(s3, tmp_path):
    source = locate(s3.upload(touch(tmp_path / "data", "index.json", "chunk-0-0.bin")), tmp_path)
    assert source.requires == ["litdata", "torch", "s3fs"] and "pyarrow" in needs.for_contents(source)
    s3.put("saved/state.json", b'{"_format_type": "jax"}')
    assert set(needs.for_contents(locate(f"{s3.url}/saved", tmp_path))) == {"pillow", "jax"}


@pytest.mark.parametrize("text", ["data", "data/*.csv"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("no bucket", "there is no bucket s3://absent"),
        ("no prefix", "there is no file or folder|no file matches"),
        ("denied", r"not checked: access to it failed \(HTTP 403"),
        ("unreachable", "not checked: .* tries"),
        ("unreachable on a later page", "not checked: .* tries"),
    ],
)
def test_a_store_that_gives_nothing_says_why(s3, monkeypatch, text, fault, words):
    monkeypatch.setattr(stores, "HOST_PATIENCE", 0.2)
    for name in () if fault == "no prefix" else "abcdefgh":
        s3.put(f"data/{name}.csv", b"id\n1\n")
    s3.page_listings(1)
    if fault == "denied":
        s3.answer(403, times=None)
    elif fault.startswith("unreachable"):
        s3.go_away(after=7 if "later" in fault else 0)
    with pytest.raises(DsroundtripError, match=words) as caught:
        dsroundtrip.verify(f"{'s3://absent' if fault == 'no bucket' else s3.url}/{text}")
    assert KEY_ID not in str(caught.value) and SECRET not in str(caught.value)


@pytest.mark.parametrize(
    "text", ["s3://me:hunter2@bucket/a", "az://box/a?sig=hunter2", "https://me:hunter2@127.0.0.1/a"]
)
def test_a_url_with_a_password_is_refused_and_not_repeated(project, text):
    assert "hunter2" not in project.run("verify", text, status=2)


@pytest.mark.parametrize(("scheme", "package"), [("s3", "s3fs"), ("gcs", "gcsfs"), ("abfs", "adlfs")])
def test_a_client_that_is_not_installed_is_named(tmp_path, monkeypatch, scheme, package):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(DsroundtripError, match=f"needs {package} in the environment that dsroundtrip itself"):
        locate(f"{scheme}://bucket/data", tmp_path)
