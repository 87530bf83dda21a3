"""The date of a resolution: where it comes from, what it spares, and how to lift it."""

import pytest

import toy_package as toy
from dsroundtrip.commands.planning import RunOptions, plan_check, plan_matrix
from dsroundtrip.commands.planning_versions import plan_bump, plan_sweep
from dsroundtrip.commands.settings import default_matrix, project_settings
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.building import CellSpec, prepare
from dsroundtrip.runtime.environments.resolving import TORCH

SUBJECT = ("--adapter", "store.py", "--samples", "rows.jsonl")


@pytest.mark.parametrize("pins", [("needs-torch",), ("needs-torch", TORCH)])
def test_torch_may_come_from_an_index_without_upload_times(index, pins):
    held = TORCH.partition("==")[2] + "+cpu"
    index.add("torch", held), index.add("torch", "99")
    index.add("needs-torch", "1", "2021-01-01", requires=["torch", "torchvision"])
    index.add("needs-torch", "2", "2023-01-01")
    packages = prepare(CellSpec("cell", pins, as_of="2022-01-01"), print).packages
    assert (packages["torch"], packages["needs-torch"], "torchvision" in packages) == (held, "1", False)


def test_an_exact_pin_is_spared_and_its_dependencies_are_not(index):
    index.add("a", "2", "2023-01-01", requires=["b"])
    index.add("b", "1", "2021-01-01"), index.add("b", "2", "2023-01-01")
    assert prepare(CellSpec("cell", ("a==2",), as_of="2022-01-01"), print).packages["b"] == "1"
    with pytest.raises(DsroundtripError, match="--as-of today"):
        prepare(CellSpec("cell", ("a==2.*",), as_of="2022-01-01"), print)


def test_the_date_can_be_lifted_for_an_index_without_upload_times(user, index):
    index.add(toy.NAME, "1", source=toy.source("1", toy.NONE_TO_ZERO))
    user.file("pyproject.toml", "[tool.dsroundtrip]\nas_of = 2022-01-01")
    assert "--as-of today" in user.run("check", "--with", toy.NAME, *SUBJECT, status=2)
    user.run("check", "--with", toy.NAME, *SUBJECT, "--as-of", "today", status=1)
    assert user.record["cells"][0].get("as_of") is None
    assert "as of 2019-01-01" in user.run("repro", user.finding("value")["id"], "--as-of", "2019-01-01", status=2)


@pytest.mark.parametrize("more", ["", 'with = "b"', 'cells = [{ with = "b" }]'])
@pytest.mark.parametrize(("option", "date"), [(None, "2022-01-01"), ("2023-01-01", "2023-01-01"), ("today", None)])
def test_each_command_takes_the_settings_and_the_option_overrides_them(user, index, monkeypatch, more, option, date):
    monkeypatch.chdir(user.folder)
    user.file("pyproject.toml", f'[tool.dsroundtrip]\nas_of = 2022-01-01\npython = "3.9"\n{more}')
    options = {"as_of": option} if option else {}
    cells = [
        *plan_check(RunOptions("check", project_settings(), pins=["a"], **options)).cells,
        *plan_bump(RunOptions("bump", project_settings(), **options), "a==1", "a==2").cells,
    ]
    if more.startswith("with"):
        cells += plan_check(RunOptions("check", project_settings(), **options)).cells
    elif more:
        cells += plan_matrix(RunOptions("matrix", project_settings(), **options), (), False, False, True).cells
    else:
        index.add("a", "1")
        cells += plan_sweep(RunOptions("sweep", project_settings(), **options), "a", "1..1")[0].cells
    assert {(cell.python, cell.as_of) for cell in cells} == {("3.9", date)}


def test_a_matrix_on_another_date_leaves_the_published_table_alone():
    usual, lifted = (plan_matrix(RunOptions("matrix", as_of=date), (), False, False, True) for date in (None, "today"))
    assert (usual.published, lifted.published) == (default_matrix().published, None)
    assert {cell.as_of for cell in (*lifted.cells, *lifted.writers, *lifted.matrix)} == {None}
    assert [cell.name for cell in lifted.cells] == [cell.name for cell in usual.cells]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("matrix", "--as-of", "soon"), "--as-of must be a date"),
        (("bump", "a==1", "a==2", "--as-of", ""), "--as-of must be a date"),
        (("sweep", "a", "1..2", "--as-of", "2022-13-01"), "--as-of must be a date"),
        (("explore", "--as-of", "today"), "Add --with"),
        (("repro", "arrow-late-key-dropped", "--as-of", "2019-01-01"), "as of 2019-01-01"),
    ],
)
def test_a_date_that_cannot_be_used_is_an_error(user, arguments, words):
    assert words in user.run(*arguments, status=2)
