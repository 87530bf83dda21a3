"""litdata's and Megatron's token caches, which their real libraries wrote."""

import itertools
import json
import os
import random
import shutil

import numpy as np
import pytest

import dsroundtrip
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.worker.reading.batches import load_reader
from dsroundtrip.worker.reading.cursor import Cursor
from verify.datasets_on_disk import differences, snapshot, stored
from verify.token_caches import (
    cache_of,
    documents,
    indexed_dataset,
    litdata_cache,
    megatron_pair,
    served_blocks,
    with_id,
)

torch = pytest.importorskip("torch")

DOCUMENTS = documents()
TOKENS = sum(map(len, DOCUMENTS))
KINDS = pytest.mark.parametrize("kind", ["litdata", "megatron"])


def tokenized(rows):
    return [{"id": number, "input_ids": row, "attention_mask": [1] * len(row)} for number, row in enumerate(rows)]


def data_files(folder):
    return sorted(folder.glob("*.bin"))


def messages(run):
    return "\n".join(way.example for finding in run.findings for way in finding.ways)


def read_by_us(module, path):
    shards = list(load_reader(f"dsroundtrip.adapters.{module}").shards(str(path), {}))
    assert not any(shard.flaws or shard.doubts for shard in shards)
    return shards, [row for _, row in Cursor(shards).numbered()]


@KINDS
@pytest.mark.parametrize("name", ["rows.jsonl", "rows.parquet", "saved"])
def test_a_healthy_cache_matches_tokenized_rows(tmp_path, kind, name):
    cache = cache_of(kind, DOCUMENTS, tmp_path / "cache")
    before = snapshot(cache)
    run = dsroundtrip.verify(cache, stored(tokenized(DOCUMENTS), tmp_path, name))
    assert run.ok and not run.findings and run.verification.compared == 60
    assert run.verification.token_cache.tokens == TOKENS
    assert any("the field input_ids was compared, and not id, attention_mask" in note for note in run.notes)
    assert snapshot(cache) == before


@KINDS
@pytest.mark.parametrize("form", ["{}", "np.array({})", "torch.tensor([{}])", "{{'tokens': torch.tensor({})}}"])
def test_a_python_source_may_hold_its_ids_in_any_container(tmp_path, kind, form):
    rows = with_id(DOCUMENTS, 7, 3, 70_000)
    source = tmp_path / "source.py"
    source.write_text(f"import numpy as np, torch\nsamples = [{form.format('row')} for row in {rows}]")
    dsroundtrip.verify(cache_of(kind, rows, tmp_path / "cache"), source, out=tmp_path / "out")
    assert differences(tmp_path / "out") == [(7, "", "value")]


@KINDS
def test_the_answer_names_a_wrapped_id_and_a_lost_document(project, kind):
    rows = with_id(DOCUMENTS, 7, 3, 70_000)
    cache_of(kind, rows[:20] + rows[21:], project.folder / "cache")
    project.rows(tokenized(rows))
    output = project.run("verify", "cache", "--against", "rows.jsonl", status=1)
    assert "1 of 60 rows is damaged and 1 is missing" in output and "[3]: 70000 came back as 4464" in output
    assert "as a 16-bit dtype does to 70000" in output


def test_an_id_that_the_writer_adds_is_a_difference(project):
    cache_of("megatron", [[*row, 0] for row in DOCUMENTS], project.folder / "cache")
    project.rows(tokenized(DOCUMENTS))
    output = project.run("verify", "cache", "--against", "rows.jsonl", status=1)
    assert "--append-eod" in output and "not known" not in output


@pytest.mark.parametrize("wrong", [[1.5], [2**64 - 1], [None], "5", None])
def test_what_is_no_id_in_the_source_is_not_made_one(tmp_path, wrong):
    cache = megatron_pair([[4, 5], [-1 if wrong == [2**64 - 1] else 1]], tmp_path / "cache", np.int64)
    assert not dsroundtrip.verify(cache, [{"input_ids": [4, 5]}, {"input_ids": wrong}]).ok


def test_documents_in_another_order_pass_only_if_that_is_allowed(tmp_path):
    cache = cache_of("litdata", DOCUMENTS[30:] + DOCUMENTS[:30], tmp_path / "cache")
    source = stored(tokenized(DOCUMENTS), tmp_path, "rows.parquet")
    run = dsroundtrip.verify(cache, source)
    assert not run.ok and run.verification.moved and not run.verification.damaged
    assert dsroundtrip.verify(cache, source, unordered=True).ok
    with pytest.raises(DsroundtripError, match="use --unordered"):
        dsroundtrip.verify(cache, source, key="id")


def test_a_cache_is_a_source_too(tmp_path):
    source = cache_of("megatron", DOCUMENTS, tmp_path / "source")
    assert dsroundtrip.verify(cache_of("litdata", DOCUMENTS, tmp_path / "cache"), source).ok
    changed = stored(tokenized(with_id(DOCUMENTS, 4, 0, 1)), tmp_path, "rows.parquet")
    assert dsroundtrip.verify(changed, source).verification.damaged == 1


