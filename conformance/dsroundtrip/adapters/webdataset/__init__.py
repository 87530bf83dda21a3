"""The adapter that tests webdataset, and its regressions."""
