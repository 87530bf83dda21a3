"""The adapters that test pandas, and its regressions."""
