"""Stores that damage some numbers."""

import math
import sys
from decimal import Context, Decimal
from typing import Any

import numpy as np
from store_kit import on_value


@on_value(float, "Negative zero loses its sign, as when protobuf omits a field equal to its default.", -0.0)
def float_negative_zero(value: float) -> Any:
    return 0.0 if value == 0 else value


@on_value(float, "Infinities become None, as in strict JSON writers.", math.inf)
def float_infinity_is_null(value: float) -> Any:
    return None if math.isinf(value) else value


@on_value(float, "Floats keep 15 significant digits, as in a CSV written with %.15g.", 0.1 + 0.2)
def float_fifteen_digits(value: float) -> Any:
    return float(f"{value:.15g}") if math.isfinite(value) else value


@on_value(float, "Subnormal floats become zero, as in CSV parsers that treat ERANGE as underflow.", 5e-324)
def float_subnormal_flush(value: float) -> Any:
    return math.copysign(0.0, value) if abs(value) < sys.float_info.min else value


@on_value(int, "Integers from 2**63 to 2**64 - 1 wrap to negative, as uint64 does in a TFRecord Int64List.", 2**63)
def int_unsigned_wrap(value: int) -> Any:
    return value - 2**64 if 2**63 <= value < 2**64 else value


@on_value(int, "The smallest int32 becomes None, as in R's data files, where it marks a missing value.", -(2**31))
def int_missing_sentinel(value: int) -> Any:
    return None if value == -(2**31) else value


@on_value(int, "64-bit integers are rounded through a double, as in JavaScript JSON parsers.", 2**53 + 1)
def int_through_double(value: int) -> Any:
    return int(float(value)) if abs(value) < 2**64 else value


@on_value(Decimal, "Decimals lose trailing zeros, as in DynamoDB numbers.", Decimal("1.50"))
def decimal_scale(value: Decimal) -> Any:
    if not value.is_finite() or int(value.as_tuple().exponent) >= 0:
        return value
    return value.normalize(Context(prec=len(value.as_tuple().digits), traps=[]))


@on_value(np.float64, "numpy.float64 becomes float, as in JSON, where it passes for its base class.", np.float64(1.5))
def float64_scalar_unboxed(value: np.float64) -> Any:
    return float(value)
