"""What the libraries owe over a dataset's life: whole writes, whole epochs, and resumes that change nothing."""

import pytest
from hypothesis import Phase, given, settings

from dsroundtrip import assert_history
from dsroundtrip_strategies import histories

# A known fault need not be shrunk again: `dsroundtrip repro` has its smallest case.
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=10, phases=[Phase.generate])
LITDATA, DATASETS = pytest.mark.needs("litdata", "torch"), pytest.mark.needs("datasets")


def in_one_process(history):
    return [{**step, "workers": 0} if step["do"] == "load" else step for step in history]


def has_a_row_for_everyone(history):
    """A CombinedStreamingDataset raises on a rank that gets no row of one of its datasets."""
    return history[0]["rows"] >= 2 * history[1]["batch_size"] * history[1]["world_size"]


def resumed_once(history):
    """After the first batch of two or more, in a dataset of one chunk."""
    write, load = history[0], {"do": "load", "batch_size": history[1]["batch_size"]}
    rows = max(write["rows"], 2 * load["batch_size"] + 1)
    return [{**write, "rows": rows, "chunk_size": rows}, load, {"do": "take", "batches": 1}, {"do": "resume"}]


@pytest.mark.parametrize("adapter", [pytest.param("litdata", marks=LITDATA), pytest.param("datasets", marks=DATASETS)])
@SEEDED
@given(histories("history-epochs", "history-ranks").filter(has_a_row_for_everyone).map(in_one_process))
def test_each_epoch_holds_each_row_once(adapter, history):
    assert_history(adapter, history)


@DATASETS
@pytest.mark.fault("datasets<5.0.1", "map or filter skips the rest of an Arrow batch")
@SEEDED
@given(histories("history-resume").map(resumed_once))
def test_one_resume_of_an_iterable_dataset_changes_nothing(history):
    assert_history("datasets", history)


@LITDATA
@SEEDED
@given(histories("history-resume").map(resumed_once))
def test_one_resume_of_a_streaming_loader_changes_nothing(history):
    assert_history("litdata", history)


@LITDATA
@pytest.mark.fault("litdata<0.2.68 !tqdm", "merge_datasets raises TypeError")
@SEEDED
@given(histories("history-merge").map(lambda history: history[:2]).filter(lambda it: it[1]["parts"][0]["rows"]))
def test_merged_datasets_hold_each_part_in_order(history):
    size = history[0]["chunk_size"]
    assert_history("litdata", [history[0], {"do": "merge", "parts": [{**history[1]["parts"][0], "chunk_size": size}]}])


@DATASETS
@SEEDED
@given(histories("history-merge", "history-overwrite", "history-derive"))
def test_datasets_that_are_made_from_others_hold_the_right_rows(history):
    assert_history("datasets", history)


@DATASETS
@pytest.mark.fault("datasets", "save_to_disk replaces the shards one by one")
@SEEDED
@given(histories("history-rerun"))
def test_a_killed_save_leaves_the_old_dataset_the_new_one_or_none(history):
    assert_history("datasets", history)


@LITDATA
@pytest.mark.fault("litdata", "optimize does not notice that a worker was killed")
@SEEDED
@given(histories("history-rerun"))
def test_optimize_returns_only_with_every_row(history):
    assert_history("litdata-optimize", history)