def test_the_field_of_the_ids_is_never_a_guess(tmp_path):
    cache = cache_of("litdata", DOCUMENTS, tmp_path / "cache")
    with pytest.raises(DsroundtripError, match=r"no field of .* holds a list of token ids. It has text"):
        dsroundtrip.verify(cache, [{"text": "words", "attention_mask": [1]}])
    pairs = [{"chosen": row, "rejected": [1]} for row in DOCUMENTS]
    with pytest.raises(DsroundtripError, match="chosen and rejected"):
        dsroundtrip.verify(cache, pairs)
    assert dsroundtrip.verify(cache, pairs, ignore=["rejected"]).ok


@KINDS
@pytest.mark.parametrize("has_source", [False, True])
@pytest.mark.parametrize("harm", [lambda file: os.truncate(file, file.stat().st_size - 2), os.remove])
def test_a_cut_or_missing_file_is_named(tmp_path, kind, has_source, harm):
    cache = cache_of(kind, DOCUMENTS, tmp_path / "cache")
    harm(file := data_files(cache)[-1])
    run = dsroundtrip.verify(cache, DOCUMENTS if has_source else None)
    assert not run.ok and run.verification.unreadable and file.name in messages(run)


@KINDS
def test_a_cache_is_read_from_s3(tmp_path, s3, kind):
    url = s3.upload(cache_of(kind, DOCUMENTS, tmp_path / "cache"))
    run = dsroundtrip.verify(url, with_id(DOCUMENTS, 7, 3, 1))
    assert (run.verification.compared, run.verification.damaged) == (60, 1)


@pytest.mark.parametrize("seed", range(6))
def test_our_documents_and_count_are_what_tokens_loader_serves(tmp_path, seed):
    chance = random.Random(seed)
    rows, block_size = documents(40, seed), chance.randint(2, 120)
    make = [lambda row: np.array(row, np.uint16), np.array, lambda row: torch.tensor(row, dtype=torch.int32)][seed % 3]
    options = {"compression": "zstd", "compression_level": "chunk"} if seed == 5 else {}
    cache = litdata_cache(map(make, rows), tmp_path / "cache", chance.randint(130, 600), **options)
    shards, ours = read_by_us("litdata.tokens", cache)
    assert [row.tolist() for row in ours] == rows
    counted = dsroundtrip.verify(cache, block_size=block_size).verification.token_cache
    expected, left = [], iter(ours)
    for shard in shards:
        ids = np.concatenate([next(left) for _ in range(shard.rows)]).tolist()
        expected += [ids[at : at + block_size] for at in range(0, len(ids) - block_size + 1, block_size)]
    served = served_blocks(cache, block_size)
    assert served == expected
    assert counted.tokens == sum(map(len, rows)) == counted.never_served + sum(map(len, served))


def test_tokens_that_are_never_served_are_counted_only_with_a_block_size(project):
    cache = cache_of("litdata", DOCUMENTS, project.folder / "cache")
    project.rows(tokenized(DOCUMENTS))
    output = project.run("verify", "cache", "--against", "rows.jsonl", status=0)
    assert "all 60 documents match rows.jsonl." in output and "add --block-size N" in output
    output = project.run("verify", "cache", "--against", "rows.jsonl", "--block-size", 64, status=0)
    unserved = TOKENS - 64 * len(served_blocks(cache, 64))
    assert f"all 60 documents match rows.jsonl; {unserved} of {TOKENS:,} tokens are never served." in output
    assert "Leave it out" in project.run("verify", "rows.jsonl", "--block-size", 64, status=2)


@pytest.mark.parametrize("second", [np.arange(8, dtype=np.int64), np.arange(8, dtype=np.int32)[None]])
def test_a_chunk_whose_blocks_are_not_its_documents_fails(tmp_path, second):
    items = [np.arange(8, dtype=np.int32), second, np.arange(8, dtype=np.int32)]
    cache = litdata_cache(items, tmp_path / "cache")
    assert served_blocks(cache, 8) != [list(range(8))] * 3
    for source in (None, [list(range(8))] * 3):
        run = dsroundtrip.verify(cache, source, block_size=8)
        assert not run.ok and "does not serve the documents" in messages(run)
        assert run.verification.token_cache is None


@pytest.mark.parametrize("first", [np.arange(0), np.arange(8)[None]])
def test_a_cache_that_tokens_loader_cannot_open_fails(tmp_path, first):
    cache = litdata_cache([first, np.arange(8)], tmp_path / "cache")
    with pytest.raises((TypeError, ValueError)):
        served_blocks(cache, 4)
    run = dsroundtrip.verify(cache)
    assert not run.ok and "TokensLoader cannot open" in messages(run)


def test_a_chunk_with_a_wrong_count_or_offset_fails(tmp_path):
    cache = cache_of("litdata", DOCUMENTS, tmp_path / "cache")
    miscounted = shutil.copytree(cache, tmp_path / "miscounted")
    index = json.loads((cache / "index.json").read_text())
    index["chunks"][1]["dim"] -= 1
    (miscounted / "index.json").write_text(json.dumps(index))
    assert "chunk-0-1.bin" in messages(dsroundtrip.verify(miscounted))
    with data_files(cache)[1].open("r+b") as file:
        file.seek(8)
        file.write(bytes(4))
    assert "offsets of its documents are damaged" in messages(dsroundtrip.verify(cache))


