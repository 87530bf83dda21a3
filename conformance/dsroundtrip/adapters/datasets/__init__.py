"""The adapters that test datasets, and its regressions."""
