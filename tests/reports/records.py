"""Made-up run records, so that the renderers are tested without any library."""

import random
from dataclasses import fields, is_dataclass, replace

from dsroundtrip_reports.kinds import KINDS
from dsroundtrip_reports.record import (
    Bump,
    BumpChange,
    Cell,
    Coercion,
    CrossRead,
    FailureMode,
    Fault,
    Finding,
    GateFailure,
    Harmed,
    KnownFault,
    NotRun,
    Release,
    Result,
    Row,
    Run,
    Sweep,
)
from dsroundtrip_reports.sentences import describe

FAMILIES = ["uniform-scalars", "ragged-lists", "ragged-tuples", "none-first", "array-dtypes", "edge-text"]
REGRESSIONS = {
    "ragged-truncation": KnownFault(
        "Lists are cut to the first sample's length",
        "litdata<0.2.74",
        "The first sample fixes the layout.",
        "Use the envelope.",
        "https://example.org/ragged",
    ),
    "none-to-zero": KnownFault("None comes back as 0", "litdata>=0.2.70", "No null mask.", "Stay below 0.2.70."),
}
SCRIPT = '# /// script\n# dependencies = ["litdata"]\n# ///\n\nimport sys\n\n\nSAMPLES = {!r}\n\nsys.exit(1)\n'


def cell(version):
    packages = {"litdata": version, "pyarrow": "27.0.0", "torch": "2.13.0+cpu"}
    return Cell(f"litdata-{version}", packages, "3.11.9", [f"litdata=={version}"])


def finding(version="0.2.67", family="ragged-lists", kind="lost", adapter="litdata", **changes):
    made = Finding(
        id=f"{adapter}-{family}-{kind}-{version}",
        kind=kind,
        adapter=adapter,
        cell=f"litdata-{version}",
        path='[1]["x"][1]',
        family=family,
        status="known",
        cases=61,
        detail="list item",
        message='row 1, ["x"][1] is missing',
        wrote=[Row(0, '{"x": [1]}'), Row(1, '{"x": [1, 2]}')],
        read=[Row(0, '{"x": [1]}'), Row(1, '{"x": [1]}')],
        rows_written=2,
        rows_read=2,
        expected="2",
        settings="chunk_size=1",
        routes=["default", "index"],
        orders=["shortest first"],
        condition="only when the shortest sample is first",
        ways=[
            FailureMode("list item", 60, "row 1 is short", "ragged-truncation"),
            FailureMode("key", 1, "a key is missing"),
        ],
    )
    made = replace(made, **changes)
    entry = REGRESSIONS.get(made.regression)
    title = entry.title if entry else describe(kind, made.detail).sentence
    return replace(
        made, **{"title": title, "severity": KINDS[kind].severity, "remedy": entry and entry.remedy} | changes
    )


def run_of(findings, versions=("0.2.67",), families=FAMILIES, **changes):
    cells = [cell(version) for version in versions]
    made = Run(
        command="matrix",
        arguments=["matrix"],
        tool_version="0.1.0",
        platform="Linux x86_64",
        started="2026-01-02T03:04:05Z",
        seconds=12.5,
        seed=7,
        cells=cells,
        results=[
            Result(each.name, adapter, library, family, 100, 0.1)
            for each in cells
            for adapter, library in [("litdata", "litdata"), ("litdata-envelope", "litdata"), ("parquet", "pyarrow")]
            for family in families
        ],
        findings=findings,
        regressions=dict(REGRESSIONS),
        families={"ragged-lists": "flat lists of different lengths"},
        route_phrases={"litdata": {"index": "read rows by their number"}},
        scripts={each.id: SCRIPT.format(each.id) for each in findings},
    )
    return replace(made, **changes)


