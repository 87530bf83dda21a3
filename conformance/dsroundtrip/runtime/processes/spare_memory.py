"""How much memory the machine can spare, for what only saves time."""

import contextlib
import os
import shutil
from pathlib import Path

from dsroundtrip_reports import scratch

_MEMORY_FOLDER = str(scratch.MEMORY_FOLDER)
# A run goes without these savings where they could take memory that a case needs.
_AMPLE = 6 << 30
_LEAST_FREE_FOLDER = 2 << 30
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


def folder_in_memory() -> str | None:
    """A place for many small, short-lived files, unless the user has chosen one."""
    is_chosen = any(os.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP"))
    if is_chosen or not has_ample_memory() or not os.access(_MEMORY_FOLDER, os.W_OK | os.X_OK):
        return None
    return _MEMORY_FOLDER if shutil.disk_usage(_MEMORY_FOLDER).free >= _LEAST_FREE_FOLDER else None
