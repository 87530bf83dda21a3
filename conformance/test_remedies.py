"""The two remedies keep what the libraries alone do not."""

import pytest
from hypothesis import given, settings

from dsroundtrip import assert_roundtrip
from dsroundtrip_strategies import families, samples

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=3)


def assert_kept(adapter, family, allow=()):
    @SEEDED
    @given(samples(family))
    def holds(rows):
        assert_roundtrip(adapter, rows, allow=allow)

    holds()


@pytest.mark.needs("litdata", "torch")
@pytest.mark.parametrize("family", families())
def test_the_envelope_keeps_every_family(family):
    assert_kept("litdata-envelope", family)


@pytest.mark.needs("pyarrow")
@pytest.mark.parametrize("family", ["uniform-scalars", "uniform-many", "ragged-arrays"])
def test_tensor_columns_are_kept(family):
    assert_kept("arrow-tensor", family)


@pytest.mark.needs("pyarrow")
@pytest.mark.fault("pyarrow<26", "Parquet cannot hold a None tensor, so the write is refused")
@pytest.mark.parametrize("family", ["array-columns-fixed", "array-columns-varying"])
def test_tensor_columns_with_none_rows_are_kept(family):
    assert_kept("arrow-tensor", family)


@pytest.mark.needs("pyarrow")
@pytest.mark.parametrize("family", [name for name in families() if name.startswith("arrays-")])
def test_other_arrays_are_kept_or_refused(family):
    # A tensor column has one dtype and one rank, and holds real numbers in native byte order.
    assert_kept("arrow-tensor", family, allow=["refused"])
