"""The figures of `verify` and `seal`, as Markdown tables: `verify.py [PART]... [--data FOLDER] [--rows N]`.

Every run's verdict and counts are checked, so a figure is never that of a run that did less.
"""

import argparse
import json
import random
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import token_data
import verify_data as data
from measuring import DSROUNDTRIP, RIVALS, Cost, measure

BY_KEY, UNORDERED = ("--key", "id"), ("--unordered",)
# A run on so many rows costs what starting up does.
FEW_ROWS = 100


@dataclass(frozen=True)
class Settings:
    folder: Path
    # The usual number of chat rows. The other sizes follow from it.
    rows: int
    repeats: int


@dataclass(frozen=True)
class Verify:
    """A run that must compare all `rows`, and find just these changed."""

    dataset: Path
    source: Path
    rows: int
    options: Sequence[str] = ()
    changed: range = range(0)
    # They differ only in form.
    are_converted: bool = False

    def run(self, samples_memory: bool = False) -> Cost:
        with tempfile.TemporaryDirectory() as out:
            command = [*DSROUNDTRIP, "verify", self.dataset, "--against", self.source, *self.options, "--out", out]
            cost = measure(command, samples_memory=samples_memory)
            counts = json.loads(Path(out, "run.json").read_text())["verification"]
            with Path(out, "differences.jsonl").open() as lines:
                named = {json.loads(line)["row"] for line in lines}
        wanted = (int(bool(self.changed)), self.rows, 0 if self.are_converted else len(self.changed), set(self.changed))
        if (cost.status, counts["compared"], counts["damaged"], named) != wanted:
            sys.exit(f"{self} gave another answer:\n{cost.output}")
        return cost


@dataclass(frozen=True)
class Seal:
    """Runs of `Verify` show that the file is whole."""

    dataset: Path
    file: Path

    def run(self) -> Cost:
        self.file.unlink(missing_ok=True)
        cost = measure([*DSROUNDTRIP, "seal", self.dataset, self.file])
        if cost.status:
            sys.exit(f"{self} failed:\n{cost.output}")
        return cost


