"""part-0 to part-11 are in one order by their numbers, and in another by the text of their names."""

import pytest

import dsroundtrip
from verify.datasets_on_disk import differences, edited, pa, stored, table

dataset = pytest.importorskip("pyarrow.dataset")


def parts(rows, folder):
    """Also their rows, as pyarrow reads them."""
    size = len(rows) // 12
    options = {"max_rows_per_file": size, "max_rows_per_group": size, "use_threads": False}
    dataset.write_dataset(pa.Table.from_pylist(rows), folder, format="parquet", **options)
    return dataset.dataset(folder).to_table().to_pylist()


@pytest.mark.parametrize("rows", [table(60), [{"label": number % 7 % 3} for number in range(60)]], ids=["ids", "alike"])
def test_either_true_order_passes_and_the_answer_says_which(tmp_path, rows):
    served = parts(rows, folder := tmp_path / "parts")
    assert served != rows
    run = dsroundtrip.verify(folder, stored(rows, tmp_path))
    assert run.exit_status == 0 and "would read part-10.parquet before part-2.parquet" in " ".join(run.notes)
    for sides in ((folder, stored(served, tmp_path)), (stored(served, tmp_path), folder)):
        run = dsroundtrip.verify(*sides)
        assert run.exit_status == 0 and "with part-10.parquet before part-2.parquet" in " ".join(run.notes)


def test_damage_is_found_in_the_libraries_order_too(tmp_path):
    served = parts(table(60), folder := tmp_path / "parts")
    dsroundtrip.verify(stored(edited(served, 12, score=-1.0), tmp_path), folder, out=tmp_path / "out")
    assert differences(tmp_path / "out") == [(12, "score", "value")]
    swapped = [*served[5:10], *served[:5], *served[10:]]
    run = dsroundtrip.verify(stored(swapped, tmp_path), folder)
    assert run.exit_status == 1 and 5 <= run.verification.moved <= 10
