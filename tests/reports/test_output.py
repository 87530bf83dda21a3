import ast
import errno
import hashlib
import json
import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from dsroundtrip_reports import output
from dsroundtrip_reports.output import InTheWay, withdraw, write_reports
from dsroundtrip_reports.ownership import EARLIER_RECORD, MANIFEST, NAMES
from dsroundtrip_reports.storage import RecordError, load
from reports import records


def with_scripts(**scripts):
    return records.run_of([], scripts=scripts)


def test_every_report_is_written(tmp_path):
    run, out = records.matrix(), tmp_path / "a" / "b"
    write_reports(run, out)
    assert {p.name for p in out.iterdir()} == {"run.json", "index.html", "summary.md", "junit.xml", "repro", MANIFEST}
    assert {p.stem: p.read_text() for p in (out / "repro").iterdir()} == run.scripts
    assert load(out / "run.json") == run


def test_differences_are_listed_for_a_users_rows_and_never_left_from_an_earlier_run(tmp_path):
    write_reports(records.samples(), tmp_path)
    lines = list(map(json.loads, (tmp_path / "differences.jsonl").read_text().splitlines()))
    assert lines == [{"adapter": "litdata", "row": row, "field": "x", "kind": "lost"} for row in (3, 41_999)]
    write_reports(records.matrix(), tmp_path)
    assert not (tmp_path / "differences.jsonl").exists()


def test_only_its_own_untouched_scripts_are_removed(tmp_path):
    write_reports(with_scripts(stale="1", edited="2", kept="3", gone="4"), tmp_path)
    (tmp_path / "repro/edited.py").write_text("mine now")
    (tmp_path / "repro/mine.py").write_text("1")
    (tmp_path / "repro/gone.py").unlink()
    (tmp_path / "notes.txt").write_text("mine")
    for _ in range(2):
        write_reports(with_scripts(kept="5"), tmp_path)
        assert {path.stem for path in (tmp_path / "repro").iterdir()} == {"edited", "mine", "kept"}
    assert (tmp_path / "notes.txt").exists()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


ONE = hashlib.sha256(b"1").hexdigest()


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "{",
        lambda text: "[]",
        lambda text: json.dumps({"../mine": ONE}),
        lambda text: text.replace("repro/old.py", "repro/../mine.py"),
    ],
)
def test_a_damaged_manifest_deletes_nothing_of_the_users(tmp_path, damage):
    write_reports(with_scripts(old="1"), tmp_path)
    (tmp_path / "mine.py").write_text("1")
    (tmp_path / MANIFEST).write_text(damage((tmp_path / MANIFEST).read_text()))
    write_reports(with_scripts(), tmp_path)
    assert (tmp_path / "mine.py").exists()


@pytest.mark.parametrize("name", [*NAMES, "repro", "cases"])
@pytest.mark.parametrize("is_reused", [False, True])
@pytest.mark.parametrize("sort", ["file", "link", "broken link"])
def test_what_the_user_put_at_any_name_of_ours_stops_the_write(tmp_path, name, is_reused, sort):
    (out := tmp_path / "out").mkdir()
    if is_reused:
        write_reports(with_scripts(), out)
        (out / "repro").rmdir()
    (tmp_path / "mine").write_text("mine")
    (out / name).unlink(missing_ok=True)
    if sort == "file":
        (out / name).write_text("mine")
    else:
        (out / name).symlink_to(tmp_path / ("mine" if sort == "link" else "nothing"))
    before = contents(tmp_path)
    with pytest.raises(InTheWay, match=str(out / name)):
        write_reports(with_scripts(a="1"), out, cases={"a": "{}"})
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", sorted(set(NAMES) - {EARLIER_RECORD}))
def test_an_edited_report_is_neither_withdrawn_nor_replaced(tmp_path, name):
    write_reports(records.samples(), tmp_path)
    (tmp_path / name).write_bytes(edited := (tmp_path / name).read_bytes() + b" ")
    withdraw(tmp_path, "check")
    with pytest.raises(InTheWay, match=name):
        write_reports(records.samples(), tmp_path)
    assert (tmp_path / name).read_bytes() == edited