@dataclass(frozen=True)
class Rival:
    """A function of `rivals/read_both.py`, which must read all `rows` of each path."""

    function: str
    paths: Sequence[Path]
    rows: int

    def run(self) -> Cost:
        cost = measure([sys.executable, RIVALS / "read_both.py", self.function, *self.paths])
        if cost.status or str(self.rows * len(self.paths)) not in cost.output.splitlines():
            sys.exit(f"{self} did not read every row:\n{cost.output}")
        return cost


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Each row as soon as it is measured."""
    print(f"\n| {' | '.join([title, *header])} |\n{'|---' * (1 + len(header))}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def print_times(title: str, commands: Mapping[str, Verify | Seal | Rival], settings: Settings) -> None:
    """The first command is the plain read. They take turns, so that a slow minute hits all alike."""
    first = next(iter(commands))
    commands[first].run()  # It fills the page cache.
    turns = [{name: command.run() for name, command in commands.items()} for _ in range(settings.repeats)]
    seconds = {name: statistics.median(turn[name].seconds for turn in turns) for name in commands}
    cpu = {name: statistics.median(turn[name].cpu_seconds for turn in turns) for name in commands}
    rows = (
        [name, f"{took:.1f} s", f"{cpu[name]:.1f} s", f"{took / seconds[first]:.2f}"] for name, took in seconds.items()
    )
    print_table(title, ["Time", "CPU time", "Time against reading"], rows)


def print_memory(cases: Iterable[tuple[str, int, Callable[[int], Verify]]]) -> None:
    """Each case has a name, its usual number of rows, and the run for any number."""

    def row(name: str, rows: int, verify: Callable[[int], Verify]) -> list[str]:
        costs = [verify(size).run(samples_memory=True) for size in (FEW_ROWS, rows, 10 * rows)]
        return [name, f"{rows:,}", *(f"{cost.total_megabytes} MB, {cost.seconds:.0f} s" for cost in costs)]

    header = ["Usual rows", f"With {FEW_ROWS} rows", "With the usual rows", "With ten times as many"]
    print_table("Peak memory of all processes", header, (row(*case) for case in cases))


def arrow(settings: Settings) -> None:
    folder, rows = settings.folder, settings.rows
    saved, parquet = data.chat_saved(folder, rows), data.chat_parquet(folder, rows)
    few = data.chat_saved(folder, FEW_ROWS), data.chat_parquet(folder, FEW_ROWS)
    commands = {
        "Reading both": Rival("arrow", [saved, parquet], rows),
        "`verify`": Verify(saved, parquet, rows),
        "`verify --key`": Verify(saved, parquet, rows, BY_KEY),
        "diffly, by key": Rival("diffly", [saved, parquet], rows),
        f"`verify` on {FEW_ROWS} rows, which is its start-up": Verify(*few, FEW_ROWS),
    }
    print_times(f"{rows:,} chat rows, `save_to_disk` against Parquet", commands, settings)


def shuffled(settings: Settings) -> None:
    folder, rows = settings.folder, settings.rows
    saved, parquet = data.chat_saved(folder, rows), data.chat_parquet(folder, rows, is_shuffled=True)
    commands = {
        "Reading both": Rival("arrow", [saved, parquet], rows),
        "`verify --key`": Verify(saved, parquet, rows, BY_KEY),
        "`verify --unordered`": Verify(saved, parquet, rows, UNORDERED),
        "diffly, by key": Rival("diffly", [saved, parquet], rows),
    }
    print_times(f"{rows:,} chat rows, `save_to_disk` against shuffled Parquet", commands, settings)


def litdata(settings: Settings) -> None:
    """litdata gives None for the keys that a dict lacks, so each row is converted."""
    folder, rows = settings.folder, settings.rows
    chunks, lines = data.chat_litdata(folder, rows), data.chat_lines(folder, rows)
    few = data.chat_litdata(folder, FEW_ROWS), data.chat_lines(folder, FEW_ROWS)
    commands = {
        "Reading both": Rival("rows", [chunks, lines], rows),
        "`verify`": Verify(chunks, lines, rows, changed=range(rows), are_converted=True),
        f"`verify` on {FEW_ROWS} rows, which is its start-up": Verify(*few, FEW_ROWS, (), range(FEW_ROWS), True),
    }
    print_times(f"{rows:,} chat rows, litdata against JSON Lines", commands, settings)


def embeddings(settings: Settings) -> None:
    folder, rows = settings.folder, settings.rows // 10
    source, copy = (data.embeddings(folder, rows, name, "float32") for name in ("source", "copy"))
    rounded = data.embeddings(folder, rows, "rounded", "float16")
    commands = {
        "Reading both": Rival("parquet", [copy, source], rows),
        "`verify`, intact": Verify(copy, source, rows),
        "`verify`, rounded to float16": Verify(rounded, source, rows, changed=range(rows)),
        "The same with `--tolerance`": Verify(rounded, source, rows, ["--tolerance", "embedding=1e-3"]),
    }
    print_times(f"{rows:,} lists of {data.DIMENSIONS} floats, Parquet against Parquet", commands, settings)


def seal(settings: Settings) -> None:
    folder, rows = settings.folder, settings.rows
    parquet, file = data.chat_parquet(folder, rows), folder / f"chat-{rows}.seal"
    commands = {
        "Reading it as Python rows": Rival("parquet_rows", [parquet], rows),
        "Reading it as Arrow data": Rival("parquet", [parquet], rows),
        "`seal`": Seal(parquet, file),
        "`verify` against the seal": Verify(parquet, file, rows),
        "`verify` of a `save_to_disk` copy against the seal": Verify(data.chat_saved(folder, rows), file, rows),
    }
    print_times(f"{rows:,} chat rows in Parquet", commands, settings)
    print(f"\nThe seal takes {file.stat().st_size / rows:.0f} bytes a row.")


def memory_parquet(settings: Settings) -> None:
    folder, usual = settings.folder, settings.rows

    def in_order(rows: int) -> Verify:
        return Verify(data.short_rows(folder, rows, range(1)), data.short_rows(folder, rows), rows, changed=range(1))

    def by_key(rows: int) -> Verify:
        changed = range(0, rows, 100)
        return Verify(
            data.short_rows(folder, rows, changed, True), data.short_rows(folder, rows), rows, BY_KEY, changed
        )

    def unordered(rows: int) -> Verify:
        return Verify(data.short_rows(folder, rows, is_shuffled=True), data.short_rows(folder, rows), rows, UNORDERED)

    cases = [
        ("Parquet in order, one row changed", usual, in_order),
        ("Parquet shuffled, `--key`, one row in 100 changed", usual, by_key),
        ("Parquet shuffled, `--unordered`", usual, unordered),
    ]
    print_memory(cases)


def memory_tars(settings: Settings) -> None:
    def verify(rows: int) -> Verify:
        return Verify(data.photos_tars(settings.folder, rows), data.photos_parquet(settings.folder, rows), rows)

    print_memory([("Tars of 4 kB photos against Parquet", settings.rows // 50, verify)])


def memory_tokens(settings: Settings) -> None:
    def verify(cache: Callable[[Path, int], Path], rows: int) -> Verify:
        source, options = token_data.tokens_parquet(settings.folder, rows), ["--vocab-size", str(token_data.VOCABULARY)]
        return Verify(cache(settings.folder, rows), source, rows, options)

    caches = {"litdata": token_data.tokens_litdata, "Megatron": token_data.tokens_megatron}
    print_memory(
        (f"{name} documents of 500 tokens against Parquet, `--vocab-size`", settings.rows // 20, partial(verify, cache))
        for name, cache in caches.items()
    )


def planted(settings: Settings) -> None:
    folder, rows = settings.folder, settings.rows
    numbers = (0, random.Random(0).randrange(rows), rows - 1)

    def row(name: str, options: Sequence[str]) -> list[str]:
        cells = [name]
        for changed in (range(number, number + 1) for number in numbers):
            dataset = data.short_rows(folder, rows, changed, is_shuffled=bool(options))
            cost = Verify(dataset, data.short_rows(folder, rows), rows, options, changed).run()
            cells.append(f"named, in {cost.seconds:.1f} s")
        return cells

    cases = [("In order", ()), ("Shuffled, `--key`", BY_KEY), ("Shuffled, `--unordered`", UNORDERED)]
    header = [f"In row {number:,}" for number in numbers]
    print_table(f"One changed value in {rows:,} short rows", header, (row(*case) for case in cases))


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (arrow, shuffled, litdata, embeddings, seal, memory_parquet, memory_tars, memory_tokens, planted)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; all if none is named")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="keep the datasets here for the next run")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the usual number of rows, which scales every size")
    parser.add_argument("--repeats", type=int, default=3, help="a time is the median of so many runs")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if given.rows < 10 * FEW_ROWS or given.repeats < 1:
        parser.error(f"--rows must be at least {10 * FEW_ROWS}, and --repeats at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings((given.data or Path(scratch)).absolute(), given.rows, given.repeats)
        for name in given.parts or PARTS:
            PARTS[name](settings)


if __name__ == "__main__":
    main()
