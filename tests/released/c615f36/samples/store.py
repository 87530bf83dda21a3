"""Takes its columns from the first row, sorts them, and keeps floats as float32."""

import pickle

import numpy as np


def stored(value):
    return float(np.float32(value)) if type(value) is float else value


def write(samples, path):
    rows = [{key: stored(row.get(key)) for key in sorted(samples[0])} for row in samples]
    (path / "data").write_bytes(pickle.dumps(rows))


def read(path):
    return pickle.loads((path / "data").read_bytes())
