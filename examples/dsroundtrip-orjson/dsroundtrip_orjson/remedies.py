"""What the regressions offer as remedies."""

import math

from dsroundtrip.adapters.remedies import each_leaf


def non_finite_as_text(samples):
    return each_leaf(samples, lambda it: repr(it) if isinstance(it, float) and not math.isfinite(it) else it)
