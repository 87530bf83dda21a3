"""Which cases an adapter takes, and by which routes."""

from dataclasses import replace

import pytest

from dsroundtrip.core.capabilities import Capabilities, RouteCapabilities
from dsroundtrip.core.model import Example, SamplesCase
from dsroundtrip.corpus.orders import IN_CHUNKS
from dsroundtrip.engine.checking.selection import cases_of, selects, why_not

PROBES = ["pickle", "edit-row", "edit-array", "reuse"]


def route(cases="all", families=("*",), settings=()):
    return RouteCapabilities("ordered", cases, families, False, None, "", settings, 0, (), (), False, ())


def capabilities(default=None, probes="few", memory=None, **routes):
    return Capabilities(
        {"default": default or route(), **routes}, {}, probes, False, False, memory, (), None, False, (), (), ()
    )


def example(family="ragged", reaches=(2, 1, 0), **settings):
    orders = ["as given", "reversed", "sorted"]
    cases = [
        SamplesCase(family, [1], settings, order, reach=reach) for order, reach in zip(orders, reaches, strict=False)
    ]
    return Example(family, "one", cases)


def routes(capabilities, example):
    return [list(case.routes) for case in cases_of(capabilities, example)]


def test_a_case_cannot_take_no_route():
    with pytest.raises(ValueError, match="no route"):
        SamplesCase("ragged", [1], routes=[])


def test_patterns_include_and_exclude():
    assert selects(["rag*"], "ragged") and selects(["*", "!keys"], "ragged")
    assert not any(selects(patterns, "ragged") for patterns in ([], ["keys"], ["*", "!rag*"], ["!keys"]))


def test_the_case_that_reaches_every_route_is_the_one_read_elsewhere():
    assert ["new-process" in taken for taken in routes(capabilities(), example(reaches=(1, 0, 2)))] == [
        False,
        False,
        True,
    ]


def test_each_route_takes_the_cases_of_its_reach_and_families():
    found = routes(capabilities(slow=route("some"), other=route(families=["keys"]), fast=route()), example())
    assert found == [
        ["default", "slow", "fast", *PROBES, "indexing", "new-process"],
        ["default", "slow", "fast"],
        ["default", "fast"],
    ]
    assert routes(capabilities(probes="some"), example())[1:] == [["default", *PROBES, "indexing"], ["default"]]


@pytest.mark.parametrize(("cases", "count"), [("all", 3), ("some", 2), ("few", 1)])
def test_a_slow_adapter_takes_part_of_the_corpus_and_all_of_a_users_orders(cases, count):
    slow = capabilities(route(cases))
    assert len(routes(slow, example())) == count
    assert [taken[0] for taken in routes(slow, example("samples"))] == ["default"] * 3


def test_all_of_a_users_rows_are_read_by_number_and_elsewhere_however_many():
    assert routes(capabilities(), example("samples", (-1, 2))) == [
        ["default", "indexing", "new-process"],
        ["default", *PROBES, "indexing"],
    ]


def test_all_of_a_large_file_took_the_default_route_in_edition_1():
    assert "default" not in cases_of(capabilities(route("few")), example("samples", [-1]))[0].editions


def test_a_users_samples_take_the_routes_that_are_no_narrower_than_the_default():
    narrow = capabilities(route(families=["keys"]), same=route(families=["keys"]), less=route(families=["keys-odd"]))
    assert routes(narrow, example("samples"))[2] == ["default", "same"]
    assert routes(narrow, example())[2] == ["default"]


def test_only_what_edition_1_did_not_run_is_newer():
    first, second, third = cases_of(capabilities(route("some"), "all", side=route()), example("samples"))
    assert first.editions == {"indexing": 2, "new-process": 2} and second.editions == {"indexing": 2}
    assert third.editions == dict.fromkeys(["default", *PROBES, "indexing"], 2)


def test_a_store_without_chunks_gives_their_reach_to_the_first_order():
    plain = example(reaches=(0, 0))
    chunked = SamplesCase("ragged", [1], {"chunk_size": 1}, f"as given{IN_CHUNKS}", reach=2)
    both = replace(plain, cases=[*plain.cases, chunked])
    assert [case.reach for case in cases_of(capabilities(), both)] == [2, 0]
    assert [case.reach for case in cases_of(capabilities(route(settings=["chunk_size"])), both)] == [0, 0, 2]


def test_the_twin_is_compared_with_all_but_the_least_of_the_chunked_cases():
    twinned = capabilities(memory=["store", "memory"])
    assert ["memory" in taken for taken in routes(twinned, example())] == [True, True, True]
    assert ["memory" in taken for taken in routes(twinned, example(chunk_size=1))] == [True, True, False]


def test_an_example_is_left_out_only_with_a_reason():
    typed, narrow = capabilities(route(settings=["schema"])), capabilities(route(families=["keys"]))
    tensors = example(schema="fixed_shape_tensor")
    assert why_not(capabilities(), {}, example()) is why_not(narrow, {}, example("samples")) is None
    assert "families" in why_not(narrow, {}, example()).reason
    assert "declared type" in why_not(typed, {}, example(arrays={})).reason
    assert "needs pyarrow," in why_not(typed, {}, example(schema="int8")).reason
    assert "needs torch" in why_not(capabilities(), {}, replace(example(), needs_torch=True)).reason
    assert "pyarrow 12" in why_not(typed, {"pyarrow": "11.0.0"}, tensors).reason
    assert why_not(typed, {"pyarrow": "12.0.0"}, tensors) is None
    assert why_not(typed, {"pyarrow": "11.0.0"}, example(schema="int8")) is None


def test_only_the_chosen_routes_run_and_a_case_that_takes_none_is_left_out():
    taken = cases_of(capabilities(slow=route("some")), example(), ["slow", "absent"])
    assert [list(case.routes) for case in taken] == [["slow"], ["slow"]]
