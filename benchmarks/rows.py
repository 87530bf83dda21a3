"""One odd row among 10,000 and among 100,000: is it named, and do time and memory grow linearly?"""

import json
import tempfile
from pathlib import Path

from measuring import DSROUNDTRIP, measure

# Each pair of libraries is a cell of the default matrix. Both libraries lose the odd row's extra item or key.
SUBJECTS = {
    "litdata": (["litdata==0.2.67", "pyarrow==27.0.0", "zstd"], {"tokens": [1, 2, 3, 4]}),
    "parquet": (["pyarrow==27.0.0"], {"source": "late"}),
}


def main() -> None:
    for adapter, (pins, oddity) in SUBJECTS.items():
        for count in (100, 10_000, 100_000):  # The first builds the environment, and shows the fixed cost.
            odd = count * 3 // 4
            rows = ({"id": row, "text": f"row {row}", "tokens": [row, 7, 9]} for row in range(count))
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "rows.jsonl")
                file.write_text("".join(json.dumps(row | oddity if row["id"] == odd else row) + "\n" for row in rows))
                options = ["--adapter", adapter, "--samples", file, *(f"--with={pin}" for pin in pins)]
                cost = measure([*DSROUNDTRIP, "check", *options])
            named = "named" if f"row {odd} (from 0)" in cost.output else "NOT NAMED"
            print(f"{adapter}, {count:,} rows: {named}, {cost.seconds:.1f} s, {cost.peak_megabytes} MB", flush=True)


if __name__ == "__main__":
    main()
