"""Slow adapters take the cases that were chosen for their behaviour."""

from dataclasses import replace

from choose_cases import behaviour, choose
from dsroundtrip.adapters.registry import BUILTIN
from dsroundtrip.core.capabilities import Capabilities, RouteCapabilities
from dsroundtrip.core.model import Difference
from dsroundtrip.corpus import chosen
from dsroundtrip.corpus.chosen import Choice
from dsroundtrip.corpus.corpus import frozen_corpus
from dsroundtrip.engine.checking.selection import cases_of

EXAMPLES = {(example.family, example.id): example for example in frozen_corpus()}


def choice(example):
    return Choice("polars", "ragged-lists", example, "as given", "default", 4)


def slow(builtin):
    route = RouteCapabilities("ordered", "few", ("*",), False, None, "", ("chunk_size",), 0, (), (), False, ())
    return Capabilities({"default": route}, {}, "few", False, False, None, (), None, False, (), (), (), builtin=builtin)


def test_the_smallest_case_of_each_behaviour_that_is_not_shown_yet_is_chosen():
    seen = [
        ("cut", False, 9, choice("large")),
        ("cut", False, 2, choice("small")),
        ("zeroed", False, 1, choice("needless")),
        ("zeroed", True, 5, choice("taken")),
    ]
    assert choose(seen) == [choice("small")]


def test_a_behaviour_is_a_cause_where_one_is_known_and_otherwise_a_symptom():
    zeroed = Difference("value", "None -> int", "", ["default"])
    split = Difference("value", "str -> list", "", ["default"])
    assert behaviour("polars", zeroed) != behaviour("polars", split)
    assert len({behaviour("polars", replace(one, regression="a-cause")) for one in (zeroed, split)}) == 1


def test_every_choice_names_a_case_of_the_corpus():
    for one in chosen.load():
        example = EXAMPLES[one.family, one.example]
        assert one.adapter in BUILTIN
        assert example.is_history or one.order in [case.order for case in example.cases]


def test_only_its_own_adapter_takes_a_chosen_case_and_an_older_baseline_does_not_judge_it():
    wanted = next(
        one
        for one in chosen.load()
        if one.route == "default" and (example := EXAMPLES[one.family, one.example]).position and example.edition == 1
    )
    example = EXAMPLES[wanted.family, wanted.example]
    taken = {case.order: case.edition for case in cases_of(slow(wanted.adapter), example)}
    assert taken[wanted.order] == wanted.edition > 1
    assert cases_of(slow(""), example) == []
