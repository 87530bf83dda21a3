"""Large arrays are paired by a digest, which must tell the same values apart as small ones' keys do."""

import decimal

import numpy as np
import pytest

from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.core.values.bulk import bulk_digest
from dsroundtrip.core.values.equality_keys import equality_key

LARGE = 10_001
NAN_WITH_A_SIGN = -float("nan")
VALUES = [0, 1, True, 1.0, 0.0, -0.0, float("nan"), NAN_WITH_A_SIGN, float("inf"), 0.1, np.float32(0.1), np.int8(1)]
VALUES += [2**53, 2**53 + 1, 2.0**53, -(2**63) + 1, -(2.0**63), 2**64 - 1, 2**64 - 2, 2**64, 2**64 + 1, 2.0**64]
VALUES += [2**64 + 4097, 10**400, decimal.Decimal(1), decimal.Decimal("0.1"), 1 + 0j, 1j, "1", None, [1], np.ones(1)]
VALUES += [255, np.uint8(255), 255.0, 255.5, 256, 257, -1, np.int8(-1)]


def forms(value):
    """A long list that ends in the value, and an array of them where numpy has a dtype for it."""
    yield [0] * LARGE + [value]
    if (one := np.array([value])).dtype.kind in "biufc" and one.ndim == 1:
        yield np.concatenate([np.zeros(LARGE, one.dtype), one])


def test_large_values_are_alike_just_where_their_elements_are():
    keys = [(equality_key(value, False), equality_key(form, False)) for value in VALUES for form in forms(value)]
    assert len(set(keys)) == len({small for small, _ in keys}) == len({large for _, large in keys})


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int64", "complex64", "longdouble", "object"])
@pytest.mark.parametrize("fits_bytes", [True, False])
def test_a_grid_has_one_digest_however_it_is_held(dtype, fits_bytes):
    grid = (np.arange(12_000) % 100).reshape(3, 20, 200)
    if not fits_bytes:
        grid[2, 0, 0], dtype = 300, dtype.replace("uint8", "uint16")
    held = grid.astype(dtype)
    boxed = np.fromiter(list(held), object)
    digests = {bulk_digest(form) for form in (grid, np.asfortranarray(held), list(held), boxed, grid.tolist())}
    assert len(digests) == 1 and None not in digests
    grid[2, 19, 199] += 1
    assert not digests & {bulk_digest(grid), bulk_digest(held.reshape(20, 3, 200))}


def test_what_is_no_large_grid_has_no_digest():
    row = [1] * LARGE
    assert bulk_digest(np.empty(0, object)) is None
    for value in ([], row[1:], [row, row[1:]], [row, 1], [row, np.ones((LARGE, 1))], [row, "a" * LARGE], {0: row}):
        assert bulk_digest(value) is None


@pytest.mark.parametrize("promise", ["ordered", "unordered"])
def test_one_wrong_element_among_large_rows_is_named(promise):
    wrote = [np.full(2_000_000, number, "uint8") for number in range(3)]
    read = [row.copy() for row in wrote]
    read[1][1_234_567] = 9
    (found,) = compare_rows(wrote, read if promise == "ordered" else read[::-1], promise).found.values()
    assert (found.kind, found.paths, found.count) == ("value", [(1, 1_234_567)], 1)
