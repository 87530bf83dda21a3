"""pyarrow, through IPC and Parquet."""

import pytest
from hypothesis import Phase, given, settings

from dsroundtrip import assert_roundtrip
from dsroundtrip_strategies import combined, samples

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=25)
UNSHRUNK = settings(SEEDED, phases=[Phase.generate])
FORMATS = pytest.mark.parametrize("adapter", ["arrow-ipc", "parquet"])

pytestmark = pytest.mark.needs("pyarrow")


@FORMATS
@SEEDED
@given(samples("ragged-lists", "ragged-tuples", "ragged-nested", "ragged-dicts", "ragged-arrays", "ragged-long"))
def test_ragged_samples_survive(adapter, rows):
    assert_roundtrip(adapter, rows)


@pytest.mark.fault("pyarrow<24", "the keys of a nested dict are sorted")
@FORMATS
@SEEDED
@given(combined("none-nested", "ragged-lists"))
def test_none_inside_containers_survives(adapter, rows):
    assert_roundtrip(adapter, rows)


@FORMATS
@SEEDED
@given(samples("none-fields"))
def test_none_fields_are_never_silently_harmed(adapter, rows):
    # A numpy.datetime64 comes back as an equal datetime, and Parquet stores its seconds as milliseconds.
    assert_roundtrip(adapter, rows, allow=["type", "dtype"] if adapter == "parquet" else ["type"])


@FORMATS
@SEEDED
@given(samples("edge-text", "edge-bytes", "edge-lookalikes", "edge-integers"))
def test_edge_values_are_kept_or_refused(adapter, rows):
    # Arrow has no place for a lone surrogate, or for an integer past 64 bits.
    assert_roundtrip(adapter, rows, allow=["refused"])


@pytest.mark.fault("pyarrow", "from_pylist takes its columns from the first row, and drops other keys")
@FORMATS
@UNSHRUNK
@given(samples("keys-missing"))
def test_no_key_is_lost(adapter, rows):
    # A key that a row lacks comes back as None, in the order of the first row's keys.
    assert_roundtrip(adapter, rows, allow=["extra", "order"])
