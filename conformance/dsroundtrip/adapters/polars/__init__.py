"""The adapters that test polars, and its regressions."""
