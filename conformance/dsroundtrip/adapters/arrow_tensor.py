"""The name under which programs import the remedy in `pyarrow/tensor.py`."""

from dsroundtrip.adapters.pyarrow.tensor import *  # noqa: F403
