import io
from dataclasses import replace
from pathlib import Path

import pytest
from rich.console import Console

from dsroundtrip_reports.record import Row, Run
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
    print_run(records.run_of([records.finding(message="é")]), Console(file=file), None)
    file.flush()
    assert rb"\xe9" in file.buffer.getvalue()


def test_a_green_matrix_is_short_and_shows_a_fault_in_full_once():
    text = plain_text(records.matrix(), OUT)
    assert text.count("known as ragged-truncation") == text.count("known as none-to-zero") == 1
    assert "polars is not installed" in text
    assert text.splitlines()[-2].startswith("NOTHING NEW")
    assert text.endswith(str(OUT / "index.html"))
    assert len(plain_text(records.large(), OUT).splitlines()) <= 12 * 10


def test_new_comes_before_known_and_worst_first():
    kinds = {"value": "known", "order": "new", "crash": "new"}
    run = records.run_of([records.finding(kind=kind, status=status) for kind, status in kinds.items()])
    assert in_order(plain_text(run, OUT), "CRASH", "ORDER CHANGED", "silent corruption")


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
    assert 'rows 3, 41999 (from 0), field ["x"][1]' in text
    assert "Intact: litdata-envelope, parquet" in text


def test_a_long_value_is_shortened():
    found = records.finding(wrote=[Row(0, "x" * 100_000)], message="y" * 100_000)
    assert len(plain_text(records.run_of([found]), OUT)) < 2000


def test_a_bump_opens_with_its_verdict():
    text = plain_text(records.bump(), OUT)
    assert text.startswith("WORSE: litdata 0.2.67 -> litdata 0.2.76")
    assert in_order(text, "None comes back as 0", "Lists are cut short", "warning  litdata 0.2.67 cannot read")


def test_a_bump_lists_all_that_got_worse():
    run = records.bump()
    run.bump.worse.extend(replace(run.bump.worse[0], title=f"fault {number}.") for number in range(40))
    assert in_order(plain_text(run, OUT), *(f"fault {number}." for number in range(40)))


def test_a_sweep_ends_with_the_bare_requirement():
    text = printed(records.sweep())
    assert "came by 0.2.70, fixed in 0.2.71, back in 0.2.72" in text
    assert "it was yanked" in text
    assert text.splitlines()[-1] == "litdata>=0.2.67,<0.2.69"
