"""Describing, printing and comparing values. Runs on the host and in cells: Python 3.9 and numpy only."""
