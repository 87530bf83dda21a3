"""Each store has a fault that the release could not see. The last also has one that it could."""

import pickle

import numpy as np


class Exact:
    families = ("uniform-scalars",)

    def write(self, samples, path):
        (path / "data").write_bytes(pickle.dumps(list(samples)))

    def read(self, path):
        return pickle.loads((path / "data").read_bytes())


class Dataset:
    def __init__(self, store, path):
        self.rows = lambda: Exact.read(store, path)

    def __iter__(self):
        return iter(self.rows())

    def __len__(self):
        return len(self.rows()) - 1

    def __getitem__(self, index):
        return self.rows()[index]


class ShortLength(Exact):
    def read(self, path):
        return Dataset(self, path)


KEPT = {}


class Forgetful(Exact):
    def write(self, samples, path):
        KEPT[path] = pickle.dumps(list(samples))

    def read(self, path):
        return pickle.loads(KEPT[path]) if path in KEPT else []


class CutsToTheFirstLength(Exact):
    cases = "some"

    def write(self, samples, path):
        super().write([{**row, "codes": row["codes"][: len(samples[0]["codes"])]} for row in samples], path)


class CutsAndRounds(CutsToTheFirstLength):
    def write(self, samples, path):
        super().write([{**row, "score": float(np.float32(row["score"]))} for row in samples], path)
