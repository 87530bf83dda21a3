"""`--examples` and `--family`: how much a run draws, and which part of the corpus it takes."""

from collections import Counter

import pytest

from dsroundtrip.commands.planning import RunOptions, plan_check, plan_matrix
from dsroundtrip.commands.settings import Settings
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.corpus.generate import fresh_examples
from dsroundtrip_reports.merge import merge, missing_from_the_matrix
from dsroundtrip_reports.record import Cell, Run

TWO = ["ragged-lists", "ragged-tuples"]


@pytest.mark.parametrize(("count", "shares"), [(0, []), (1, [1]), (7, [3, 4])])
def test_fresh_examples_are_spread_over_the_families(count, shares):
    assert sorted(Counter(one.family for one in fresh_examples(TWO, 1, count)).values()) == shares


def test_examples_sets_how_many_are_drawn(project):
    project.store()
    check = ("check", "--adapter", "store.py", "--family", "ragged-lists", "--route", "default", "--seed", 1)
    project.run(*check, "--examples", 0, status=0)
    (frozen,) = project.record["results"]
    assert (frozen["family"], project.record["seed"]) == ("ragged-lists", None)
    assert project.record["chosen_families"] == ["ragged-lists"]
    project.run(*check, "--examples", 20, status=0)
    assert project.record["results"][0]["cases"] >= frozen["cases"] + 2 * 20


def test_explore_keeps_to_the_chosen_families(project):
    project.store()
    project.run("explore", "--adapter", "store.py", "--family", "ragged-lists", "--minutes", 0.02, status=0)
    assert {result["family"] for result in project.record["results"]} == {"ragged-lists"}


def test_patterns_choose_and_exclude():
    assert plan_check(RunOptions("check", families=["ragged-l*", "ragged-tuples", "!*-long"])).families == TWO
    others = plan_check(RunOptions("check", families=["!ragged-*"])).families
    assert "keys-odd" in others and "ragged-lists" not in others


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"families": ["keys-*", "raged-lists"]}, "unknown family 'raged-lists'. Did you mean 'ragged-lists'"),
        ({"families": ["keys-odd", "!keys-*"]}, "leave no family"),
        ({"families": ["keys-*"], "samples": ["rows.jsonl"]}, "--family chooses from the corpus"),
        ({"families": ["keys-*"], "settings": Settings(samples=("rows.jsonl",))}, "--family chooses from the corpus"),
        ({"examples": 5, "samples": ["rows.jsonl"]}, "--examples has nothing to draw"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(DsroundtripError, match=message):
        plan_check(RunOptions("check", **options))


def test_a_narrowed_matrix_is_not_whole():
    assert plan_matrix(RunOptions("matrix"), (), False, False, True).published is not None
    assert plan_matrix(RunOptions("matrix", families=TWO), (), False, False, True).published is None
    whole = Run("matrix", cells=[Cell("a", {})], matrix_cells=["a", "b"])
    narrowed = Run("matrix", cells=[Cell("b", {})], matrix_cells=["a", "b"], chosen_families=TWO)
    assert "--family" in missing_from_the_matrix(merge([whole, narrowed]))
