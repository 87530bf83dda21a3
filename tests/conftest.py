import pytest

import toy_package as toy
from projects import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def _toy_index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    for version in "12":
        toy.wheel(folder / "wheels", version)
    return folder


@pytest.fixture
def releases(project, _toy_index):
    """Pins of two honest releases of the toy library. All tests share their environments, which hold no torch.

    A store gives a release a fault by asking which one it has imported: see `stores.IS_NEW`.
    """
    project.use_own_cache()
    project.variables |= {
        "XDG_CACHE_HOME": str(_toy_index / "cache"),
        "PIP_FIND_LINKS": str(_toy_index / "wheels"),
        "PIP_NO_INDEX": "1",
    }
    return f"{toy.NAME}==1", f"{toy.NAME}==2"
