import contextlib
import gc
import os
import shutil
import tempfile

import pytest

import in_process
import object_store
import toy_package as toy
from projects import Project


def pytest_configure(config):
    caches = tempfile.TemporaryDirectory()
    config.add_cleanup(caches.cleanup)
    os.environ.update(in_process.library_variables(caches.name))
    object_store.forget_the_users_stores(caches.name)
    gc.set_threshold(100_000)


def pytest_collection_finish():
    gc.freeze()  # The libraries and the corpus stay to the end, and every full collection would look through them.


def _folder_in_memory():
    is_usable = os.access("/dev/shm", os.W_OK | os.X_OK) and shutil.disk_usage("/dev/shm").free >= 2 << 30
    return "/dev/shm" if is_usable and not os.environ.get("TMPDIR") else None


@pytest.fixture(scope="session", autouse=True)
def _temporary_files_in_memory(tmp_path_factory):
    """A run makes and deletes a folder for each case. Projects stay on the disk, where uv can link their packages."""
    tmp_path_factory.getbasetemp()
    with (
        tempfile.TemporaryDirectory(dir=_folder_in_memory()) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(tempfile, "tempdir", folder)
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def real_workers(project):
    """For a store that crashes, hangs, starts processes or sets variables, and for what a runner has imported."""
    project.has_real_workers = True


@pytest.fixture
def real_command(project):
    """For what the host does as it starts: its imports, its plug-ins, and the variables that Python reads."""
    project.has_real_command = True


@pytest.fixture
def api_in_process(request):
    """Calls of the Python API get runners in this process too, unless the test has `real_workers`."""
    with contextlib.nullcontext() if "real_workers" in request.fixturenames else in_process.runners():
        yield


@pytest.fixture(scope="session")
def _s3_server(tmp_path_factory):
    with object_store.running_server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(project, _s3_server, monkeypatch):
    """An empty bucket, which the test and its project's commands reach with their usual variables."""

    def set_variable(name, value):
        monkeypatch.setenv(name, value)
        project.variables[name] = value

    return object_store.Bucket(_s3_server, set_variable)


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
        in_process.TOY_CELLS: str(_toy_index),
    }
    return f"{toy.NAME}==1", f"{toy.NAME}==2"
