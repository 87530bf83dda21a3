"""Whether the machine has the memory to keep idle workers."""

import contextlib
from pathlib import Path

# With less, idle workers could take memory that a case needs.
_AMPLE = 6 << 30
_CGROUPS = Path("/sys/fs/cgroup")


def has_ample_memory() -> bool:
    """Within a container's limit too. False where the platform does not say."""
    try:
        available = int(Path("/proc/meminfo").read_text().split("MemAvailable:")[1].split()[0]) << 10
        groups = [Path(line.split(":/", 1)[1]) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    except (OSError, IndexError, ValueError):
        return False
    for group in {one for own in groups for one in (own, *own.parents)}:
        for file in (_CGROUPS / group / "memory.max", _CGROUPS / "memory" / group / "memory.limit_in_bytes"):
            with contextlib.suppress(OSError, ValueError):  # No limit reads "max".
                available = min(available, int(file.read_text()))
    return available >= _AMPLE
