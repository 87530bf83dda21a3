"""`verify` beside only reading, on one and two cores, and its memory: `verify.py [speed|memory|planted]... [FOLDER]`.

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


def verify(dataset: Path, source: Path, *options: object) -> list[object]:
    return [*DSROUNDTRIP, "verify", dataset, "--against", source, *options]


def seconds(commands: dict[str, tuple[list[object], list[int]]]) -> dict[str, float]:
    """The median of each. They take turns, so that a slow minute hits all alike."""
    runs = [{name: measure(*command).seconds for name, command in commands.items()} for _ in range(REPEATS)]
    medians = {name: statistics.median(run[name] for run in runs) for name in commands}
    print("; ".join(f"{name} {value:.1f} s" for name, value in medians.items()), flush=True)
    return medians


def speed(folder: Path) -> None:
    rival = [sys.executable, RIVALS / "read_both.py"]
    for title, how, sides in (
        ("save_to_disk against Parquet", "arrow", (data.chat_saved, data.chat_parquet)),
        ("litdata against JSON Lines", "rows", (data.chat_litdata, data.chat_lines)),
    ):
        paths = [make(folder, MILLION) for make in sides]
        print(f"{title}, {MILLION:,} chat rows, imports included")
        commands = {"verify": (verify(*paths), CORES), "verify on one core": (verify(*paths), CORES[:1])}
        commands["reading both"] = ([*rival, how, *paths], CORES)
        if how == "arrow":  # diffly joins by a key, whatever the order.
            for order, source in (("", paths[1]), (", shuffled", data.chat_shuffled(folder, MILLION))):
                commands[f"verify by key{order}"] = (verify(paths[0], source, *MODES["key"]), CORES)
                commands[f"diffly{order}"] = ([*rival, "diffly", paths[0], source], CORES)
        took = seconds(commands)
        print(f"  {took['verify'] / took['reading both']:.2f} times as long as reading both")
        print(f"  two cores are {took['verify on one core'] / took['verify']:.2f} times as fast as one")


def memory(folder: Path) -> None:
    print("Memory of all processes together, beyond that of the same command on 100 rows")

    def report(title: str, small: list[Path], large: list[Path], options: list[str]) -> None:
        floor, cost = (measure(verify(*paths, *options), samples_memory=True) for paths in (small, large))
        print(
            f"{title}: {cost.total_megabytes - floor.total_megabytes} MB, {cost.seconds:.0f} s. {verdict(cost)}",
            flush=True,
        )

    for mode, options in MODES.items():
        chat = [[make(folder, count) for make in (data.chat_litdata, data.chat_lines)] for count in (100, MILLION)]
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
    parts = {"speed": speed, "memory": memory, "planted": planted}
    given = [Path(word).absolute() for word in sys.argv[1:] if word not in parts]
    with tempfile.TemporaryDirectory() as scratch:
        for name in [word for word in sys.argv[1:] if word in parts] or parts:
            parts[name](given[0] if given else Path(scratch))
