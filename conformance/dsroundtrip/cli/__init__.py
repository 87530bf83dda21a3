"""The command line. Each command imports the engine only when it runs, so that `--help` answers at once."""

import contextlib
import gc
import io
import os
import signal
import sys
import traceback

import click

import dsroundtrip
from dsroundtrip.cli import audit, cache, check, explore, failing, faults, matrix, report, repro, seal, verify, versions
from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.environments.credentials import redact


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(dsroundtrip.__version__, prog_name="dsroundtrip")
def commands() -> None:
    """Do the samples I write come back the same, on these library versions?

    \b
    Which storage keeps my data?    check --samples FILE
    Is my stored dataset intact?    verify DATASET --against SOURCE
    Will I know, without a source?  seal DATASET FILE.seal
    Can I upgrade?                  bump OLD NEW
    Is my training loader right?    audit FILE.py:FUNCTION --ranks N
    Is my own store right?          check --adapter FILE.py

    Exit status: 0 nothing unexpected, 1 an unexpected difference, 2 something could not be run or checked.
    """


for command in (
    matrix.matrix,
    check.check,
    verify.verify,
    seal.seal,
    audit.audit,
    versions.bump,
    versions.sweep,
    faults.faults,
    repro.repro,
    explore.explore,
    report.report,
    cache.cache,
):
    commands.add_command(command)


def main() -> None:
    gc.set_threshold(100_000)  # A run keeps all its outcomes, and each collection of them stops every session.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread for each core, to no use.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    status = run()
    gc.freeze()  # Python would look through all that the run kept, several times, as it exits.
    sys.exit(status)


def run() -> int:
    """Runs the command in `sys.argv`, and gives its exit status."""
    try:
        return _invoke()
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        _print_error(shown.getvalue().rstrip())
    except click.Abort:
        _complain("interrupted")
    except DsroundtripError as error:
        _complain(str(error))
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:  # Exit status 1 would pass for a finding.
        _complain(f"dsroundtrip itself failed; please report this:\n{traceback.format_exc()}")
    return 2


def _invoke() -> int:
    try:
        return commands.main(prog_name="dsroundtrip", standalone_mode=False) or 0
    except Exception:
        with contextlib.suppress(OSError):  # On a full disk it removes the reports, and cannot write others.
            failing.withdraw_reports(sys.argv[1:], commands)
        raise


def _complain(message: str) -> None:
    _print_error(f"Error: {message}")


def _print_error(text: str) -> None:
    from dsroundtrip_reports.wrapping import wrapped  # It imports rich, which `--help` does without.

    click.echo(wrapped(redact(text)), err=True)
