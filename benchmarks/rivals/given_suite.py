"""What a user would write instead: pytest and @given, with our families, orders and comparison. It runs in a cell."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from dsroundtrip.adapters.litdata import writer as litdata_writer
from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip_strategies import orders, samples

EXAMPLES_BY_FAMILY = json.loads(os.environ["EXAMPLES_BY_FAMILY"])
PHASES = [phase for phase in Phase if phase is not Phase.explain or os.environ["EXPLAIN"] == "on"]


def kinds_of(rows, **options):
    with tempfile.TemporaryDirectory() as folder:
        try:
            litdata_writer.write(rows, Path(folder), **options)
        except Exception:
            return {"refused"}
        try:
            read = list(litdata_writer.read(Path(folder)))
        except Exception:
            return {"unreadable"}
    return {kind for kind, *_ in compare_rows(rows, read).found}


@pytest.mark.parametrize("family", EXAMPLES_BY_FAMILY)
def test_round_trip(family):
    @settings(
        max_examples=EXAMPLES_BY_FAMILY[family],
        phases=PHASES,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(samples(family))
    def survives(rows):
        for ordered, options in [*((order, {}) for order in orders(rows).values()), (rows, {"chunk_size": 1})]:
            kinds = kinds_of(ordered, **options)
            assert not kinds, f"KINDS {' '.join(sorted(kinds))} END"

    survives()
