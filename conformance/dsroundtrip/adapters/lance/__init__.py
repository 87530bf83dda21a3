"""The adapter that tests Lance, and the reader of its datasets."""
