"""An honest store with every function that histories call. A test makes it faulty by defining a part again."""

STORE = """
import random

def write(samples, path):
    (path / "next").write_bytes(pickle.dumps(list(samples)))
    os.replace(path / "next", path / "data")

def append(samples, path):
    write([*read(path), *samples], path)

def overwrite(samples, path):
    write(samples, path)

def merge(paths, path):
    write([row for part in paths for row in read(part)], path)

def shuffled(rows, seed, epoch):
    return random.Random(seed * 1000 + epoch).sample(rows, len(rows))

def restored(state):
    return state

class Loader:
    def __init__(self, rows, size, shuffle, seed):
        self.rows, self.size, self.shuffle, self.seed, self.epoch, self.taken = rows, size, shuffle, seed, 0, 0

    def __iter__(self):
        rows = shuffled(self.rows, self.seed, self.epoch) if self.shuffle else self.rows
        while self.taken < len(rows):
            self.taken += self.size
            yield rows[self.taken - self.size : self.taken]
        self.epoch, self.taken = self.epoch + 1, 0

    def state_dict(self):
        return self.epoch, self.taken

    def load_state_dict(self, state):
        self.epoch, self.taken = restored(state)

def loader(path, batch_size, shuffle, seed):
    return Loader(read(path), batch_size, shuffle, seed)
"""
REPEATS_A_ROW = "\ndef restored(state):\n    return state[0], max(state[1] - 1, 0)\n"
SKIPS_A_ROW = "\ndef restored(state):\n    return state[0], state[1] + bool(state[1])\n"
FORGETS_OLD_ROWS = "\nappend = write\n"

# Each half is written by a worker, and `FAILED` decides what the writer makes of a dead one.
FORKS = """
def write(samples, path):
    halves, workers = [samples[: len(samples) // 2], samples[len(samples) // 2 :]], []
    for number, half in enumerate(halves):
        (path / f"{number}.part").unlink(missing_ok=True)
        if (pid := os.fork()) == 0:
            time.sleep(PAUSES[number])
            (path / f"{number}.part").write_bytes(pickle.dumps(list(half)))
            os._exit(0)
        workers.append(pid)
    if any([os.waitpid(pid, 0)[1] for pid in workers]):
        FAILED()
    rows = [row for part in sorted(path.glob("*.part")) for row in pickle.loads(part.read_bytes())]
    (path / "next").write_bytes(pickle.dumps(rows))
    os.replace(path / "next", path / "data")
"""
