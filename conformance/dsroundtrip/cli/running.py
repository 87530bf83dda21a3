"""What the commands do around a run: show its progress, write its reports and print it."""

import contextlib
import os
import shlex
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Unpack

import rich.progress
from rich.table import Column
from rich.text import Text

from dsroundtrip.cli.consoles import console
from dsroundtrip.cli.options import Shared
from dsroundtrip.commands.planning import RunOptions
from dsroundtrip.commands.report_folder import ReportFolder
from dsroundtrip.commands.settings import Settings, project_settings
from dsroundtrip.engine.plan import Progress
from dsroundtrip.runtime.environments.credentials import redact
from dsroundtrip_reports.record import Run
from dsroundtrip_reports.terminal import print_run
from dsroundtrip_reports.text import duration

_SECONDS_BEFORE_A_LINE = 20
_SECONDS_BEFORE_A_RATE = 3
# Some CI services end a job that has been silent for ten minutes.
_MOST_SILENCE = 300


class _ProgressBar(Progress):
    """A bar on a terminal. A log gets a line now and then, and ever more rarely."""

    def __init__(self, bar: rich.progress.Progress) -> None:
        self._bar = bar
        self._task = bar.add_task("Starting", total=None)
        self._started = self._last_line = time.monotonic()

    def say(self, text: str) -> None:
        self._bar.console.print(Text(text, style="dim"), soft_wrap=True)

    def describe(self, doing: str) -> None:
        self._bar.update(self._task, description=doing)
        self._log(doing, _SECONDS_BEFORE_A_LINE)

    def advance(self, done: int, total: int, doing: str) -> None:
        self._bar.update(self._task, completed=done, total=total, description=doing)
        self._log(f"{done / max(total, 1):.0%} done. {doing}", _SECONDS_BEFORE_A_LINE)

    def advance_rows(self, done: int, total: int | None, doing: str, seconds: float) -> None:
        rate = done / max(seconds, 1e-3)
        text = f"{doing}: {done:,}{f' of {total:,}' if total else ''} rows, {rate:,.0f} rows/s" if done else doing
        if total and done:
            text += f", {duration((total - done) / rate)} left"
        self._bar.update(self._task, completed=done, total=total, description=text)
        if done and seconds > 1:
            self._log(text, _SECONDS_BEFORE_A_RATE)

    def _log(self, text: str, least_wait: float) -> None:
        wait = min(max(2 * (self._last_line - self._started), least_wait), _MOST_SILENCE)
        if self._bar.disable and time.monotonic() - self._last_line > wait:
            self._last_line = time.monotonic()
            self.say(text)


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    errors = console(stderr=True)
    columns = (
        rich.progress.BarColumn(bar_width=20),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        # Last, so that the bar stays in its place as the words change.
        rich.progress.TextColumn("{task.description}", markup=False, table_column=Column(overflow="ellipsis")),
    )
    bar = rich.progress.Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
    with contextlib.nullcontext() if bar.disable else bar:
        yield _ProgressBar(bar)


def request(command: str, shown: Progress, settings: Settings | None = None, **options: Unpack[Shared]) -> RunOptions:
    arguments = [redact(word) for word in sys.argv[1:]]
    # A wrapper such as nox says how it was called, and adds an --out of its own.
    wrapper = os.environ.get("DSROUNDTRIP_COMMAND")
    typed = [word for word in arguments[3 if wrapper else 0 :] if word != "--update"]
    update = f"{wrapper or 'dsroundtrip'} {shlex.join([*typed, '--update'])}"
    return RunOptions(
        command, settings or project_settings(), arguments=arguments, update_command=update, progress=shown, **options
    )


def take(out: Path, request: RunOptions) -> ReportFolder:
    given = [*request.adapters, *request.samples, *request.like, request.baseline]
    return ReportFolder.take(out, request.command, given, request.settings)


def finish(
    run: Run, folder: ReportFolder, cases: Mapping[str, str] = {}, differences: Iterator[bytes] | None = None
) -> int:
    if run.seed is not None and not any(word.startswith("--seed") for word in run.arguments):
        run.arguments += ["--seed", str(run.seed)]
    folder.write(run, differences, cases)
    return show(run, folder.path)


def show(run: Run, out: Path | None) -> int:
    print_run(run, console(), out)
    return run.exit_status
