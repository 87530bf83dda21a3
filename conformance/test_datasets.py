"""Hugging Face datasets, on disk, through `map` and through JSON."""

import datetime as dt

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from dsroundtrip import assert_roundtrip
from dsroundtrip_strategies import samples

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=10)
UNSHRUNK = settings(SEEDED, phases=[Phase.generate])

pytestmark = pytest.mark.needs("datasets")


@SEEDED
@given(samples("ragged-lists", "ragged-nested", "ragged-arrays"))
def test_ragged_samples_survive(rows):
    assert_roundtrip("datasets", rows)


@pytest.mark.fault("datasets", "the first writer batch fixes the type, and later values are cast to it")
@UNSHRUNK
@given(st.booleans(), st.integers(2, 99))
def test_map_does_not_change_a_late_value(usual, late):
    rows = [*({"x": usual} for _ in range(1000)), {"x": late}]
    assert_roundtrip("datasets-map", rows, allow=["refused", "type"])


@pytest.mark.fault("datasets", "to_json rounds a float to 10 decimal places")
@UNSHRUNK
@given(st.integers(1, 999).map(lambda count: count / 7))
def test_a_float_survives_json(number):
    assert_roundtrip("datasets-json", [{"x": number}])


@pytest.mark.fault("datasets", "to_json writes a datetime as a number, which from_json reads in another unit")
@UNSHRUNK
@given(st.datetimes(dt.datetime(1971, 1, 1), dt.datetime(2037, 1, 1)))
def test_a_datetime_is_never_silently_harmed_by_json(moment):
    assert_roundtrip("datasets-json", [{"x": moment.replace(microsecond=0)}], allow=["refused", "unreadable"])
