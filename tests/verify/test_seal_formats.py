"""Each format can be sealed, and a file of it that is cut or gone is the one to fetch again."""

import datetime as dt
import io
import shutil

import numpy as np
import pytest

import dsroundtrip
from verify import stored_tables
from verify.datasets_on_disk import WRITERS, pa, pq, stored, table
from verify.hub_folders import write_card
from verify.token_caches import cache_of, documents, megatron_pair

ROWS = table(150)


def picture(number):
    file = io.BytesIO()
    pytest.importorskip("PIL.Image").new("RGB", (4, 4), (number, 0, 0)).save(file, "JPEG", comment=b"first")
    return file.getvalue()


def images(path):
    for number in range(4):
        (path / f"class-{number % 2}").mkdir(parents=True, exist_ok=True)
        (path / f"class-{number % 2}/{number}.jpg").write_bytes(picture(60 * number))


def tars(path):
    path.mkdir()
    with pytest.importorskip("webdataset").ShardWriter(str(path / "shard-%03d.tar"), maxcount=3, verbose=0) as writer:
        for number in range(6):
            writer.write({"__key__": f"{number}", "jpg": picture(number), "cls": number})


def arrays(path):
    path.mkdir()
    for number in range(2):
        np.save(path / f"shard-{number}.npy", np.arange(12.0).reshape(4, 3) + number / 2)


def megatron(path):
    for number in range(2):
        megatron_pair(documents(6, seed=number), path / f"corpus-{number}")


def hub_text(path):
    write_card(path, "configs:\n- config_name: default\n  data_files: '*.jsonl'\n")
    for number in range(2):
        WRITERS["rows.jsonl"](ROWS[75 * number : 75 * number + 75], path / f"part-{number}.jsonl")


