"""A store's own pytest file. To write its baseline again:

dsroundtrip check --adapter json_store.py --baseline json_store.baseline.toml --update
"""

from pathlib import Path

from hypothesis import given, settings

import dsroundtrip
from dsroundtrip_strategies import samples

HERE = Path(__file__).parent
STORE = HERE / "json_store.py"


@dsroundtrip.parametrize_with_families(STORE, baseline=HERE / "json_store.baseline.toml")
def test_family(family):
    family.check()


@settings(deadline=None, max_examples=25, derandomize=True)
@given(samples("keys-missing", "ragged-dicts"))
def test_ragged_records_survive(rows):
    dsroundtrip.assert_roundtrip(STORE, rows)
