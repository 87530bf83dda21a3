"""The adapters that test litdata, and its regressions."""
