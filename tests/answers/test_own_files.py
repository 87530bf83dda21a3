"""A user's own file is loaded as it is, and a format is not blamed for what it cannot hold."""

import gzip
import json
from dataclasses import replace

import pytest

from dsroundtrip.commands.planning import RunOptions
from dsroundtrip.core.capabilities import Capabilities, RouteCapabilities
from dsroundtrip.core.model import OwnFiles, SamplesCase
from dsroundtrip.core.values.tagged import encode
from dsroundtrip.corpus.file_routes import can_hold
from dsroundtrip.corpus.user_data import examples_of
from dsroundtrip.engine.checking.selection import cases_of
from dsroundtrip.runtime.sources.locating import locate
from dsroundtrip.runtime.sources.samples import own_files
from dsroundtrip.worker.reading.picking import Picked

# Its loader stops at an empty line, which a file that is written afresh never has.
STOPS_AT_A_GAP = """
import json, shutil

def copy(samples, path, source_files=None):
    (path / "data").write_text("".join(json.dumps(row) + "\\n" for row in samples))
    if source_files:
        shutil.copy(*source_files, path / "data")

def load(path):
    return [json.loads(line) for line in (path / "data").read_text().split("\\n\\n")[0].splitlines()]

routes = {"load": {"write": copy, "read": load, "file_format": "JSON Lines", "when": "load the file"}}
"""
PLAIN = RouteCapabilities("ordered", "all", ["*"], False, None, "", [], 0, (), (), False, ())
LOADING = replace(PLAIN, settings=["source_files"], file_format="JSON Lines", cases="few", families=["chat-records"])
OFFER = Capabilities({"default": PLAIN, "load": LOADING}, {}, "few", False, False, None, (), None, False, (), (), ())


def loading_cases(rows, file_format="JSON Lines", chosen=()):
    files = OwnFiles(file_format, ["rows"], rows) if file_format else None
    examples, _ = examples_of(rows, "rows", files=files)
    return [case for example in examples for case in cases_of(OFFER, example, chosen) if "load" in case.routes]


def test_a_fault_that_only_the_very_file_shows_fails_the_run_and_its_script(project):
    project.store(STOPS_AT_A_GAP)
    project.file("rows.jsonl", b'{"x": 1}\n\n{"x": 2}\n')
    output = project.run("check", "--adapter", "store.py", "--samples", "rows.jsonl", status=1)
    assert "load the file: Rows are lost" in output
    project.run_script(found := project.finding("lost"), status=1)
    project.file("rows.jsonl", b'{"x": 1}\n{"x": 2}\n')
    project.run_script(found, status=0)


@pytest.mark.parametrize("count", [3, 2001])
def test_only_the_rows_as_given_are_loaded_however_many(count):
    rows = [{"x": 1}] * (count - 1) + [{"y": 2}]
    (case,) = loading_cases(rows)
    assert (len(case.samples), case.write_settings) == (count, {"source_files": ["rows"]})
    assert case.rows([1, 0]).write_settings == replace(case, samples=[{"x": 2}]).write_settings == {}


@pytest.mark.parametrize("file_format", ["CSV", None])
def test_other_samples_are_loaded_only_if_asked_and_from_a_new_file(file_format):
    assert loading_cases([{"x": 1}], file_format) == []
    assert [case.write_settings for case in loading_cases([{"x": 1}], file_format, ["load"])] == [{}]
    assert loading_cases([{"x": encode(b"a")}], file_format, ["load"]) == []


def test_a_file_does_not_stand_for_rows_that_were_picked_from_it(project):
    source = locate(project.rows([{"x": 1}, {"x": 2}]).name, project.folder)
    assert own_files(source, Picked([{"x": 1}, {"x": 2}], None, 2)).paths == source.paths
    assert not own_files(source, Picked([{"x": 1}], [0], 2)).paths


def test_the_csv_adapter_is_for_those_who_have_a_csv_file_or_name_it(project):
    def runs(file, adapters=()):
        plan = RunOptions("check", samples=[str(project.file(file, ""))], adapters=adapters).plan()
        return "datasets-csv" in [adapter.name for adapter in plan.adapters]

    assert (runs("a.csv"), runs("a.jsonl"), runs("a.jsonl", ["datasets-csv"])) == (True, False, True)


@pytest.mark.parametrize(
    ("rows", "formats"),
    [
        ([{"x": 1}, {"x": None}], {"JSON Lines", "CSV", "Parquet"}),
        ([{"x": 1}, {"x": "a"}], {"JSON Lines", "CSV"}),
        ([{"x": 1}, {"y": 1}], {"JSON Lines"}),
        ([{"x": ["a"]}], {"JSON Lines", "Parquet"}),
        ([{"x": float("nan")}], {"Parquet"}),
        ([{"x": b"a"}], {"Parquet"}),
        ([{"x": {1: 2}}], set()),
        ([[1]], set()),
    ],
)
def test_what_each_format_can_hold(rows, formats):
    case = SamplesCase("any", [encode(row) for row in rows])
    routes = {name: replace(LOADING, file_format=name) for name in ("JSON Lines", "CSV", "Parquet")}
    assert {name for name, route in routes.items() if can_hold(route, case)} == formats


def test_load_dataset_is_blamed_for_its_own_rounding_and_to_json_for_its(project):
    pytest.importorskip("datasets")
    rows = [{"meta": {"score": 1 / 7}}, {"meta": {"score": 0.5, "judge": "a"}}]
    project.file("chat[1].jsonl.gz", gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    routes = ("--route", "default", "--route", "load-json", "--allow", "converts")
    output = project.run("check", "--adapter", "datasets-json", "--samples", "chat[1].jsonl.gz", *routes, status=1)
    rounded = {it["regression"]: it for it in project.record["findings"] if it["severity"] == "rounds"}
    assert {name: it["ordinary"] for name, it in rounded.items()} == {
        "datasets-json-floats": True,
        "datasets-load-json-floats": False,
    }
    assert "load the JSON file with load_dataset" in output
    assert rounded["datasets-load-json-floats"]["remedy"].startswith("Pass on_mixed_types=None")


def test_of_a_csv_file_only_the_cells_that_lose_something_are_reported(project):
    pytest.importorskip("datasets")
    project.file(
        "places.csv",
        "\ufeffid;zip;country;price;size;ok;note\r\n"
        '1;10001;US;1.10;NA;true;"a;\nb"\r\n'
        "2;02116;NA;2;1e3;FALSE;\r\n".encode(),
    )
    project.run("check", "--adapter", "datasets-csv", "--samples", "places.csv", status=1)
    found = {(it["field"], *it["user_rows"], it["regression"], it["ordinary"]) for it in project.record["findings"]}
    assert found == {
        ("zip", 1, "datasets-load-csv-leading-zeros", False),
        ("country", 1, "datasets-load-csv-missing-words", False),
    }
    project.run_script(project.finding("value"), status=1)


def test_samples_that_csv_cannot_hold_are_no_pass(project):
    pytest.importorskip("datasets")
    project.rows([{"x": {"a": 1}}])
    output = project.run("check", "--adapter", "datasets-csv", "--samples", "rows.jsonl", status=2)
    assert "CSV, which cannot hold these samples" in output
