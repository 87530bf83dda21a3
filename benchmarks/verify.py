"""`verify` beside only reading, on one and two cores, and its memory.

Usage: `verify.py [arrow|litdata|memory|planted]... [FOLDER]`.
The datasets take about 5 GB. With FOLDER they are kept there for the next run.
"""

import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

import verify_data as data
from measuring import CORES, DSROUNDTRIP, RIVALS, Cost, measure

MILLION = 1_000_000
MODES = {"position": [], "key": ["--key", "id"], "unordered": ["--unordered"]}
REPEATS = 3
RIVAL = [sys.executable, RIVALS / "read_both.py"]

# By name: the command, and the cores that it may use.
Commands = dict[str, tuple[list[object], list[int]]]


def verify(dataset: Path, source: Path, *options: object) -> list[object]:
    return [*DSROUNDTRIP, "verify", dataset, "--against", source, *options]


def seconds(commands: Commands, warms_up: bool) -> dict[str, float]:
    """The median of each. They take turns, so that a slow minute hits all alike."""

    def timed(command: list[object], cores: list[int]) -> float:
        if warms_up:
            measure(command, cores)
        return measure(command, cores).seconds

    runs = [{name: timed(*command) for name, command in commands.items()} for _ in range(REPEATS)]
    medians = {name: statistics.median(run[name] for run in runs) for name in commands}
    print("; ".join(f"{name} {value:.1f} s" for name, value in medians.items()), flush=True)
    return medians


def litdata_pairs(folder: Path) -> list[list[Path]]:
    """With 100 chat rows, and with a million."""
    return [[data.chat_litdata(folder, count), data.chat_lines(folder, count)] for count in (100, MILLION)]


def speed(how: str, small: list[Path], paths: list[Path], others: Commands, warms_up: bool) -> None:
    """`small` is the same pair with 100 rows, which shows what starting up costs."""
    commands = {
        "verify": (verify(*paths), CORES),
        "verify on one core": (verify(*paths), CORES[:1]),
        "verify on 100 rows": (verify(*small), CORES),
    }
    took = seconds(commands | {"reading both": ([*RIVAL, how, *paths], CORES)} | others, warms_up)
    print(f"  {took['verify'] / took['reading both']:.2f} times as long as reading both")
    print(f"  two cores are {took['verify on one core'] / took['verify']:.2f} times as fast as one")


def arrow(folder: Path) -> None:
    print(f"save_to_disk against Parquet, {MILLION:,} chat rows, imports included")
    saved, parquet = data.chat_saved(folder, MILLION), data.chat_parquet(folder, MILLION)
    keyed: Commands = {}  # diffly joins by a key, whatever the order.
    for order, source in (("", parquet), (", shuffled", data.chat_shuffled(folder, MILLION))):
        keyed[f"verify by key{order}"] = (verify(saved, source, *MODES["key"]), CORES)
        keyed[f"diffly{order}"] = ([*RIVAL, "diffly", saved, source], CORES)
    small = [data.chat_saved(folder, 100), data.chat_parquet(folder, 100)]
    # In runs of a few seconds, a file that has left the page cache would decide the result.
    speed("arrow", small, [saved, parquet], keyed, warms_up=True)


def litdata(folder: Path) -> None:
    print(f"litdata against JSON Lines, {MILLION:,} chat rows, imports included")
    small, large = litdata_pairs(folder)
    speed("rows", small, large, {}, warms_up=False)


def memory(folder: Path) -> None:
    print("Memory of all processes together, beyond that of the same command on 100 rows")

    def report(title: str, small: list[Path], large: list[Path], options: list[str]) -> None:
        floor, cost = (measure(verify(*paths, *options), samples_memory=True) for paths in (small, large))
        print(
            f"{title}: {cost.total_megabytes - floor.total_megabytes} MB, {cost.seconds:.0f} s. {verdict(cost)}",
            flush=True,
        )

    chat = litdata_pairs(folder)
    for mode, options in MODES.items():
        report(f"{MILLION:,} chat rows, {mode}", *chat, options)
        for count in (MILLION, 10 * MILLION):
            for changed in (range(0), range(count)):
                sides = [
                    [data.short_rows(folder, rows, changed, mode != "position"), data.short_rows(folder, rows)]
                    for rows in (100, count)
                ]
                report(f"{count:,} short rows, {mode}", *sides, options)


def verdict(cost: Cost) -> str:
    return next(line for line in cost.output.splitlines() if line[:3].isupper()).partition(":")[0].lower()


def planted(folder: Path) -> None:
    for row in (0, random.randrange(MILLION), MILLION - 1):
        for mode, options in MODES.items():
            dataset = data.short_rows(folder, MILLION, range(row, row + 1), mode != "position")
            cost = measure(verify(dataset, data.short_rows(folder, MILLION), *options, "--out", folder / "out"))
            found = [
                json.loads(line)["row"] for line in (folder / "out" / "differences.jsonl").read_text().splitlines()
            ]
            print(f"row {row:,} changed, {mode}: {'found' if found == [row] else 'MISSED'}, {cost.seconds:.0f} s")


if __name__ == "__main__":
    parts = {"arrow": arrow, "litdata": litdata, "memory": memory, "planted": planted}
    given = [Path(word).absolute() for word in sys.argv[1:] if word not in parts]
    with tempfile.TemporaryDirectory() as scratch:
        for name in [word for word in sys.argv[1:] if word in parts] or parts:
            parts[name](given[0] if given else Path(scratch))
