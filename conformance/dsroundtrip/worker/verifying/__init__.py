"""What `verify` does in a cell. `steps.py` is the entry; the host decides which rows each step takes."""
