"""Standalone scripts. They are cut from the source that the worker runs, so the two cannot drift apart."""
