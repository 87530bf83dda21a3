"""The conformance properties run on the libraries that are installed, and skip for those that are not.

Nothing here imports a library under test: `assert_roundtrip` does that in its worker, where a crash is a result.
"""

from importlib import metadata

import pytest
from packaging.requirements import Requirement


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*packages): skip unless each is installed")
    config.addinivalue_line("markers", "fault(requirement, reason): the property must fail on these versions")


def installed(name):
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def pytest_collection_modifyitems(items):
    for item in items:
        absent = [name for mark in item.iter_markers("needs") for name in mark.args if not installed(name)]
        if absent:
            item.add_marker(pytest.mark.skip(reason=f"not installed: {', '.join(absent)}"))
            continue
        for mark in item.iter_markers("fault"):
            affected, reason = Requirement(mark.args[0]), mark.args[1]
            if affected.specifier.contains(installed(affected.name), prereleases=True):
                # Strict, so that a release that mends the fault is noticed too.
                item.add_marker(pytest.mark.xfail(reason=f"{affected}: {reason}", raises=AssertionError, strict=True))
