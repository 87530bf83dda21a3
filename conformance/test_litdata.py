"""litdata infers one serializer for each leaf of the first sample. These are the samples that it then harms."""

from pathlib import Path

import pytest
from hypothesis import Phase, given, settings

from dsroundtrip import assert_roundtrip
from dsroundtrip_strategies import samples

# A known fault need not be shrunk again: `dsroundtrip repro` has its smallest case.
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=25, phases=[Phase.generate])
# Each of these is an error that the user sees, or leaves the values equal. What remains is silent harm.
NOT_SILENT_HARM = ["refused", "unreadable", "crash", "unusable", "type", "dtype", "order"]
FROM_A_LIST = Path(__file__).with_name("from_a_list.py")

pytestmark = pytest.mark.needs("litdata", "torch")


@pytest.mark.fault("litdata<0.2.65", "an int comes back as numpy.int64")
@pytest.mark.fault("litdata>=0.2.70,<0.2.74", "bytes come back as a memoryview")
@pytest.mark.fault("litdata>=0.2.74,<0.2.78 !pyarrow", "bytes come back as a memoryview, unless Arrow stores the rows")
@SEEDED
@given(samples("uniform-scalars"))
def test_uniform_scalars_survive(rows):
    assert_roundtrip(FROM_A_LIST, rows)


@pytest.mark.needs("pyarrow")
@pytest.mark.fault("litdata>=0.2.74", "the writer keeps the caller's dict, so a reused one repeats its last values")
@SEEDED
@given(samples("uniform-scalars"))
def test_a_generator_may_reuse_its_dict(rows):
    assert_roundtrip("litdata", rows, allow=NOT_SILENT_HARM)


@pytest.mark.fault("litdata<0.2.74", "a list is cut to the length that it has in the first sample")
@SEEDED
@given(samples("ragged-lists"))
def test_ragged_lists_are_never_silently_harmed(rows):
    assert_roundtrip(FROM_A_LIST, rows, allow=NOT_SILENT_HARM)


@pytest.mark.fault("litdata", "a tuple is cut to the length that it has in the first sample")
@SEEDED
@given(samples("ragged-tuples"))
def test_ragged_tuples_are_never_silently_harmed(rows):
    assert_roundtrip(FROM_A_LIST, rows, allow=NOT_SILENT_HARM)


@pytest.mark.fault("litdata<0.2.74", "values are stored by position, and read under the first sample's keys")
@SEEDED
@given(samples("keys-reordered"))
def test_values_stay_with_their_keys(rows):
    assert_roundtrip(FROM_A_LIST, rows, allow=NOT_SILENT_HARM)


@pytest.mark.fault("litdata", "a tensor's bytes are read with the dtype of the first sample")
@SEEDED
@given(samples("tensors-varying-dtype"))
def test_tensors_of_varying_dtype_are_never_silently_harmed(rows):
    assert_roundtrip(FROM_A_LIST, rows, allow=NOT_SILENT_HARM)


@pytest.mark.fault("litdata>=0.2.74", "None comes back as 0, where earlier releases refuse it")
@SEEDED
@given(samples("uniform-tensor"))
def test_none_among_ints_beside_a_tensor_is_never_silently_harmed(others):
    rows = [{"x": number or None, "t": other["t"]} for number, other in enumerate(others)]
    assert_roundtrip(FROM_A_LIST, rows, allow=NOT_SILENT_HARM)
