"""Many floats at once. Naming how one float changed takes some 30 microseconds, and an embedding has a thousand."""

from __future__ import annotations

from typing import Any

import numpy as np

# bfloat16, the coarsest float, is off by up to 0.4%. Rounding in decimal must keep three digits.
NEAR_IN_BINARY = 2**-8
NEAR = 1e-3
# What `changes` says of a pair. Pairs with one number, other than ALONE, have one manner.
SAME, FLOAT32, FLOAT16, TINY_FLOAT16, ZEROED_FLOAT16, ALONE = range(6)
_FIRST_OTHER = 8
# float16 has no finer step than twice this, so it rounds smaller values by more than any share of them.
_FLOAT16_FLOOR = 2.0**-25
_FLOAT16_ERROR = 2.0**-11
_EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])


def are_floats(*arrays: Any) -> bool:
    """Of a width that a float64 holds."""
    return all(array.dtype.kind == "f" and array.itemsize <= 8 for array in arrays)


def differ(wrote: Any, read: Any) -> Any:
    """For arrays of floats. The sign of zero counts, and one NaN is as good as another."""
    return ((wrote != read) | (np.signbit(wrote) != np.signbit(read))) & ~(np.isnan(wrote) & np.isnan(read))


def within(wrote: Any, read: Any, tolerance: float, largest: Any) -> Any:
    """`largest` is the greatest magnitude in the list that each lies in.

    A value that is too small for float16 may lose more, but only if that is nothing beside the rest of its list.
    """
    with np.errstate(all="ignore"):
        error = abs(wrote - read)
        is_near = (error <= tolerance * abs(wrote)) | (error <= np.minimum(_FLOAT16_FLOOR, tolerance * largest))
    return is_near & np.isfinite(wrote)


def magnitudes(floats: Any) -> Any:
    return np.where(np.isfinite(floats), abs(floats), 0)


def narrowed(floats: Any, tolerance: float) -> Any:
    """As the narrowest float type that this tolerance allows would hold them, in float64.

    Whole numbers stay, since the other side may hold them as ints. So do those that the type cannot hold.
    """
    with np.errstate(all="ignore"):
        narrow = floats.astype("float32")
        if tolerance >= NEAR_IN_BINARY:  # numpy has no bfloat16. It keeps 8 bits.
            fraction, exponent = np.frexp(narrow)
            narrow = np.ldexp(np.rint(fraction * 256) / 256, exponent)
        elif tolerance >= _FLOAT16_ERROR:
            narrow = floats.astype("float16")
        return np.where(np.isfinite(narrow) & (floats != np.trunc(floats)), narrow, floats).astype(float)


def wrong_floats(wrote: Any, read: Any, tolerance: float) -> Any:
    """The flat positions at which two arrays of one shape differ by more than this. The last axis is a list."""
    wrote, read = np.atleast_1d(wrote, read)
    wrong = differ(wrote, read)
    if tolerance and wrote.size:
        wrote = wrote.astype(float)
        wrong &= ~within(wrote, read, tolerance, magnitudes(wrote).max(-1, keepdims=True))
    return np.flatnonzero(wrong)


def changes(wrote: Any, read: Any) -> Any:
    """For flat float64 arrays: a number for each pair, from all that `change_type.of_change` asks about it."""
    with np.errstate(all="ignore"):
        gap = abs(wrote - read)
        error = gap / np.maximum(abs(wrote), abs(read))
        is_single, is_half = wrote.astype("float32") == read, wrote.astype("float16") == read
        found = np.where(is_single, np.uint8(FLOAT32), np.uint8(FLOAT16))
        rest = np.flatnonzero(~((is_single | is_half) & (error > 0) & (error < 0.99 * NEAR_IN_BINARY)))
        if len(rest):
            found[rest] = _rarer_changes(*(it[rest] for it in (wrote, read, gap, error, is_single, is_half)))
    return found


def _rarer_changes(wrote: Any, read: Any, gap: Any, error: Any, is_single: Any, is_half: Any) -> Any:
    # A decimal rounding is a multiple of the power of ten just above the gap.
    places, other_places = (-np.floor(np.log10(gap * margin)) - 1 for margin in (0.9999, 1.0001))
    has_places = (places == other_places) & (places >= 0) & (places < len(_EXACT_POWERS))
    power = _EXACT_POWERS[np.where(has_places, places, 0).astype(int)]
    is_coarser = (error < NEAR) & (np.rint(read * power) / power == read)
    is_bfloat16 = (error <= NEAR_IN_BINARY) & (np.frexp(read)[0] * 256 % 1 == 0)
    found = _FIRST_OTHER + is_coarser + 2 * is_bfloat16 + 4 * (read == 0)
    found = np.where(is_half, np.where(read == 0, ZEROED_FLOAT16, TINY_FLOAT16), found)
    # Nearer ones may be cut to ten digits. At a limit, the last bit of the error decides.
    is_clear = (gap > 1e-10 + 1e-9 * abs(wrote)) & (gap < 1e300) & ~is_single & (has_places | (error > NEAR))
    is_clear &= (abs(error - NEAR) > 1e-12) & (abs(error - NEAR_IN_BINARY) > 1e-12)
    is_clear &= ~is_half | (error > NEAR_IN_BINARY)
    return np.where(differ(wrote, read), np.where(is_clear, found, ALONE), SAME)


def one_of_each_manner(wrote: Any, read: Any) -> list[int]:
    """For flat arrays of floats that all differ: positions, in order, that include the first of each manner."""
    found = changes(np.asarray(wrote, float), np.asarray(read, float))
    return sorted({*np.unique(found, return_index=True)[1].tolist(), *np.flatnonzero(found == ALONE).tolist()})
