"""Its loader skips a row when it is resumed."""

import pickle

families = ["history-resume"]


def write(samples, path):
    (path / "data").write_bytes(pickle.dumps(list(samples)))


def read(path):
    return pickle.loads((path / "data").read_bytes())


class Loader:
    def __init__(self, rows, size):
        self.rows, self.size, self.taken = rows, size, 0

    def __iter__(self):
        while self.taken < len(self.rows):
            self.taken += self.size
            yield self.rows[self.taken - self.size : self.taken]
        self.taken = 0

    def state_dict(self):
        return self.taken

    def load_state_dict(self, taken):
        self.taken = taken + 1 if taken else 0


def loader(path, batch_size):
    return Loader(read(path), batch_size)
