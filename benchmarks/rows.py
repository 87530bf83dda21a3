"""One odd row among 100,000, and one wrong element in 50 MB: is it named, and do time and memory grow linearly?"""

import json
import tempfile
from pathlib import Path

from measuring import DSROUNDTRIP, measure

# Each pair of libraries is a cell of the default matrix. Both libraries lose the odd row's extra item or key.
SUBJECTS = {
    "litdata": (["litdata==0.2.67", "pyarrow==27.0.0", "zstd"], {"tokens": [1, 2, 3, 4]}),
    "parquet": (["pyarrow==27.0.0"], {"source": "late"}),
}

FLIPS_ONE_ELEMENT = """
import pickle
import numpy as np

def samples():
    return [{{"x": np.random.default_rng(0).integers(0, 256, {size}, "uint8")}}]

def write(samples, path):
    (path / "data").write_bytes(pickle.dumps(samples))

def read(path):
    rows = pickle.loads((path / "data").read_bytes())
    for row in rows:
        row["x"][{place} : {place} + 1] ^= 1
    return rows
"""


def one_element() -> None:
    for megabytes in (1, 5, 50):
        size, place = megabytes * 10**6, megabytes * 750_000
        with tempfile.TemporaryDirectory() as folder:
            file, out = Path(folder, "store.py"), Path(folder, "out")
            file.write_text(FLIPS_ONE_ELEMENT.format(size=size, place=place))
            cost = measure([*DSROUNDTRIP, "check", "--adapter", file, "--samples", file, "--out", out])
            report = sum(path.stat().st_size for path in out.rglob("*") if path.is_file()) >> 10
        assert f'["x"][{place}]' in cost.output, cost.output
        print(f"{megabytes} MB: {cost.seconds:.1f} s, {cost.peak_megabytes} MB, reports of {report} kB")


def one_row() -> None:
    for adapter, (pins, oddity) in SUBJECTS.items():
        for count in (100, 10_000, 100_000):  # The first builds the environment, and shows the fixed cost.
            odd = count * 3 // 4
            rows = ({"id": row, "text": f"row {row}", "tokens": [row, 7, 9]} for row in range(count))
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "rows.jsonl")
                file.write_text("".join(json.dumps(row | oddity if row["id"] == odd else row) + "\n" for row in rows))
                options = ["--adapter", adapter, "--samples", file, *(f"--with={pin}" for pin in pins)]
                cost = measure([*DSROUNDTRIP, "check", *options])
            assert f'row {odd}, ["{next(iter(oddity))}"]' in cost.output, cost.output
            print(f"{adapter}, {count:,} rows: {cost.seconds:.1f} s, {cost.peak_megabytes} MB", flush=True)


if __name__ == "__main__":
    one_element()
    one_row()
