"""Two cells share an adapter's work only where its library's source shows that their difference cannot matter."""

import pytest

from dsroundtrip.adapters.libraries import LIBRARIES, Library
from dsroundtrip.adapters.registry import AdapterRef
from dsroundtrip.engine.checking.targets import find_targets
from dsroundtrip.engine.plan import Plan
from dsroundtrip.runtime.environments.building import CellSpec, Environment, packages_in

SOURCE = {"module": "store", "paths": []}


def cell(folder, source, helper_version, lists_files=True):
    packages = {"store": "1", "helper": helper_version}
    site = folder / helper_version / "lib" / "python3" / "site-packages"
    for name, version in packages.items():
        info = site / f"{name}-{version}.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
        (info / "RECORD").write_text(f"{name}.py,,\n" if lists_files else "")
        (site / f"{name}.py").write_text(source if name == "store" else "")
    versions, distributions = packages_in([str(site)])
    return Environment(CellSpec(helper_version), folder / "python", "3.11.0", versions, distributions=distributions)


@pytest.mark.parametrize(
    ("source", "lists_files", "targets"),
    [
        ("import os", True, [["1", "2"]]),
        ("import os", False, [["1"], ["2"]]),
        ("import helper", True, [["1"], ["2"]]),
        ("def write():\n    from helper.fast import dumps", True, [["1"], ["2"]]),
        ("importlib.import_module('helper')", True, [["1"], ["2"]]),
    ],
)
def test_cells_that_differ_in_a_helper(tmp_path, source, lists_files, targets):
    cells = [cell(tmp_path, source, version, lists_files) for version in "12"]
    plan = Plan("matrix", [], [AdapterRef("store", SOURCE, requires=("store",))])
    assert [target.cells for target in find_targets(cells, plan)[0]] == targets


@pytest.mark.parametrize(
    ("releases", "full_only", "targets"),
    [("<=1", False, [["1", "2"]]), ("<1", False, [["1"], ["2"]]), ("<=1", True, [["1"], ["2"]])],
)
def test_a_release_that_is_known_not_to_use_what_it_imports(tmp_path, monkeypatch, releases, full_only, targets):
    monkeypatch.setitem(LIBRARIES, "store", Library(tmp_path, 0, {}, {}, unaffected_by={"helper": releases}))
    cells = [cell(tmp_path, "import helper", version) for version in "12"]
    specs = [CellSpec("1"), CellSpec("2", full_only=full_only)]
    plan = Plan("matrix", specs, [AdapterRef("store", SOURCE, requires=("store",), uses=("helper",))], matrix=specs)
    assert [target.cells for target in find_targets(cells, plan)[0]] == targets
