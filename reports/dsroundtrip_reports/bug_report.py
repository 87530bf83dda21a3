"""A bug report for a library's maintainers, in Markdown that can be pasted into an issue."""

from .markdown import fenced, prose
from .record import Cell, Finding, KnownFault, Run
from .text import visible

_MOST_OUTPUT = 4000


def bug_report(run: Run, finding: Finding, cell: Cell, output: str) -> str:
    """`output` is what the finding's script printed just now."""
    known: KnownFault | None = run.regressions.get(finding.regression or "")
    versions = [f"Python {cell.python} on {run.platform}", *(f"{name} {it}" for name, it in cell.packages.items())]
    when = f" It happens only if you {prose(finding.when)}." if finding.when and not finding.ordinary else ""
    sections = [
        f"# {prose(finding.title)}",
        f"The samples that are written should come back the same.{when} What happens instead:",
        fenced(visible(finding.message)),
        "## To reproduce",
        "Save this script and run it with `uv run`, which installs the versions in its header.",
        fenced(run.scripts[finding.id].rstrip(), "python"),
        "It prints:",
        fenced(visible(output[-_MOST_OUTPUT:].strip(), keep="\n")),
    ]
    if known:
        sections += ["## Likely cause", prose(known.cause, 2000), f"Seen in {prose(known.affected)}."]
        if known.link:
            sections.append(f"This may be reported already: <{known.link}>")
    sections += ["## Versions", fenced(visible("\n".join(versions), keep="\n"))]
    return "\n\n".join(sections)
