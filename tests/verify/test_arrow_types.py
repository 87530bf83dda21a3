"""For every Arrow type: a faithful copy passes, and the smallest change is seen in its own row."""

import random
import subprocess
import sys

import pytest

import dsroundtrip
from dsroundtrip.adapters.pyarrow import ipc_files
from dsroundtrip.core.comparison.rows import compare_rows
from dsroundtrip.core.values.field_types import changes
from dsroundtrip.core.values.literal import show
from dsroundtrip.core.values.scalars import essence
from dsroundtrip.worker.reading.cursor import Cursor
from dsroundtrip.worker.verifying.fast_equality import are_identical
from verify.arrow_values import LEAVES, NESTINGS, twins, write_ipc
from verify.datasets_on_disk import MODES, differences, pa, pq

from dsroundtrip.adapters.pyarrow import parquet_files  # isort: skip
from dsroundtrip.adapters.pyarrow.batches import ArrowBatch  # isort: skip
from dsroundtrip.adapters.pyarrow.exact_values import to_rows

from dsroundtrip.adapters.pyarrow.exact_values import within  # isort: skip

ROWS = 7
# Each of these stores its values in another array, which IPC does not let be one of them again.
_INDIRECT = {"dictionary", "runs"}


def test_every_type_that_pyarrow_lists_is_drawn():
    columns = [twins(random.Random(0), leaf, [name], 2, 0)[0] for leaf in LEAVES for name in NESTINGS]
    kinds = [kind for column in columns for kind in within(column.type)]
    assert {kind.id for kind in kinds} >= {getattr(pa.lib, name) for name in dir(pa.lib) if name.startswith("Type_")}
    assert {kind.id for kind in kinds} >= set(pa.types.TypesEnum)
    extensions = {one for one in vars(pa).values() if isinstance(one, type) and issubclass(one, pa.BaseExtensionType)}
    unmet = {one for one in extensions if not any(isinstance(kind, one) for kind in kinds)}
    assert unmet == {pa.UnknownExtensionType}  # It only stands in for a pickled type that is refused.


def read(reader, path):
    shards = reader.shards(str(path), {})
    return [row for _, row in Cursor(shards).numbered()], reader.types(shards[0])


def differing_rows(wrote, read):
    found = [compare_rows([one], [other]) for one, other in zip(wrote, read, strict=True)]
    assert all(one.harmed for one in found if one.found) and not any(one.not_compared for one in found)
    return [number for number, one in enumerate(found) if one.found]


def _can_be_read(leaf, nestings):
    """pyarrow writes a dictionary of an extension type, and cannot open it."""
    is_extension = isinstance(leaf.type, pa.BaseExtensionType)
    return sum(name in _INDIRECT for name in nestings) < 2 and not (is_extension and nestings[:1] == ["dictionary"])


def cases(leaf):
    rng = random.Random(str(leaf.type))
    deeper = [rng.choices(list(NESTINGS), k=rng.randint(2, 3)) for _ in range(8)]
    for nestings in [*[[]] * 8, *([name] for name in NESTINGS), *deeper]:
        if _can_be_read(leaf, nestings):
            changed = rng.randrange(ROWS - 1)
            yield nestings, changed, [pa.table({"x": one}) for one in twins(rng, leaf, nestings, ROWS, changed)]


@pytest.mark.parametrize("leaf", LEAVES, ids=lambda leaf: str(leaf.type))
def test_a_copy_is_the_same_and_the_smallest_change_is_seen(tmp_path, leaf):
    for nestings, changed, (table, twin) in cases(leaf):
        rows, types = read(ipc_files, write_ipc(table, tmp_path / "source.arrow"))
        copied, copied_types = read(ipc_files, write_ipc(table, tmp_path / "copy.arrow", 3, compression="zstd"))
        assert (differing_rows(rows, copied), types) == ([], copied_types), nestings
        damaged, _ = read(ipc_files, write_ipc(twin, tmp_path / "twin.arrow", 2))
        assert differing_rows(rows, damaged) == [changed], nestings

        # Nor may a shortcut take it for the same.
        assert not are_identical(rows[changed], damaged[changed]), nestings
        one, other = (ArrowBatch(side.to_batches()[0].slice(changed), to_rows) for side in (table, twin))
        assert any(0 in span for span in one.doubtful(other)), nestings
        assert not differing_rows(rows[changed:], one.rows()), nestings


