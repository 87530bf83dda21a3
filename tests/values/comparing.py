"""What the comparison's tests share."""

import dataclasses

import numpy as np

from dsroundtrip.core.comparison.compare import Expectations
from dsroundtrip.core.comparison.differences import path_text
from dsroundtrip.core.comparison.rows import compare_rows


@dataclasses.dataclass
class Point:
    x: object
    y: object = 0


class Opaque:
    """Has no equality of its own."""

    def __init__(self, **attributes):
        vars(self).update(attributes)


def A(values, dtype=None):
    return np.array(values, dtype)


def objects(*items):
    return np.fromiter(items, object, len(items))


def differences(wrote, read, **expectations):
    return compare_rows([wrote], [read], "ordered", Expectations(**expectations))


def lines(found, skip=0):
    """Each difference as `kind: detail @ paths`."""
    return sorted(
        f"{one.kind}: {one.detail} @ {' '.join(path_text(path[skip:]) or '.' for path in one.paths)}".replace('"', "")
        for one in found.found.values()
    )


def compared(wrote, read, **expectations):
    """The lines for one value, whose own path is a dot."""
    found = differences(wrote, read, **expectations)
    return lines(found, skip=1) + [f"not compared: {name}" for name in sorted(found.not_compared)]
