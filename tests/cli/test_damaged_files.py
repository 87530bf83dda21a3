"""Whatever happens to a file, its reader returns or raises our own error."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsroundtrip.commands.settings import load_matrix
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.core.model import Signature
from dsroundtrip.corpus import saved
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.expectations import baseline
from dsroundtrip.expectations.compare import Place
from dsroundtrip.expectations.marks import BaselineEntry

BASELINE = """format = 1
[[known]]
adapter = "parquet"
cells = ["a", "b"]
ways.lost = ["key"]
[known.cases]
keys-missing.lost = "0a1b2:2:abcde 0a1b3:1:12345"
"""
FORMAT_2 = """format = 2
edition = 1
[[known]]
cell = "a"
adapter = "parquet"
[known.cases]
keys-missing.lost.key = "0a1b2:2:abcde:12ab 0a1b3:*:*:12ab:*"
[[known]]
cell = "b"
adapter = "parquet"
like = "a"
[known.cases]
none-fields.value."None -> int" = "0a1b4:1:abcde:12ab:54321"
"""
MATRIX = """format = 1
adapters = ["parquet"]
allow = "type"
deadline = 2.5
as_of = 2026-01-01
[[cells]]
name = "one"
python = "3.11"
with = ["pyarrow==27.0.0"]
"""
CASE = saved.dumps(next(example for example in frozen_corpus() if example.family == "typed-nested").cases[0])
READERS = {
    "baseline": (baseline.load, BASELINE),
    "baseline of format 2": (baseline.load, FORMAT_2),
    "matrix": (load_matrix, MATRIX),
    "saved case": (saved.load, CASE),
}
PIECES = st.sampled_from(
    [b"[]", b"{}", b"1", b"-1", b'""', b"true", b"null", b"nan", b"[[1]]", b"\n", b'"', b"#", b"\xff"]
)


@st.composite
def damaged(draw, text):
    data = text.encode()
    for _ in range(draw(st.integers(1, 2))):
        # Cuts at the edges of values leave more files that still parse.
        edges = [index + step for index, byte in enumerate(data) if byte in b'"[]{}\n ,' for step in (0, 1)] or [0]
        first = draw(st.integers(0, len(edges) - 1))
        last = min(first + draw(st.integers(0, 6)), len(edges) - 1)
        data = data[: edges[first]] + draw(PIECES | st.binary(max_size=2)) + data[edges[last] :]
    return data


@pytest.mark.parametrize("name", READERS)
def test_damage_gives_a_clear_error(name, tmp_path):
    read, text = READERS[name]
    path = tmp_path / "file"

    @settings(max_examples=400, derandomize=True, database=None, deadline=None)
    @given(damaged(text))
    def reads_or_explains(data):
        path.write_bytes(data)
        with contextlib.suppress(DsroundtripError):
            read(path)

    reads_or_explains()


@pytest.mark.parametrize("name", ["baseline", "baseline of format 2", "matrix"])
def test_a_file_saved_on_windows_reads_the_same(name, tmp_path):
    read, text = READERS[name]
    path = tmp_path / "file"
    path.write_text(text)
    clean = read(path)
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read(path) == clean
    path.write_bytes(text.encode("utf-16"))
    with pytest.raises(DsroundtripError, match="Save the file as UTF-8"):
        read(path)


@pytest.mark.parametrize("text", [BASELINE, FORMAT_2])
def test_a_baseline_is_written_as_it_is_read(text, tmp_path):
    path = tmp_path / "file"
    path.write_text(text)
    known = baseline.load(path)
    odd = {Signature("type", "", "\x7f -> \U0001f600"): BaselineEntry(1, "abcde")}
    known.marks[Place("a", 'odd "name"\n', "samples", "0a1b2")] = odd
    path.write_text(baseline.dumps(known), encoding="utf-8")
    assert baseline.load(path) == known