def test_a_script_or_case_of_the_users_keeps_its_name_and_ours_goes_beside_it(tmp_path):
    write_reports(with_scripts(a="1", b="1"), tmp_path, cases={"a": "1"})
    for name in ("repro/a.py", "cases/a.json"):
        (tmp_path / name).write_text("mine")
    for _ in range(2):
        write_reports(with_scripts(a="2", b="2"), tmp_path, cases={"a": "2"}, inputs=["repro/b.py"])
        found = {str(path.relative_to(tmp_path)): path.read_text() for path in tmp_path.glob("*/*")}
        ours = dict.fromkeys(["repro/a.2.py", "repro/b.2.py", "cases/a.2.json"], "2")
        assert found == {"repro/a.py": "mine", "repro/b.py": "1", "cases/a.json": "mine", **ours}
    assert all(name in " ".join(load(tmp_path / "run.json").notes) for name in ours)


@pytest.mark.parametrize("manifest", [None, json.dumps({"old": ONE})])
def test_a_folder_of_an_earlier_release_or_without_its_hidden_file_is_reused(tmp_path, manifest):
    def write():
        write_reports(replace(records.samples(), scripts={"old": "1"}), tmp_path)
        (tmp_path / MANIFEST).write_text(manifest) if manifest else (tmp_path / MANIFEST).unlink()

    write()
    write_reports(with_scripts(), tmp_path)
    assert not list(tmp_path.glob("repro/*")) and not (tmp_path / "differences.jsonl").exists()
    write()
    (tmp_path / "summary.md").write_text("## Our results\n")
    os.utime(tmp_path / "index.html", (time.time() + 3600,) * 2)  # As an edit would.
    with pytest.raises(InTheWay, match=r"summary.md, .*index.html, which"):
        write_reports(with_scripts(), tmp_path)


def test_a_record_that_the_user_keeps_is_replaced_only_to_render_it_again(tmp_path):
    write_reports(run := records.matrix(), tmp_path / "first")
    (tmp_path / "first/run.json").rename(tmp_path / "run.json")
    with pytest.raises(InTheWay):
        write_reports(with_scripts(), tmp_path)
    write_reports(run, tmp_path, inputs=["run.json"])
    assert load(tmp_path / "run.json") == run


def test_wherever_the_disk_fills_no_pass_is_left_and_the_folder_can_be_used_again(tmp_path, monkeypatch):
    passing, real_open = records.run_of([]), Path.open
    assert passing.ok
    for room in range(12):
        write_reports(passing, tmp_path)
        passed, left = set(contents(tmp_path).values()), iter(range(room))

        def opening(path, mode="r", *more, left=left, **options):
            if "r" not in mode and next(left, None) is None:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real_open(path, mode, *more, **options)

        with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
            patch.setattr(Path, "open", opening)
            withdraw(tmp_path, "check")
            write_reports(passing, tmp_path)
        assert load(tmp_path / EARLIER_RECORD) == passing
        standing = (tmp_path / name for name in NAMES if name != EARLIER_RECORD)
        assert not [path for path in standing if path.exists() and path.read_bytes() in passed]
        assert not list(tmp_path.glob(".dsrt-*"))
        output.require_free(tmp_path)


def test_an_id_cannot_leave_the_directory(tmp_path):
    with pytest.raises(RecordError, match="not a plain file name"):
        write_reports(with_scripts(**{"../x": ""}), tmp_path)


def test_a_script_keeps_its_values_whole(tmp_path):
    value = "\x00\x1b\ud800é" + "x" * 100_000
    write_reports(with_scripts(a=f'"{value}"\n'), tmp_path)
    assert ast.literal_eval((tmp_path / "repro/a.py").read_text(encoding="utf-8")) == value


def test_an_unusable_directory_raises_oserror(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OSError):
        write_reports(with_scripts(), tmp_path / "file")