@pytest.mark.parametrize("seed", range(4))
def test_our_documents_are_those_of_indexed_dataset(tmp_path, monkeypatch, seed):
    library, chance = indexed_dataset(), random.Random(seed)
    monkeypatch.setattr("dsroundtrip.adapters.megatron.indexed._DOCUMENTS_IN_A_SHARD", 7)
    rows = [[*documents(chance.randint(1, 3), seed + number), *[[]] * (number % 9 == 0)] for number in range(28 + seed)]
    prefix = megatron_pair(rows, tmp_path / "corpus", [np.uint16, np.int32, np.int64, np.uint8][seed])
    dataset = library.IndexedDataset(str(prefix))
    bounds = dataset.document_indices.tolist()
    theirs = [[dataset[one].tolist() for one in range(*pair)] for pair in itertools.pairwise(bounds)]
    _, ours = read_by_us("megatron.indexed", f"{prefix}.idx")
    assert [[one.tolist() for one in (row if isinstance(row, list) else [row])] for row in ours] == theirs


@pytest.mark.parametrize("name", ["", "/corpus_text_document", "/corpus_text_document.bin", "/*.idx"])
def test_a_pair_is_named_as_megatron_takes_it(tmp_path, name):
    cache = cache_of("megatron", DOCUMENTS, tmp_path / "cache")
    assert dsroundtrip.verify(f"{cache}{name}", DOCUMENTS).ok


def test_sequences_are_compared_where_both_sides_have_them(tmp_path):
    cache = megatron_pair([[[1, 2], [3]], [[4]]], tmp_path / "corpus")
    assert dsroundtrip.verify(cache, [[[1, 2], [3]], [[4]]]).ok
    assert not dsroundtrip.verify(cache, [[[1], [2, 3]], [[4]]]).ok
    run = dsroundtrip.verify(cache, [[1, 2, 3], [4]])
    assert run.ok and any("were joined" in note for note in run.notes)


def test_a_bin_of_another_idx_fails(tmp_path):
    for name, rows in {"short": DOCUMENTS[:50], "long": DOCUMENTS}.items():
        megatron_pair(rows, tmp_path / name)
    for source, target in [("short", "x"), ("long", "short"), ("x", "long")]:
        (tmp_path / f"{source}.bin").rename(tmp_path / f"{target}.bin")
    for name in ("short", "long"):
        run = dsroundtrip.verify(tmp_path / name)
        assert not run.ok and "belongs to another .idx" in messages(run)
    run = dsroundtrip.verify(tmp_path / "short", DOCUMENTS[:50])
    assert run.ok and run.verification.token_cache.never_served == sum(map(len, DOCUMENTS[50:]))


# The header takes 34 bytes. Then come the lengths of the 60 sequences, their offsets, and the documents.
@pytest.mark.parametrize("place", [0, 17, 18, 26, 34 + 4 * 5, 34 + 240 + 8 * 5, 34 + 720 + 8 * 5 + 1, 34 + 720 + 480])
def test_a_changed_byte_of_the_idx_fails_without_a_source(tmp_path, place):
    index = cache_of("megatron", DOCUMENTS, tmp_path / "cache") / "corpus_text_document.idx"
    content = bytearray(index.read_bytes())
    content[place] ^= 4
    index.write_bytes(content)
    run = dsroundtrip.verify(index)
    assert not run.ok and index.name in messages(run)


def test_a_cut_or_missing_idx_is_named(tmp_path):
    for name in ("a", "b"):
        megatron_pair(DOCUMENTS, tmp_path / "cache" / name)
    os.truncate(tmp_path / "cache/b.idx", 100)
    assert "b.idx: ValueError: it is cut short" in messages(dsroundtrip.verify(tmp_path / "cache"))
    os.remove(tmp_path / "cache/b.idx")
    assert "b.idx" in messages(dsroundtrip.verify(tmp_path / "cache"))


def test_a_missing_pair_of_a_series_is_named(tmp_path):
    for number in (0, 1, 3):
        megatron_pair([[number]], tmp_path / f"web_{number:03}_text_document")
    assert "web_002_text_document.idx is not there" in messages(dsroundtrip.verify(tmp_path))


def test_a_stale_chunk_in_a_jobs_cache_is_found(tmp_path):
    stored_cache, copy = cache_of("litdata", DOCUMENTS, tmp_path / "data"), tmp_path / "job"
    copy.mkdir()
    assert sum(map(len, served_blocks(f"local:{stored_cache}", 8, cache_dir=str(copy))))
    assert dsroundtrip.verify(stored_cache, cache=copy).ok
    shutil.copy(cache_of("litdata", with_id(DOCUMENTS, 0, 0, 1), tmp_path / "new") / "chunk-0-0.bin", stored_cache)
    run = dsroundtrip.verify(stored_cache, cache=copy)
    assert not run.ok and run.verification.damaged == 1
