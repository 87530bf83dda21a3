"""Runs the docs: a block with a title is a file, and each line of an `sh` block is a command."""

import re
import shlex
import sys

import pytest

from dsroundtrip.cli import commands
from dsroundtrip.registry import BUILTIN
from dsroundtrip_reports.kinds import KINDS
from dsroundtrip_reports.sentences import HISTORY_ROUTES
from dsroundtrip_strategies import families
from dsroundtrip_strategies._histories import HISTORY_FAMILIES
from projects import ROOT

PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if "```sh" in page.read_text()], ids=lambda page: page.name)
def test_examples_run(project, page):
    for language, title, text in BLOCK.findall(page.read_text()):
        if title:
            project.file(title, text.encode())
        for line in text.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            process = project.start(*arguments, command=[sys.executable, *["-m", program] * (program != "python")])
            output = process.communicate(timeout=900)[0]
            statuses = re.search(r"# exits ([\d or]+)", line)
            assert str(process.returncode) in (statuses[1] if statuses else "0"), f"{line}\n{output}"
            if arguments[0] == "sweep":
                assert line.endswith(output.splitlines()[-1])


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_documented():
    options = {name for command in commands.commands.values() for option in command.params for name in option.opts}
    names = {
        "reference.md": [*commands.commands, *BUILTIN, *(name for name in options if name.startswith("--"))],
        "reading-a-finding.md": KINDS,
        "strategies.md": families(),
        "histories.md": [*HISTORY_FAMILIES, *HISTORY_ROUTES],
    }
    for page, wanted in names.items():
        text = (ROOT / "docs" / page).read_text()
        assert [name for name in wanted if f"`{name}" not in text] == []
