"""The litdata adapter with only the write and the read that `given_suite.py` calls."""

from dsroundtrip.adapters.litdata.writer import read, write

__all__ = ["read", "write"]

probes = "few"
