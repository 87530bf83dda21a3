"""A user's store is blamed only on a fault whose trigger it calls, on the real libraries."""

import contextlib
import sys
from pathlib import Path

import pytest

import dsroundtrip
from dsroundtrip.engine.called import Called
from dsroundtrip.environments.building import CellSpec, prepare
from dsroundtrip.known.catalogue import entries
from dsroundtrip.pool.lane import Lane, Terms
from dsroundtrip.pool.target import Target
from dsroundtrip.pool.worker import Worker
from dsroundtrip.registry import BUILTIN

pytest.importorskip("datasets")

CHAT = [
    {"messages": [{"role": "user"}], "metadata": {"score": 0.06635913103778524}, "reward": 1.234567e-12},
    {"messages": [{"role": "tool", "id": "a"}], "metadata": {"score": 0.5, "judge": "a"}, "reward": 0.5},
]
# It names to_json and map, and calls neither on a dataset.
STORE = """
import json
from multiprocessing.pool import ThreadPool
import datasets

def export(dataset, path):
    dataset.to_json(path / "export.jsonl")

def loaded(samples, path):
    with ThreadPool(1) as pool:
        (path / "raw.jsonl").write_text("\\n".join(pool.map(json.dumps, samples)))
    return datasets.load_dataset("json", data_files=str(path / "raw.jsonl"), split="train", cache_dir=str(path / "a"))

def mapped(samples):
    numbers = datasets.Dataset.from_dict({"number": range(len(samples))})
    return numbers.map(lambda row: samples[row["number"]], remove_columns=["number"])

def rounded(samples):
    return datasets.Dataset.from_list([{"reward": round(row["reward"], 10)} for row in samples])

def write(samples, path):
    DATASET.to_parquet(path / "data.parquet")

def read(path):
    return datasets.Dataset.from_parquet(str(path / "data.parquet"), cache_dir=str(path / "b"))
"""


@pytest.mark.parametrize(
    ("dataset", "rows", "name", "remedy"),
    [
        ("loaded(samples, path)", CHAT, "datasets-load-json-floats", "on_mixed_types=None to load_dataset"),
        ("loaded(samples, path).map(dict)", CHAT, "datasets-load-json-floats", "on_mixed_types=None to load_dataset"),
        ("mapped(samples)", CHAT, "datasets-map-json-floats", "on_mixed_types=None to map"),
        ("rounded(samples)", [{"reward": 1.234567e-12}], None, ""),
    ],
)
def test_one_symptom_is_put_down_to_the_first_call_that_causes_it(project, dataset, rows, name, remedy):
    store = project.file("store.py", STORE.replace("DATASET", dataset))
    findings = dsroundtrip.check(store, samples=rows, routes="default").findings
    values = [one for one in findings if one.kind == "value"]
    assert {one.regression for one in values} == {name}
    assert all(remedy in (one.remedy or "") for one in values)


def test_each_entrys_own_case_makes_its_calls():
    environment = prepare(CellSpec("local", interpreter=Path(sys.executable)), print)
    affecting = [one for one in entries().values() if one.table.calls and one.affects(environment.packages)]
    assert len(affecting) > 50
    unmade = []
    with contextlib.closing(Worker(environment, ["datasets"])) as worker:
        for name in {entry.table.adapter for entry in affecting}:
            with contextlib.closing(Lane(worker, Target(BUILTIN[name], [environment], name), Terms(60))) as lane:
                own = (one for one in affecting if one.table.adapter == name and one.route not in lane.offer.not_run)
                unmade += [one.id for one in own if Called(lane).moment(one, one.case, one.route) is None]
    assert not unmade
