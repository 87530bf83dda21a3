import io
from dataclasses import replace
from pathlib import Path

import pytest
from rich.console import Console

from dsroundtrip_reports.record import Fault, Release, Row, Run, Sweep, Unseen
from dsroundtrip_reports.terminal import plain_text, print_run
from reports import records

OUT = Path("a-directory-with-a-long-name/" * 3)


def printed(run, **options):
    console = Console(file=io.StringIO(), width=40, **options)
    print_run(run, console, OUT)
    return console.file.getvalue()


def in_order(text, *parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


@pytest.mark.parametrize("make", records.ALL)
def test_piped_output_is_plain_unwrapped_and_never_markup(make):
    for run in (make(), records.hostile(make())):
        text = printed(run, force_terminal=False)
        assert text == plain_text(run, OUT) + "\n"
        assert text.replace("\n", "").isprintable()
    assert "[bold red]x[/] [/nope] :smile:" in text
    assert r"\x1b[2J" in text


def test_no_color_is_plain_on_a_terminal_too():
    options = {"force_terminal": True, "color_system": "standard"}
    assert "\x1b[" in printed(records.failing(), no_color=False, **options)
    assert "\x1b[" not in printed(records.failing(), no_color=True, **options)


def test_an_ascii_console_gets_escapes():
    file = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    print_run(records.run_of([records.finding(title="é")]), Console(file=file), None)
    file.flush()
    assert rb"\xe9" in file.buffer.getvalue()


def test_a_green_matrix_is_short_and_shows_each_cause_once_with_ordinary_use_first():
    text = plain_text(records.matrix(), OUT)
    assert text.startswith("With a plain write and read, litdata harms some samples")
    assert text.count("Lists are cut") == text.count("None comes back as 0") == 1
    assert in_order(text, "litdata-envelope takes", "Lists are cut", "litdata<0.2.74", "Only if you", "reuse one dict")
    assert "polars is not installed" in text
    assert text.splitlines()[-2].startswith("NOTHING NEW")
    assert text.endswith(str(OUT / "index.html"))
    assert len(plain_text(records.large(), OUT).splitlines()) <= 50


def test_a_failing_run_shows_what_is_new_worst_first():
    kinds = {"value": "known", "order": "new", "crash": "new"}
    run = records.run_of([records.finding(kind=kind, status=status) for kind, status in kinds.items()])
    assert in_order(plain_text(run, OUT), "  breaks", "  converts", "1 known or allowed cause", "--allow converts")


def test_nothing_is_called_safe_or_intact_that_was_not_checked():
    for run in (records.run_of([]), replace(records.samples(), findings=[])):
        assert "intact" in plain_text(run, OUT)
        for doubt in ({"complete": False}, {"routes": ["index"]}):
            assert not {"intact", "safe"} & set(plain_text(replace(run, **doubt), OUT).replace(".", " ").split())


def test_gate_failures_and_errors_end_the_output():
    parts = (
        "GATE FAILED",
        "3 cases no longer fail",
        "dsroundtrip matrix --update",
        "ERROR: the worker",
        "COULD NOT RUN",
    )
    assert in_order(plain_text(records.broken(), OUT), *parts)


def test_a_run_that_did_not_finish_is_never_green():
    assert "No case was run" in plain_text(Run("check"), None)
    assert "INCOMPLETE" in plain_text(replace(records.matrix(), complete=False), None)


def test_samples_name_the_rows_the_field_and_the_safe_adapters():
    text = plain_text(records.samples(), OUT)
    assert text.startswith("Your 50,000 rows are intact with a plain write and read, in litdata-envelope and parquet.")
    assert in_order(text, "x: cut short in 2 of 50,000 rows", "[5, 6, 7] came back as [5]", "Use the envelope")
    assert "[1, 2]" not in text


def test_a_long_value_is_shortened():
    found = records.finding(wrote=[Row(0, "x" * 100_000)], message="y" * 100_000, status="new")
    assert len(plain_text(records.run_of([found]), OUT)) < 2000


def test_a_bump_opens_with_its_verdict():
    text = plain_text(records.bump(), OUT)
    assert text.startswith("WORSE: litdata 0.2.67 -> litdata 0.2.76")
    assert in_order(
        text,
        "None comes back as 0",
        "still there for others",
        "Lists are cut short",
        "warning  litdata 0.2.67 cannot read",
    )


def test_a_bump_lists_all_that_got_worse():
    run = records.bump()
    run.bump.worse.extend(replace(run.bump.worse[0], title=f"fault {number}.") for number in range(40))
    assert in_order(plain_text(run, OUT), *(f"fault {number}." for number in range(40)))


def test_a_sweep_ends_with_the_bare_requirement():
    text = printed(records.sweep())
    assert "came by 0.2.70, fixed in 0.2.71, back in 0.2.72" in text
    assert "it was yanked" in text
    assert text.splitlines()[-1] == "litdata>=0.2.67,<0.2.69"


@pytest.mark.parametrize(
    ("unseen", "mark", "said"),
    [
        (Unseen(0, 3, "refused"), "?", "hidden in 2 where the write raises, not fixed"),
        (Unseen(0, 3, "not run"), "?", "hidden in 2 where that was not run, not fixed"),
        (Unseen(29, 1, "crash"), "~", "fixed in 2 for 29 cases and hidden for 1 where the process dies"),
        (Unseen(29, is_known=True), "~", "fixed in 2 for these samples but known to remain for others"),
    ],
)
def test_a_sweep_says_how_much_of_a_fault_it_saw_fixed(unseen, mark, said):
    releases = [Release(version, version, "no worse") for version in "123"]
    fault = Fault("Lists are cut", "store", "lost", {"1": "cut"}, unseen={"2": unseen, "3": unseen})
    text = plain_text(replace(records.sweep(), sweep=Sweep("store", releases, [fault], "store")), None)
    assert f"#{mark}{mark} " in text and f"already in 1, {said}\n" in text


def test_a_refusal_is_hidden_by_another_error():
    releases = [Release(version, version, "no worse") for version in "12"]
    fault = Fault("The write raises KeyError", "store", "refused", {"1": "key"}, unseen={"2": Unseen(0, 3, "refused")})
    text = plain_text(replace(records.sweep(), sweep=Sweep("store", releases, [fault], "store")), None)
    assert "hidden in 2 where the write raises another error, not fixed" in text
