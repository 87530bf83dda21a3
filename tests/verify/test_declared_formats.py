"""How the keys of a `Format` decide what a file or folder is. The formats here are made up."""

from pathlib import Path

import pytest

from dsroundtrip import DsroundtripError
from dsroundtrip.adapters.libraries import Format
from dsroundtrip.runtime.sources.formats import FORMATS
from dsroundtrip.runtime.sources.locating import locate, locate_split
from verify.hub_folders import touch

MADE_UP = [
    Format("logged", "", markers=["_log/"]),
    Format("special", "", markers=["index.json", "*.index.json"], marker_text='"kind": "special"', pieces="*.piece"),
    Format("pair", "", suffixes=[".one"], paired_with=".two", gives_way=True),
    Format("archive", "", suffixes=[".box"], numbered=True, gives_way=True),
]


@pytest.fixture(autouse=True)
def made_up_formats():
    FORMATS.extend(MADE_UP)
    yield
    del FORMATS[-len(MADE_UP) :]


def found(text, folder, split=None):
    source = locate_split(text, folder, split)
    return source.format.name, [Path(path).relative_to(folder).as_posix() for path in source.paths]


def test_a_marker_may_be_a_folder(tmp_path):
    touch(tmp_path, "t/_log/0.json", "t/a.csv", "u/_log", "u/a.csv")
    assert found("t", tmp_path) == found("t/_log", tmp_path) == ("logged", ["t"])
    assert found("u", tmp_path) == ("CSV", ["u/a.csv"])


@pytest.mark.parametrize(
    ("marker", "text", "piece", "name"),
    [
        ("index.json", '{"kind": "special"}', "chunk-0-0.bin", "special"),
        ("0.index.json", '{"kind": "special"}', "chunk-0-0.bin", "special"),
        ("index.json", "{}", "chunk-0-0.bin", "litdata"),
        ("index.json", "", "0.piece", "special"),
    ],
)
def test_formats_that_share_a_marker_are_told_apart(tmp_path, marker, text, piece, name):
    (touch(tmp_path, piece) / marker).write_text(text)
    assert found(".", tmp_path) == (name, ["."])


@pytest.mark.parametrize("text", [".", "a.b", "a.b.one", "a.b.two", "*", "*.two"])
def test_a_pair_is_named_by_either_file_or_its_stem(tmp_path, text):
    assert found(text, touch(tmp_path, "a.b.one", "a.b.two")) == ("pair", ["a.b.one"])
    assert not locate(text, tmp_path).gaps and not locate(text, tmp_path).notes


def test_a_second_file_without_its_first_is_a_gap(tmp_path):
    (gap,) = locate(".", touch(tmp_path, "a.one", "a.two", "b.two")).gaps
    assert "b.one is not there" in gap


@pytest.mark.parametrize("stray", ["test.box", "test.one", "test.npy", "test.tar", "test.bin", "test.idx", "test.txt"])
@pytest.mark.parametrize("data", ["a.jsonl", "a.parquet", "train.jsonl"])
def test_a_stray_file_changes_neither_the_format_nor_the_splits(tmp_path, data, stray):
    assert found(".", touch(tmp_path, data, stray))[1] == [data]


def test_a_format_that_gives_way_counts_where_no_other_is(tmp_path):
    touch(tmp_path, "train-0.box", "train-0.one", "test-0.box")
    (tmp_path / "train-sizes.json").write_text('{"train-0.box": 5}')
    assert found(".", tmp_path, "train") == ("archive", ["train-0.box"])
    with pytest.raises(DsroundtripError, match="Name the files of one format"):
        found(".", touch(tmp_path, "train-0.two"), "train")


@pytest.mark.parametrize(
    ("numbers", "pattern", "gone"),
    [
        ("000 001 003", ".", "s-002.box"),
        ("001 003", "*.box", "s-002.box"),
        ("000 001 003", "s-00[03].box", None),
        ("000 001 002", "s-00[02].box", None),
        ("000 100 200", ".", None),
        ("000 002 004 006", ".", None),
        ("2019 2020 2022", ".", None),
        ("1 2 4", ".", None),
    ],
)
def test_a_hole_in_plain_numbers_is_named_only_where_they_count_files(tmp_path, numbers, pattern, gone):
    holes = locate(pattern, touch(tmp_path, *(f"s-{number}.box" for number in numbers.split()))).holes
    assert [gone in hole for hole in holes] == [True] if gone else not holes


@pytest.mark.parametrize(
    ("pattern", "names", "gone"),
    [
        ("s-{08..10}.box", "s-08 s-09 s-10", None),
        ("s-{10,08}.box", "s-10 s-08", None),
        ("s-{0*,{09..10}}.box", "s-08 s-09 s-10", None),
        ("s-{09..11}.box", "s-09 s-10", "s-11.box"),
        ("{a,b}.box", "{a,b}", None),
    ],
)
def test_braces_name_files_in_their_order(tmp_path, pattern, names, gone):
    source = locate(pattern, touch(tmp_path, "s-08.box", "s-09.box", "s-10.box", "{a,b}.box"))
    assert [Path(path).stem for path in source.paths] == names.split()
    assert [gone in gap for gap in source.gaps] == [True] if gone else not source.gaps