# Each with a pattern for the files that hold its rows.
FORMATS = {
    "litdata-zstd": (lambda path: WRITERS["litdata-zstd"](ROWS, path), "chunk-*"),
    "saved": (lambda path: WRITERS["saved"](ROWS, path), "*.arrow"),
    "partitions": (lambda path: pq.write_to_dataset(pa.Table.from_pylist(ROWS), path, ["ok"]), "*/*.parquet"),
    "delta": (lambda path: stored_tables.delta(stored_tables.rows(), path), "year=*/*.parquet"),
    "lance": (lambda path: stored_tables.lance(ROWS, path), "data/*"),
    "npy": (arrays, "*.npy"),
    "tars": (tars, "*.tar"),
    "images": (images, "*/*.jpg"),
    "litdata tokens": (lambda path: cache_of("litdata", documents(30), path), "chunk-*"),
    "megatron": (megatron, "*.bin"),
    "hub text": (hub_text, "*.jsonl"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_copy_passes_and_its_cut_or_missing_file_is_named(tmp_path, name):
    write, pattern = FORMATS[name]
    write(tmp_path / "data")
    dsroundtrip.seal(tmp_path / "data", seal := tmp_path / "data.seal")
    copy = shutil.copytree(tmp_path / "data", tmp_path / "copy")
    run = dsroundtrip.verify(copy, seal)
    assert run.ok and run.verification.seal.has_sealed_files and not run.verification.seal.harmless
    file = max(copy.glob(pattern))
    for spoil, state in ((lambda: file.write_bytes(file.read_bytes()[:30]), "changed"), (file.unlink, "missing")):
        spoil()
        run = dsroundtrip.verify(copy, seal)
        assert run.exit_status == 1
        assert [(one.name, one.state) for one in run.verification.seal.at_fault] == [
            (str(file.relative_to(copy)), state)
        ]


def test_an_image_counts_by_its_bytes_in_a_folder_and_in_a_column(tmp_path):
    datasets = pytest.importorskip("datasets")
    images(tmp_path / "data")
    dsroundtrip.seal(tmp_path / "data", seal := tmp_path / "data.seal")
    files = sorted((tmp_path / "data").glob("*/*.jpg"))
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(names=["class-0", "class-1"]))
    for comment, damaged in ((b"first", 0), (b"other", 1)):  # It changes no pixel.
        files[1].write_bytes(files[1].read_bytes().replace(b"first", comment))
        columns = {"image": [file.read_bytes() for file in files], "label": [0, 0, 1, 1]}
        datasets.Dataset.from_dict(columns, features).to_parquet(copy := tmp_path / f"{damaged}.parquet")
        for one in (copy, tmp_path / "data"):
            run = dsroundtrip.verify(one, seal)
            assert (run.exit_status, run.verification.damaged) == (damaged, damaged)


def test_a_csv_is_sealed_as_text_and_may_be_renamed(tmp_path):
    dsroundtrip.seal(stored(ROWS, tmp_path, "rows.csv"), seal := tmp_path / "data.seal")
    assert dsroundtrip.verify(stored(ROWS, tmp_path, "rows.tsv"), seal).ok
    (tmp_path / "copy.csv").write_bytes((tmp_path / "rows.csv").read_bytes().replace(b"\n7,", b"\n07,"))
    run = dsroundtrip.verify(tmp_path / "copy.csv", seal)
    assert run.verification.fields == {"id": 1} and run.verification.seal.at_fault[0].state == "changed"


def test_a_column_of_files_counts_alike_whether_or_not_a_side_declares_it(tmp_path):
    datasets = pytest.importorskip("datasets")
    images(tmp_path / "data")
    entries = [{"bytes": file.read_bytes(), "path": file.name} for file in sorted(tmp_path.glob("data/*/*.jpg"))]
    features = datasets.Features(image=datasets.Image(), meta={"scans": [datasets.Image()]})

    def write(name, entries):
        """Once with its features, and once as polars or Spark would copy it."""
        rows = [{"image": entry, "meta": {"scans": [entry]}} for entry in entries]
        datasets.Dataset.from_list(rows, features).to_parquet(declared := tmp_path / f"{name}.parquet")
        pq.write_table(pa.Table.from_pylist(rows), bare := tmp_path / f"{name}-bare.parquet")
        return declared, bare

    intact, damaged = write("intact", entries), write("damaged", [*entries[:3], {**entries[3], "bytes": b"other"}])
    for own, other in ((0, 1), (1, 0)):
        dsroundtrip.seal(intact[own], seal := tmp_path / f"{own}.seal")
        assert dsroundtrip.verify(intact[other], seal).ok
        assert dsroundtrip.verify(damaged[other], seal).verification.fields == {"image": 1, "meta": 1}


@pytest.mark.parametrize("name", ["rows.parquet", "rows.py"])
def test_partitions_are_read_as_the_types_that_were_sealed(tmp_path, name):
    rows = [{"id": row, "day": dt.date(2024, 1, 1 + row // 2), "meta": {"secret": row}} for row in range(4)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "rows.parquet")
    (tmp_path / "rows.py").write_text(f"import datetime\nsamples = {rows!r}")
    dsroundtrip.seal(tmp_path / name, seal := tmp_path / "rows.seal")
    assert b"secret" not in seal.read_bytes()
    pq.write_to_dataset(pa.Table.from_pylist(rows), copy := tmp_path / "copy", partition_cols=["day"])
    assert dsroundtrip.verify(copy, seal).ok
    (copy / "day=2024-01-02").rename(copy / "day=2024-01-03")
    assert dsroundtrip.verify(copy, seal).verification.fields == {"day": 2}


def test_a_seal_of_rows_without_an_order_asks_for_none(tmp_path):
    rows = [{"id": row, "part": row % 2} for row in range(4)]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "data", partition_cols=["part"])
    dsroundtrip.seal(tmp_path / "data", seal := tmp_path / "data.seal")
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "copy.parquet")
    assert dsroundtrip.verify(tmp_path / "copy.parquet", seal).ok
