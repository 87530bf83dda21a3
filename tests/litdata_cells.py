"""The oldest and the newest litdata of the default matrix."""

import functools

from packaging.requirements import Requirement
from packaging.version import Version

from dsroundtrip.commands import settings
from dsroundtrip.runtime.environments.building import prepare

AGES = ("oldest", "newest")


def _version(cell):
    pins = [one for one in map(Requirement, cell.requirements) if one.name == "litdata"]
    return next((Version(pin.version) for one in pins for pin in one.specifier), None)


@functools.cache
def interpreter(age):
    cells = [
        cell for cell in settings.load_matrix(settings.DEFAULT_FILE).cells if not cell.full_only and _version(cell)
    ]
    return prepare({"oldest": min, "newest": max}[age](cells, key=_version), print).interpreter
