"""Releases of a tiny storage library, as real wheels and source trees, whose faults come and go."""

import zipfile

NAME = "dsroundtrip-toy-store"
_SOURCE = """\
import pickle
__version__ = "{version}"

def save(samples, path):
    samples = [{{key: {stored} for key, item in row.items()}} for row in samples]
    (path / "{file}").write_bytes(pickle.dumps(samples))

def load(path):
    return pickle.loads(next(file for name in {readable} for file in path.glob(name)).read_bytes())
"""
HONEST, NONE_TO_ZERO, CUTS_LISTS = "item", "0 if item is None else item", "item[:1] if type(item) is list else item"
REFUSES_NONE = "item + 0"
ADAPTER = """
from dsroundtrip_toy_store import load as read, save as write
families = ["uniform-scalars", "none-fields", "ragged-lists"]
"""


def source(version, stored=HONEST, file="v1", readable=("v1",)):
    return _SOURCE.format(version=version, stored=stored, file=file, readable=readable)


def wheel(folder, version, requires=None, **behaviour):
    folder.mkdir(exist_ok=True)
    stem = f"{NAME.replace('-', '_')}-{version}"
    metadata = f"Metadata-Version: 2.1\nName: {NAME}\nVersion: {version}\n"
    path = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("dsroundtrip_toy_store.py", source(version, **behaviour))
        archive.writestr(f"{stem}.dist-info/METADATA", metadata + (f"Requires-Dist: {requires}\n" if requires else ""))
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return path


def tree(folder, version, **behaviour):
    folder.mkdir()
    (folder / "dsroundtrip_toy_store.py").write_text(source(version, **behaviour))
    build = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    (folder / "pyproject.toml").write_text(f'{build}[project]\nname = "{NAME}"\nversion = "{version}"\n')
    return folder
