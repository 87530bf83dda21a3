"""Runs the docs: a block with a title is a file, and each line of an `sh` block is a command.

A `text` block right after an `sh` block is part of what its last command prints, with `...` for what is left out.
"""

import re
import shlex
import sys

import pytest

from dsroundtrip.cli import commands
from dsroundtrip.commands import fault_page
from dsroundtrip.registry import BUILTIN
from dsroundtrip_reports.kinds import KINDS
from dsroundtrip_reports.sentences import HISTORY_ROUTES
from dsroundtrip_strategies import families
from dsroundtrip_strategies._histories import HISTORY_FAMILIES
from projects import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+)")?\n((?s:.*?))^```', re.MULTILINE)


def shows(output, excerpt):
    parts = [re.escape(part.strip("\n")) for part in excerpt.split("...")]
    return re.search(".*?".join(parts), output, re.DOTALL)


def test_an_excerpt_must_be_in_the_output_in_its_order():
    assert shows("one\ntwo\nthree\n", "one\n...\nthree\n")
    assert not shows("one\ntwo\nthree\n", "three\n...\none\n") and not shows("one\ntwo\nthree\n", "one\nthree\n")


@pytest.mark.parametrize("page", [page for page in PAGES if "```sh" in page.read_text()], ids=lambda page: page.name)
def test_examples_run(project, page):
    source, output, commands_end = page.read_text(), "", None
    for block in BLOCK.finditer(source):
        language, title, text = block.groups()
        if (language, title) == ("text", None) and commands_end and not source[commands_end : block.start()].strip():
            assert shows(output, text), f"{text}\nis not in\n{output}"
        commands_end = block.end() if language == "sh" else None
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_page_of_known_faults_is_current():
    page = (ROOT / fault_page.PAGE).read_text(encoding="utf-8")
    results = fault_page.results_in(page)
    assert fault_page.render(results) == page, "run: nox -s fault_page"
    assert [entry.id for entry in fault_page.shipped() if entry.id not in results] == []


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
