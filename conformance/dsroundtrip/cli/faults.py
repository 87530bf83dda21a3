import click

from dsroundtrip.core.errors import DsroundtripError


@click.command()
@click.argument("pins", required=False, metavar="[PINS]")
def faults(pins: str | None) -> int:
    """List the known faults of your versions, without running anything.

    PINS is a requirements file, a uv.lock, a poetry.lock, a pylock.toml or a virtual environment. By default it is the
    environment that dsroundtrip is installed in.
    """
    from dsroundtrip.cli.consoles import console
    from dsroundtrip.commands.faults import list_faults
    from dsroundtrip.runtime.environments.pins import reading
    from dsroundtrip_reports.terminal import print_lines
    from dsroundtrip_reports.terminal_faults import cause_line, heading, line, quiet

    path = None if pins is None else reading.locate(pins)
    if pins is not None and path is None:
        raise DsroundtripError(f"{pins} is not a requirements file, a lock file or a virtual environment")
    listing = list_faults(reading.read(path) if path else reading.current())
    lines = []
    for title, is_special in (("With a plain write and read", False), ("Only if you ...", True)):
        for library, version in listing.versions.items():
            own = [one for one in listing.faults if one.entry.library == library and bool(one.when) == is_special]
            if not own:
                continue
            lines.append(heading(title, f"{library} {version}"))
            for fault in own:
                said = fault.entry.table.title + (f", {fault.remains}" if fault.remains else "")
                lines += [
                    cause_line(fault.entry.severity, said, fault.when, fault.entry.id),
                    quiet(" " * 12 + fault.remedy),
                ]
            lines.append(line())
    lines += [line((caveat, "yellow")) for caveat in listing.caveats]
    named = ", ".join(f"{name} {version}" for name, version in listing.versions.items())
    lines.append(line(f"{len(listing.faults)} known faults in {named}. Each needs samples of some kind."))
    lines.append(
        quiet("To see one: dsroundtrip repro ID. To see which meet your data: dsroundtrip check --samples FILE.")
    )
    print_lines(lines, console())
    return 0
