"""Which row is whose partner, and what is said of the rows that have none."""

import random
from collections import Counter

import pytest

from dsroundtrip.engine.plan import Progress
from dsroundtrip.engine.verifying import unordered
from dsroundtrip.engine.verifying.database import spilling_database
from verify.datasets_on_disk import MODES, edited, table, verified

ROWS = table(1000)
every_mode = pytest.mark.parametrize("mode", MODES)


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


@every_mode
def test_a_dropped_a_repeated_a_foreign_and_a_changed_row(tmp_path, mode):
    rows = edited(ROWS, 700, text="")
    foreign = {"id": -1, "text": "new", "score": -1.5, "ok": True}
    run, lines = verified(tmp_path, [*rows[:10], *rows[11:501], rows[500], *rows[501:], foreign], ROWS, mode)
    assert lines == [(10, "", "lost"), (700, "text", "value"), (500, "", "extra"), (1000, "", "extra")]
    counts = run.verification
    assert (counts.changed, counts.missing, counts.duplicated, counts.extra, counts.moved) == (1, 1, 1, 1, 0)
    assert (counts.source.rows, counts.dataset.rows, run.exit_status) == (1000, 1001, 1)


@every_mode
@pytest.mark.parametrize("rows", [ROWS[:-1], [*ROWS, ROWS[0]], [], [ROWS[0]] * 1000, edited(ROWS, 999, ok=1)])
def test_damage_at_the_ends_fails(tmp_path, mode, rows):
    assert verified(tmp_path, rows, ROWS, mode)[0].exit_status == 1


def test_a_drop_that_a_repeat_makes_up_for_is_two_lines(tmp_path):
    assert verified(tmp_path, [*ROWS[1:], ROWS[-1]], ROWS)[1] == [(0, "", "lost"), (999, "", "extra")]


def test_another_order_is_one_finding(tmp_path):
    run, lines = verified(tmp_path, shuffled(edited(ROWS, 3, score=9.5)), ROWS)
    assert lines == [(3, "score", "value"), (0, "", "order")]
    assert run.verification.moved > 990
    assert verified(tmp_path, [ROWS[1], ROWS[0], *ROWS[2:]], ROWS)[1] == [(0, "", "order"), (1, "", "order")]


@pytest.mark.parametrize("mode", ["key", "unordered"])
@pytest.mark.parametrize("name", ["rows.jsonl", "rows.py", "parts"])
def test_shuffled_rows_pass_and_each_changed_one_is_named(tmp_path, mode, name):
    for folder in ("clean", "changed"):
        (tmp_path / folder).mkdir()
    assert verified(tmp_path / "clean", shuffled(ROWS), ROWS, mode, name)[0].ok
    run, lines = verified(tmp_path / "changed", shuffled([{**row, "score": -1.0} for row in ROWS]), ROWS, mode, name)
    assert lines == [(row, "score", "value") for row in range(1000)]
    assert run.verification.fields == {"score": 1000}


def test_rows_with_nothing_to_tell_them_apart(tmp_path):
    rng = random.Random(0)
    labels = [{"label": rng.randrange(5)} for _ in range(3000)]
    damaged = [*labels[:400], *labels[401:1500], {"label": 9}, *labels[1501:2000], *labels[2003:]]
    assert Counter(kind for _, _, kind in verified(tmp_path, damaged, labels)[1]) == {"lost": 4, "value": 1}
    assert [kind for _, _, kind in verified(tmp_path, shuffled(labels), labels)[1]] == ["order"]
    assert verified(tmp_path, shuffled(labels), labels, "unordered")[0].ok


def test_a_multiset_counts_its_copies(tmp_path):
    one, two = {"id": 1}, {"id": 2}
    assert verified(tmp_path, [one, two, two], [one, one, two], "unordered")[1] == [(1, "", "lost"), (2, "", "extra")]


