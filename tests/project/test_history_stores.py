"""Each faulty history store fails a small witness, and the honest stores pass all the same witnesses.

A witness takes a store and an empty directory, and returns whether the store kept its promise.
"""

import importlib
import inspect
import itertools
import json
import os
import signal
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import pytest

STORES_FOLDER = Path(__file__).resolve().parents[2] / "benchmarks" / "stores" / "histories"


def stores_in(module_name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(STORES_FOLDER)
        members = vars(importlib.import_module(module_name))
    return {name: value for name, value in members.items() if hasattr(value, "write") and not inspect.isclass(value)}


FAULTY = stores_in("faulty_writers") | stores_in("faulty_loaders")
HONEST = stores_in("honest_histories")


def rows(count, start=0):
    return [{"id": number} for number in range(start, start + count)]


def written(store, path, samples):
    path.mkdir(exist_ok=True)
    store.write(samples, path)
    return path


def append_is_exact(store, path):
    store.append(rows(3, 100), written(store, path, rows(6)))
    return store.read(path) == rows(6) + rows(3, 100)


def overwrite_is_exact(store, path):
    store.overwrite(rows(3, 100), written(store, path, rows(6)))
    return store.read(path) == rows(3, 100)


def merge_is_exact(store, path, parts):
    merged = path / "merged"
    merged.mkdir()
    store.merge([written(store, path / str(number), part) for number, part in enumerate(parts)], merged)
    return store.read(merged) == [row for part in parts for row in part]


def was_killed(action, step):
    """Run the action in a child that kills itself just before its step-th rename or deletion."""
    child = os.fork()
    if child == 0:
        writer, steps, exit_code = os.getpid(), itertools.count(), 1

        def kill_at_step(event, _arguments):
            if event in ("os.rename", "os.remove") and os.getpid() == writer and next(steps) == step:
                os.kill(writer, signal.SIGKILL)

        try:
            sys.addaudithook(kill_at_step)
            action()
            exit_code = 0
        finally:
            os._exit(exit_code)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert exit_code in (0, -signal.SIGKILL)
    return exit_code != 0


def survives_kills(store, path, operation, old_count):
    old, added = rows(old_count), rows(6, 100)
    new = old + added if operation == "append" else added
    for step in itertools.count():
        target = path / str(step)
        target.mkdir()
        if operation != "write":
            store.write(old, target)
        if not was_killed(partial(getattr(store, operation), added, target), step):
            return store.read(target) == new
        try:
            if store.read(target) not in (old, new):
                return False
        except FileNotFoundError:
            pass


class KillsWorkerThatPicklesIt:
    def __init__(self):
        self.creator = os.getpid()

    def __reduce__(self):
        if os.getpid() != self.creator:
            os.kill(os.getpid(), signal.SIGKILL)
        return int, (6,)


def survives_killed_worker(store, path):
    try:
        store.write([*rows(6), {"id": KillsWorkerThatPicklesIt()}], path)
    except RuntimeError:
        return True
    return store.read(path) == rows(7)


def open_loader(store, path, **options):
    named = inspect.signature(store.loader).parameters
    return store.loader(path, **{key: value for key, value in options.items() if key in named})


def epochs_cover_rows(store, path, count, world_size=1, batch_size=2, drop_last=False, **options):
    written(store, path, rows(count))
    if "world_size" not in inspect.signature(store.loader).parameters:
        world_size = 1
    options |= {"seed": 1, "batch_size": batch_size, "world_size": world_size, "drop_last": drop_last}
    loaders = [open_loader(store, path, rank=rank, **options) for rank in range(world_size)]
    may_miss = batch_size * world_size * options.get("workers", 1) - 1 if drop_last else 0
    for _epoch in range(2):
        ranks = [list(loader) for loader in loaders]
        seen = [row["id"] for batches in ranks for batch in batches for row in batch]
        if len(seen) != len(set(seen)) or count - len(seen) > may_miss:
            return False
        if drop_last and len({len(batches) for batches in ranks}) > 1:
            return False
    return True


def seed_zero_repeats(store, path):
    written(store, path, rows(20))
    first, second = (list(store.loader(path, shuffle=True, seed=0)) for _ in range(2))
    return first == second


PRINT_SHUFFLES = """
import json, pathlib, tempfile, faulty_loaders, honest_histories
orders = {}
for name, store in (vars(faulty_loaders) | vars(honest_histories)).items():
    if hasattr(store, "write") and not isinstance(store, type):
        with tempfile.TemporaryDirectory() as folder:
            store.write([{"id": number} for number in range(20)], pathlib.Path(folder))
            orders[name] = list(store.loader(pathlib.Path(folder), shuffle=True, seed=1))
print(json.dumps(orders))
"""


@cache  # Starting an interpreter is slow, so one run serves every store.
def shuffles_in_new_interpreter(hash_seed):
    environment = os.environ | {"PYTHONPATH": str(STORES_FOLDER), "PYTHONHASHSEED": hash_seed}
    return json.loads(subprocess.check_output([sys.executable, "-S", "-c", PRINT_SHUFFLES], env=environment))


def order_repeats_across_interpreters(store, _path):
    name = next(name for name, candidate in (FAULTY | HONEST).items() if candidate is store)
    return shuffles_in_new_interpreter("1")[name] == shuffles_in_new_interpreter("2")[name]


def resumes_exactly(store, path, stretches, workers=0):
    """Take each stretch of batches from a new loader that has the state of the one before."""
    written(store, path, rows(12))
    new_loader = partial(open_loader, store, path, batch_size=2, shuffle=True, seed=1, workers=workers)
    if not hasattr(new_loader(), "state_dict"):
        return True

    def take(loader, count):
        return list(itertools.islice(itertools.chain.from_iterable([loader] * 4), count))

    loader, batches = new_loader(), []
    for stretch in stretches:
        batches += take(loader, stretch)
        state, loader = loader.state_dict(), new_loader()
        loader.load_state_dict(state)
    return batches == take(new_loader(), sum(stretches))


WITNESSES = {
    "append_replaces_short_shard": append_is_exact,
    "overwrite_keeps_surplus_shards": overwrite_is_exact,
    "merge_sorts_shards_as_text": partial(merge_is_exact, parts=[rows(41), rows(2, 100)]),
    "merge_keeps_first_parts_keys": partial(merge_is_exact, parts=[rows(2), [], [{"id": 2, "label": "cat"}]]),
    "read_rebuilds_missing_manifest": partial(survives_kills, operation="write", old_count=0),
    "overwrite_reuses_live_shards": partial(survives_kills, operation="overwrite", old_count=6),
    "append_fills_live_shard": partial(survives_kills, operation="append", old_count=6),
    "writer_ignores_killed_worker": survives_killed_worker,
    "ranks_padded_with_repeats": partial(epochs_cover_rows, count=7, world_size=2),
    "drop_last_per_rank": partial(epochs_cover_rows, count=7, world_size=2, drop_last=True),
    "workers_drop_remainder": partial(epochs_cover_rows, count=10, workers=2),
    "ranks_reshuffle_apart": partial(epochs_cover_rows, count=12, world_size=2, shuffle=True),
    "seed_zero_means_unseeded": seed_zero_repeats,
    "shuffle_uses_salted_hash": order_repeats_across_interpreters,
    "resume_forgets_epoch": partial(resumes_exactly, stretches=[8, 3]),
    "resume_offset_sticks": partial(resumes_exactly, stretches=[2, 8]),
    "state_counts_from_resume": partial(resumes_exactly, stretches=[2, 2, 2]),
    "state_counts_prefetched": partial(resumes_exactly, stretches=[2, 2], workers=2),
    "resume_restarts_at_first_worker": partial(resumes_exactly, stretches=[1, 5], workers=2),
    "state_ignores_pending_resume": partial(resumes_exactly, stretches=[2, 0, 2]),
}


def test_every_faulty_store_has_a_witness_and_its_own_fault():
    assert WITNESSES.keys() == FAULTY.keys()
    assert len({store.fault for store in FAULTY.values()}) == 20
    assert len(HONEST) == 4


@pytest.mark.parametrize("name", FAULTY | HONEST)
def test_plain_write_and_read_is_exact(name, tmp_path):
    store = (FAULTY | HONEST)[name]
    for count in (0, 1, 45):
        assert store.read(written(store, tmp_path / str(count), rows(count))) == rows(count)


@pytest.mark.parametrize("name", FAULTY)
def test_faulty_store_fails_its_witness(name, tmp_path):
    assert not WITNESSES[name](FAULTY[name], tmp_path)


@pytest.mark.parametrize("witness", WITNESSES)
@pytest.mark.parametrize("name", HONEST)
def test_honest_store_passes_every_witness(name, witness, tmp_path):
    assert WITNESSES[witness](HONEST[name], tmp_path)
