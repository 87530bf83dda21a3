"""The adapters that test pyarrow, and its regressions."""
