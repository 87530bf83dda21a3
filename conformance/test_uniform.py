"""The least that any storage owes: samples with the same plain fields come back as they were written.

test_litdata.py has this property for the `litdata` adapter.
"""

import pytest
from hypothesis import Phase, given, settings

from dsroundtrip import assert_roundtrip
from dsroundtrip_strategies import samples

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=10)


def adapter(name, *needs):
    return pytest.param(name, marks=pytest.mark.needs(*needs))


def suits_json(rows):
    """JSON has no bytes, and test_datasets.py shows what becomes of floats."""
    return not any(isinstance(value, (bytes, float)) for value in rows[0].values())


@pytest.mark.parametrize(
    "name",
    [
        adapter("arrow-ipc", "pyarrow"),
        adapter("parquet", "pyarrow"),
        adapter("pandas", "pandas", "pyarrow"),
        adapter("polars", "polars", "pyarrow"),
        adapter("datasets", "datasets"),
        adapter("datasets-map", "datasets"),
        adapter("datasets-generator", "datasets"),
        adapter("datasets-parquet", "datasets"),
    ],
)
@SEEDED
@given(samples("uniform-scalars"))
def test_uniform_scalars_survive(name, rows):
    assert_roundtrip(name, rows)


@pytest.mark.needs("litdata", "torch")
@pytest.mark.fault("litdata<0.2.65", "an int comes back as numpy.int64")
@pytest.mark.fault("litdata>=0.2.70,<0.2.74", "bytes come back as a memoryview")
@pytest.mark.fault("litdata>=0.2.74,<0.2.78 !pyarrow", "bytes come back as a memoryview, unless Arrow stores the rows")
@settings(SEEDED, phases=[Phase.generate])  # Each step of shrinking would start optimize's processes.
@given(samples("uniform-scalars"))
def test_uniform_scalars_survive_optimize(rows):
    assert_roundtrip("litdata-optimize", rows)


@pytest.mark.needs("datasets")
@SEEDED
@given(samples("uniform-scalars").filter(suits_json))
def test_uniform_scalars_survive_json(rows):
    assert_roundtrip("datasets-json", rows)
