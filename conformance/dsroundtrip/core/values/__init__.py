"""Describing, printing and looking into single values. Python 3.9 and numpy only."""