def faults_of(version):
    shared = [
        finding(version, "edge-text", "refused", "parquet", id="parquet-refused", detail="ArrowInvalid", read=[]),
        finding(version, "array-dtypes", "dtype", detail="float16 -> float32", expected="a", actual="b"),
    ]
    special = {"ordinary": False, "when": "reuse one dict", "routes": ["reuse"], "detail": "int -> int"}
    shared += [finding(version, "uniform-scalars", "value", **special)] if version == "0.2.76" else []
    if version < "0.2.74":
        shared += [finding(version, family, regression="ragged-truncation") for family in FAMILIES[1:3]]
    if version >= "0.2.70":
        shared += [finding(version, "none-first", "value", detail="None -> int", regression="none-to-zero")]
    return shared


def matrix(versions=("0.2.64", "0.2.67", "0.2.76"), only=None):
    """A green matrix, or the record of `only` one of its cells."""
    ran = [only] if only else versions
    names = [f"litdata-{version}" for version in ran]
    return run_of(
        [each for version in ran for each in faults_of(version)],
        ran,
        matrix_cells=[f"litdata-{version}" for version in versions],
        baseline="baseline.toml",
        update_command="dsroundtrip matrix --update",
        declared=[Coercion(name, "parquet", "ragged-tuples", "type", "tuple -> list", "the docs", 9) for name in names],
        not_run=[NotRun("polars is not installed", name, "polars") for name in names],
        cross=[
            CrossRead(
                adapter, f"litdata-{writer}", f"litdata-{reader}", 40, 12 * broken, "unreadable" if broken else None
            )
            for reader in ran
            for adapter in ("litdata", "parquet")
            for writer in versions
            if writer != reader
            for broken in [adapter == "litdata" and writer == "0.2.76"]
        ],
    )


def failing():
    """A matrix with something in every list."""
    run = matrix()
    new = finding("0.2.76", "uniform-scalars", "order", status="new", detail="keys", message="keys are swapped")
    found = finding("0.2.76", "edge-text", "value", status="new", detail="str -> str")
    crossed = finding("0.2.67", "from-litdata-0.2.76", "unreadable", writer="litdata-0.2.76", detail="KeyError")
    run.findings += [new, crossed]
    run.discoveries.append(found)
    run.scripts |= {each.id: SCRIPT.format(each.id) for each in (new, found, crossed)}
    run.gate.append(GateFailure("fixed", "3 cases no longer fail", "litdata-0.2.64", "litdata", "none-first", "value"))
    run.not_run.append(NotRun("no zstd here", "litdata-0.2.64", "litdata", ["edge-text"], ["zstd"]))
    run.not_compared.append("PIL.Image")
    run.notes.append("torch was built for the CPU")
    return run


def samples():
    found = finding(family="samples", status="new", user_rows=[3, 41_999], regression="ragged-truncation")
    real = 'row 3, ["x"]: [5, 6, 7] came back as [5]'
    found = replace(
        found, source="rows.jsonl", field="x", rows_affected=2, real_example=real, reduced=True, condition=""
    )
    harmed = [Harmed(found.cell, "litdata", "rows.jsonl", "x", "lost", "3,41999")]
    return run_of([found], families=["samples"], command="check", sources={"rows.jsonl": 50_000}, harmed=harmed)


def change(found, title, fate="new"):
    arguments = (found.adapter, found.kind, found.cases, [found.family], "exact", found.message, found.wrote)
    return BumpChange(title, *arguments, found.id, found.regression, fate=fate)


def bump():
    old = finding("0.2.67", regression="ragged-truncation")
    new = finding("0.2.76", "none-first", "value", status="new", regression="none-to-zero")
    sides = Bump(
        old.cell, new.cell, [change(new, "None comes back as 0")], [change(old, "Lists are cut short", "partly")]
    )
    cross = [CrossRead("litdata", old.cell, new.cell, 40, 0), CrossRead("litdata", new.cell, old.cell, 40, 9, "value")]
    return run_of([old, new], ("0.2.67", "0.2.76"), command="bump", bump=sides, cross=cross)