@pytest.mark.parametrize("leaf", LEAVES, ids=lambda leaf: str(leaf.type))
def test_a_copy_in_parquet_is_the_same(tmp_path, leaf):
    for number, nestings in enumerate([[], ["list"], ["struct", "large list"], ["map"]]):
        rng, path = random.Random(number), tmp_path / f"{number}.parquet"
        column = twins(rng, leaf, nestings, ROWS, 0)[0]
        try:
            pq.write_table(pa.table({"x": column}), path, row_group_size=4)
            pq.read_table(path)
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
            assert _is_beyond_parquet(leaf.type)
            continue
        rows, types = read(ipc_files, write_ipc(pa.table({"x": column}), tmp_path / "source.arrow"))
        copied, copied_types = read(parquet_files, path)
        assert not differing_rows(rows, copied), nestings
        assert not [change for field, kind in types.items() for change in changes(kind, copied_types[field])], nestings


def _is_beyond_parquet(kind):
    """It has no intervals, the largest seconds are too many milliseconds, and pyarrow writes no view in a struct."""
    return any(word in str(kind) for word in ("interval", "timestamp[s", "_view"))


@pytest.fixture(scope="module")
def all_types(tmp_path_factory):
    """A source, its copy, and a twin in which row n differs in column n."""
    folder, rng = tmp_path_factory.mktemp("types"), random.Random(1)
    nestings = [[], *([name] for name in NESTINGS)]
    rows = len(LEAVES) + 1
    pairs = [
        twins(rng, leaf, rng.choice([it for it in nestings if _can_be_read(leaf, it)]), rows, number)
        for number, leaf in enumerate(LEAVES)
    ]
    source, twin = (
        pa.table([pa.array(range(rows)), *columns], ["id", *(f"c{number}" for number in range(len(LEAVES)))])
        for columns in zip(*pairs, strict=True)
    )
    copy = write_ipc(source, folder / "copy.arrow", 9)
    return write_ipc(source, folder / "source.arrow"), copy, write_ipc(twin, folder / "twin.arrow", 20)


@pytest.mark.parametrize("mode", MODES)
def test_verify_names_each_changed_row_and_field(all_types, tmp_path, mode):
    source, copy, twin = all_types
    assert dsroundtrip.verify(copy, source, **MODES[mode]).exit_status == 0
    run = dsroundtrip.verify(twin, source, out=tmp_path / "out", **MODES[mode])
    found = {(row, field.split(".")[0]) for row, field, _ in differences(tmp_path / "out")}
    assert (run.exit_status, found) == (1, {(number, f"c{number}") for number in range(len(LEAVES))})


def test_a_time_that_python_cannot_hold_is_shown_in_full():
    (row,) = to_rows(pa.record_batch({"at": pa.array([2**62], pa.timestamp("us"))}))
    assert show(row) == '{"at": datetime(148108-07-06 14:00:27.387904000)}'


def test_nanoseconds_are_read_without_pandas(tmp_path):
    counts = pa.array([1000, 1001, 1002])
    kinds = [pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.duration("ns"), pa.time64("ns")]
    path = write_ipc(pa.table([counts.view(kind) for kind in kinds], list("abcd")), tmp_path / "times.arrow")
    code = f"""
import sys
class NoPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ImportError(name)
sys.meta_path.insert(0, NoPandas())
from dsroundtrip.adapters.pyarrow import ipc_files
from dsroundtrip.core.values.scalars import essence
(batch,) = ipc_files.batches(*ipc_files.shards({str(path)!r}, {{}}))
print([[essence(value) for value in row.values()] for row in batch.rows()])
"""
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    rows, _ = read(ipc_files, path)
    assert output.strip() == str([[essence(value) for value in row.values()] for row in rows])
    assert "('instant', 1002)" in output and "('time', 1001)" in output
