"""The reader of Delta tables."""
