"""Withdraws the earlier reports after a command has failed, which may be before its options were understood."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

import click

from dsroundtrip.cli import options
from dsroundtrip.core.errors import DsroundtripError


@click.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, type=click.UNPROCESSED)
@click.option("--matrix", type=options.FILE)
@options.out
def _loosely(**_: object) -> None:
    """Takes any command line."""


def withdraw_reports(arguments: Sequence[str], commands: click.Group) -> None:
    from dsroundtrip.commands.report_folder import inputs_in
    from dsroundtrip.commands.settings import load_matrix, project_settings
    from dsroundtrip_reports.output import withdraw

    context = _loosely.make_context("", list(arguments), resilient_parsing=True)
    out, words, matrix = (context.params[name] for name in ("out", "words", "matrix"))
    words = [word.partition("=")[2] if word.startswith("--") and "=" in word else word for word in words or ()]
    name = next((word for word in words if word in commands.commands), "")
    is_named = context.get_parameter_source("out") == click.core.ParameterSource.COMMANDLINE
    if not isinstance(out, Path) or not (_would_report(commands.commands[name], words) if name else is_named):
        return
    if {"-h", "--help", "--list", "--version"}.intersection(arguments):
        return
    settings = None
    with contextlib.suppress(DsroundtripError):
        settings = load_matrix(matrix) if matrix else project_settings()
    records = [Path(word, "run.json") for word in words if name == "report"]
    withdraw(out, name or "run", inputs_in(out, [*words, *records], settings))


def _would_report(command: click.Command, words: Sequence[str]) -> bool:
    from dsroundtrip.expectations.catalogue import entries

    if command.name == "repro":  # For a finding, it only reads the reports.
        return not entries().keys().isdisjoint(words)
    return any(parameter.name == "out" for parameter in command.params)
