"""`samples_like`, and the examples that `--like` makes of it."""

import copy
import datetime as dt
import decimal

import numpy as np
import pytest

from dsroundtrip.core.values.structure import columns, dtype, tag
from dsroundtrip.core.values.tagged import decode, encode
from dsroundtrip.corpus.generate import values_of
from dsroundtrip.corpus.like_samples import MOST_ALONE, Likeness
from dsroundtrip.corpus.shrink import shrink
from dsroundtrip_strategies import samples_like

RICH = {
    "meta": {"at": dt.datetime(2024, 2, 29, tzinfo=dt.UTC), "day": dt.date(2024, 2, 29), "took": dt.timedelta(1)},
    "turns": [{"text": "hi", "ok": True}],
    "pair": (1.5, b"x"),
    "price": decimal.Decimal("1.50"),
    "image": np.ones((2, 3), "uint8"),
    "score": np.float16(0.5),
    "other": range(3),
}


def types(nodes):
    return {
        (place, tag(node), dtype(node)) for place, own in columns(nodes).items() for node in own if node is not None
    }


def alone(rows):
    return {one.changes[0]: one for one in Likeness(list(map(encode, rows)), "rows").fixed() if one.changes}


def test_fields_and_types_are_kept_and_the_rows_are_left_alone():
    before = encode(copy.deepcopy(RICH))
    drawn = [encode(row) for rows in values_of(samples_like([RICH]), 100, seed=1) for row in rows]
    fixed = [row for one in alone([RICH]).values() for row in one.cases[0].samples]
    assert types(drawn) == types(fixed) == types([before])
    assert {len(row["pair"]) - 1 for row in drawn + fixed if row.get("pair")} == {2}
    assert encode(RICH) == before


def test_what_real_data_varies_is_varied():
    drawn = values_of(samples_like([{"id": 1, "codes": [4, 5]}, {"id": 2, "codes": [6, 7], "note": "x"}]), 200, seed=1)
    rows = [row for rows in drawn for row in rows]
    assert {0, 1, 2, 3} <= {len(row["codes"]) for row in rows if row.get("codes") is not None}
    assert any(row.get("id", 0) is None for row in rows) and any("id" not in row for row in rows)
    assert max(row.get("id") or 0 for row in rows) > 2**32
    assert {1, 2} <= {rows[0].get("id") for rows in drawn}


def test_tensors_stay_tensors_of_their_dtype():
    torch = pytest.importorskip("torch")
    drawn = values_of(samples_like([{"t": torch.ones(2, dtype=torch.bfloat16)}]), 40, seed=1)
    tensors = [row["t"] for rows in drawn for row in rows if row["t"] is not None]
    assert {one.dtype for one in tensors} == {torch.bfloat16} and len({len(one) for one in tensors}) > 2


def test_the_host_varies_a_tensor_and_passes_an_object_without_building_either():
    row = {"t": ["tensor", "int64", encode(np.arange(2))], "visit": ["pickle", "Visit", "bm90IGEgcGlja2xl"]}
    (longer,) = (one for one in Likeness([row], "rows").fixed() if one.changes == [("t", "a longer array")])
    assert longer.cases[0].samples[1] == {**row, "t": ["tensor", "int64", encode(np.array([0, 1, 0]))]}
    assert longer.needs_torch


def test_each_field_meets_each_variation_alone_and_in_both_orders():
    first, rare = {"id": 1, "codes": [4, 5]}, {"id": 2, "codes": [], "more": {"tags": ["a"]}}
    examples = alone([first] * 300 + [rare])
    assert {name for field, name in examples if field == "codes"} == {
        *("a longer list", "a shorter list", "an empty list", "a much longer list", "None", "a missing key")
    }
    assert ("more.tags[]", "empty text") in examples
    longer = {"id": 1, "codes": [4, 5, 4]}
    cases = examples["codes", "a longer list"].cases
    assert [list(map(decode, case.samples)) for case in cases] == [[first, longer], [longer, first]]


def test_many_fields_stay_within_the_budget_and_each_has_a_turn():
    row = {f"f{number}": number + 1 for number in range(100)}
    examples = alone([row])
    assert len(examples) == MOST_ALONE and {field for field, _ in examples} == set(row)


def test_shrinking_keeps_the_fields_and_adds_no_variation():
    example = alone([{"id": 71, "name": "seven", "codes": [4, 5], "tags": ["x", "y"]}])["id", "None"]
    small = shrink(example.cases[0], lambda case: len(case.samples) == 2 and example.has_shape(case.samples), 999, 60)
    plain = {"id": 1, "name": "a", "codes": [1], "tags": ["a"]}
    assert list(map(decode, small.samples)) == [plain, {**plain, "id": None}]


@pytest.mark.parametrize(("rows", "error"), [([], ValueError), ({"id": 1}, TypeError), ("rows.jsonl", TypeError)])
def test_what_gives_no_shape_is_refused_at_once(rows, error):
    with pytest.raises(error, match="samples_like"):
        samples_like(rows)