def test_rows_that_share_a_key_pair_by_content(tmp_path):
    rows = [{"id": row // 2, "n": row} for row in range(10)]
    run, lines = verified(tmp_path, edited(rows, 4, n=-1)[::-1], rows, "key")
    assert lines == [(4, "n", "value")] and "not unique" in run.notes[0]


def test_values_that_swapped_keys_are_not_excused_by_content(tmp_path):
    swapped = edited(edited(ROWS, 1, id=2), 2, id=1)
    assert {row for row, _, _ in verified(tmp_path, swapped, ROWS, "key")[1]} == {1, 2}


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_are_accounted_for(tmp_path, seed):
    rng = random.Random(seed)
    lost, changed, repeated = (set(rng.sample(range(start, 1000, 6), rng.randrange(40))) for start in (0, 2, 4))
    rows = [{**row, "score": -1.0} if row["id"] in changed else row for row in ROWS if row["id"] not in lost]
    rows = [row for row in rows for _ in range(1 + (row["id"] in repeated))]
    mode = list(MODES)[seed % 3]
    run, lines = verified(tmp_path, rows if mode == "position" else shuffled(rows), ROWS, mode)
    assert {row for row, _, kind in lines if kind == "lost"} == lost
    assert {row for row, _, kind in lines if kind == "value"} == changed
    assert run.verification.duplicated == len(repeated) == len(lines) - len(lost) - len(changed)


@pytest.mark.parametrize("mode", ["key", "unordered"])
def test_in_any_order_only_the_last_rows_may_have_moved_or_changed(tmp_path, mode):
    rows = table()
    swapped = [*rows[:-2], rows[-1], rows[-2]]
    for number, (dataset, lines) in enumerate(
        [(rows, []), (swapped, []), (edited(rows, 299, score=-1.0), [(299, "score", "value")])]
    ):
        (folder := tmp_path / str(number)).mkdir()
        run, found = verified(folder, dataset, rows, mode)
        assert (run.exit_status, found, run.verification.compared) == (len(lines), lines, 300)


def test_each_pass_after_the_first_says_which_it_is(tmp_path, monkeypatch):
    said = []

    def note(self, done, total, doing, seconds):
        if total:
            said.append(doing)

    monkeypatch.setattr(Progress, "advance_rows", note)
    verified(tmp_path, shuffled(ROWS), ROWS, "key")
    assert [*dict.fromkeys(said)] == ["Comparing", "Reading both sides (pass 2)", "Comparing (pass 3)"]


def test_a_statement_that_does_not_fit_gets_more_memory(tmp_path):
    with spilling_database(tmp_path, megabytes=4) as database:
        database.make(
            "counts", "FROM range(1000000)", "SELECT range % 300000, count(*) AS rows FROM previous GROUP BY 1"
        )
        assert database.value("SELECT sum(rows) FROM counts") == 1_000_000
        assert database.megabytes > 4


TOKENS = [{"id": row, "tokens": list(range(1000 + row, 1030 + row))} for row in range(20)]


@every_mode
def test_wrong_ints_in_a_long_list_are_named(tmp_path, mode):
    damaged = edited(TOKENS, 7, tokens=[*TOKENS[7]["tokens"][:-4], 0, 0, 5, 6])
    run, lines = verified(tmp_path, damaged, TOKENS, mode)
    assert (lines, run.exit_status) == ([(7, "tokens", "value")], 1)


@pytest.mark.parametrize("mode", ["key", "unordered"])
def test_shuffled_long_lists_pass(tmp_path, mode):
    assert verified(tmp_path, shuffled(TOKENS), TOKENS, mode)[0].ok


def test_a_long_list_that_is_stored_as_a_narrower_array_is_named(project):
    project.file(
        "data.py", f"import numpy as np\nsamples = [{{**r, 'tokens': np.int32(r['tokens'])}} for r in {TOKENS}]"
    )
    project.run("verify", "data.py", "--against", project.rows(TOKENS), status=1)
    assert set(project.kinds) == {"type", "dtype"}


def test_a_run_that_is_stopped_while_it_pairs_says_what_it_had_reached(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(unordered, "pair_in_order", interrupt)
    run, _ = verified(tmp_path, ROWS[3:], ROWS)
    assert (run.exit_status, run.verification.missing) == (2, 3)
    said = "stopped while it paired the rows, after reading 1,000 of the source and 997 of the dataset. So far: 3 rows"
    summary = (tmp_path / "out" / "summary.md").read_text().replace("\\", "")
    assert said in summary and "Each was compared" not in summary
