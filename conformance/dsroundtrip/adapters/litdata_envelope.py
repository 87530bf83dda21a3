"""The name under which programs import the remedy in `litdata/envelope.py`."""

from dsroundtrip.adapters.litdata.envelope import *  # noqa: F403
