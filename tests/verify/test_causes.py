"""A cache that litdata 0.2.67 has really damaged."""

import json
import random
import subprocess

import pytest

import dsroundtrip
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from verify.datasets_on_disk import MODES, differences, edited, stored

PINS = ("litdata==0.2.67", "pyarrow==27.0.0", "zstd", "torch==2.13.0")
WRITE_AND_LOOP = """
import json, os, sys
from litdata import StreamingDataset
from litdata.streaming.writer import BinaryWriter

rows = [json.loads(line) for line in open(sys.argv[1])]
os.mkdir(sys.argv[2])
writer = BinaryWriter(sys.argv[2], chunk_size=300)
for number, row in enumerate(rows):
    writer.add_item(number, row)
writer.done()
writer.merge()
if not sys.argv[3:]:
    print(json.dumps([n for n, (one, other) in enumerate(zip(rows, StreamingDataset(sys.argv[2]))) if one != other]))
"""
_RNG = random.Random(0)
ROWS = [{"id": row, "codes": [row] * (3 if row < 50 or _RNG.random() < 0.9 else 7)} for row in range(1000)]


@pytest.fixture(scope="module")
def python():
    return prepare(CellSpec("old", PINS, as_of="2026-12-24"), print).interpreter


def written(python, rows, folder, *more):
    source = stored(rows, folder)
    done = subprocess.run(
        [python, "-c", WRITE_AND_LOOP, source, folder / "cache", *more], capture_output=True, check=True
    )
    return folder / "cache", source, done.stdout


@pytest.fixture(scope="module")
def cut(python, tmp_path_factory):
    cache, source, output = written(python, ROWS, tmp_path_factory.mktemp("cut"))
    return cache, source, json.loads(output.splitlines()[-1])


@pytest.mark.parametrize("mode", MODES)
def test_it_lists_the_rows_that_a_plain_loop_finds(tmp_path, python, cut, mode):
    cache, source, wrong = cut
    run = dsroundtrip.verify(cache, source, python=python, out=tmp_path, **MODES[mode])
    assert wrong and differences(tmp_path) == [(row, "codes", "lost") for row in wrong]
    (finding,) = run.findings
    assert (finding.regression, finding.rows_affected) == ("litdata-ragged-truncation", len(wrong))
    assert "0.2.74" in finding.remedy
    if mode == "position":
        script = subprocess.run([python, tmp_path / "repro" / f"{finding.id}.py"], capture_output=True, text=True)
        assert "The fault is there." in script.stdout


def test_a_newer_reader_names_the_older_writers_fault_by_its_layout(cut):
    pytest.importorskip("litdata")
    (finding,) = dsroundtrip.verify(*cut[:2]).findings
    assert (finding.regression, finding.remedy) == ("litdata-ragged-truncation", None)


def test_a_list_that_something_else_cut_is_not_blamed_on_the_library(tmp_path):
    dataset = stored(edited(ROWS, 0, codes=[0]), tmp_path, "litdata")
    run = dsroundtrip.verify(dataset, stored(ROWS, tmp_path))
    assert ([one.regression for one in run.findings], run.scripts) == ([None], {})


def test_alone_it_names_the_risk_and_what_it_cannot_see(project, python, cut):
    output = project.run("verify", cut[0], "--python", python, status=0)
    assert "codes; litdata-ragged-truncation" in output and "cannot be seen without the source" in output


def test_alone_it_sees_a_row_that_is_shorter_than_the_first(tmp_path, python):
    cache, _, _ = written(python, edited(ROWS, 400, codes=[1]), tmp_path, "write only")
    assert dsroundtrip.verify(cache, python=python, out=tmp_path / "out").exit_status == 1
    assert [row for row, _, _ in differences(tmp_path / "out")] == [400]
