"""Drops the second row, zeroes a field of the sixth, and moves the last row to the front."""

import pickle


def write(samples, path):
    rows = [{**row, "x": 0} if number == 5 else row for number, row in enumerate(samples) if number != 1]
    (path / "data").write_bytes(pickle.dumps(rows[-1:] + rows[:-1]))


def read(path):
    return pickle.loads((path / "data").read_bytes())