def sweep():
    verdicts = {"0.2.67": "first", "0.2.68": "no worse", "0.2.69": "not run", "0.2.70": "worse"}
    verdicts |= {"0.2.71": "no worse", "0.2.72": "worse"}
    old = {version: finding(version, regression="ragged-truncation") for version in ("0.2.67", "0.2.68")}
    new = {version: finding(version, "none-first", "type", status="new") for version in ("0.2.70", "0.2.72")}
    timeline = Sweep(
        "litdata",
        [Release(version, f"litdata-{version}", verdict) for version, verdict in verdicts.items()],
        [
            Fault("Lists are cut short", "litdata", "lost", {v: f.id for v, f in old.items()}, "ragged-truncation"),
            Fault("bytes -> memoryview", "litdata", "type", {v: f.id for v, f in new.items()}),
        ],
        "litdata>=0.2.67,<0.2.69",
    )
    return run_of(
        [*old.values(), *new.values()],
        [version for version in verdicts if version != "0.2.69"],
        command="sweep",
        sweep=timeline,
        not_run=[NotRun("it was yanked", "litdata-0.2.69")],
    )


def broken():
    return replace(failing(), errors=["the worker did not start\nsee its log"])


ALL = [matrix, failing, samples, bump, sweep, broken]

HOSTILE = (
    '</script><script>window.pwned=1</script><img src=x onerror="window.pwned=1"><!-- [bold red]x[/] [/nope] :smile:'
    " `` | **b** [l](javascript:x) @team\n# h\r\x1b[2J\x9b\x07\x00\ud800\u202e\uffff ]]> &amp; '\" {{7*7}} {} \\"
)


_LITERALS = ("kind", "status", "change", "verdict", "severity", "fate", "other_side", "obstacle")


def rewritten(value, rewrite, name=""):
    """The record with every free string rewritten, keys too, so that references still match."""
    if name in ("id", "finding", "rows", *_LITERALS):
        return value
    if is_dataclass(value):
        return replace(value, **{f.name: rewritten(getattr(value, f.name), rewrite, f.name) for f in fields(value)})
    if isinstance(value, list):
        return [rewritten(item, rewrite) for item in value]
    if isinstance(value, dict):
        return {
            key if name == "scripts" else rewrite(key): item if name == "findings" else rewritten(item, rewrite)
            for key, item in value.items()
        }
    return rewrite(value) if isinstance(value, str) and value not in ("", "samples") else value


def hostile(run):
    return rewritten(run, lambda text: HOSTILE + text)


def large():
    """The size of a default matrix: 10 cells, 13 adapters, 59 families, and about 8,000 findings over 4,500 ids."""
    rng = random.Random(0)
    cells = [cell(f"0.2.{number}") for number in range(60, 70)]
    families = [f"{word}-{number}" for word in ("ragged", "keys", "arrays", "edge", "typed") for number in range(12)][
        1:
    ]
    shared = [f"def step_{number}():\n" + f"    return {rng.random()!r}\n" * 12 for number in range(60)]
    run = Run("matrix", cells=cells, regressions=dict(REGRESSIONS), baseline="baseline.toml")
    for number in range(13):
        adapter = f"adapter-{number}"
        for family in families:
            for pair in range(3):
                own = cells[number % 2 * 4 + pair * 2 :][:2]
                run.results += [Result(each.name, adapter, "litdata", family, 100) for each in own]
                for kind in rng.sample(["value", "lost", "dtype", "type", "refused", "unreadable"], rng.randrange(5)):
                    rows = [Row(row, repr({"x": [rng.random(), rng.getrandbits(32)]})) for row in range(2)]
                    name = f"{adapter}-{family}-{kind}-{rng.getrandbits(32):x}"
                    made = finding("", family, kind, adapter, id=name, wrote=rows, message=rows[0].text)
                    run.findings += [replace(made, cell=each.name, title=f"way {len(name)}") for each in own]
                    run.scripts[name] = "\n\n".join([f"# {name}", repr(rows), *shared[number : number + 12]])
    return run
