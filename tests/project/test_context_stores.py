"""The context stores are what they claim to be, judged by a comparison independent of dsroundtrip."""

import importlib
import io
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

Image = pytest.importorskip("PIL.Image")
torch = pytest.importorskip("torch")

FOLDER = Path(__file__).resolve().parents[2] / "benchmarks" / "stores" / "contexts"
sys.path.insert(0, str(FOLDER))
kit = importlib.import_module("image_kit")


def find(module):
    return {name: item for name, item in vars(importlib.import_module(module)).items() if isinstance(item, kit.Store)}


IMAGES = find("damaged_images")
CONTEXTS = find("damaged_in_context")
FAULTY = IMAGES | CONTEXTS
HONEST = find("honest")
ALL = FAULTY | HONEST

TURNS = dict(
    zip(
        range(2, 9),
        ("FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_270", "TRANSVERSE", "ROTATE_90"),
        strict=True,
    )
)


class Tagged(np.ndarray):
    pass


def opened(image, kind, **options):
    return Image.open(io.BytesIO(kit.encode(image, kind, **options)))


def awkward_images():
    images = [Image.frombytes(mode, (3, 2), bytes(range(100, 124))) for mode in Image.MODES]
    images += [Image.new(mode, (0, 0)) for mode in ("RGB", "P", "I")]
    images += [kit.picture("P"), kit.picture("RGBA").quantize(4), opened(kit.picture("P"), "PNG", transparency=0)]
    for kind in ("PNG", "JPEG", "WEBP", "TIFF", "GIF", "BMP"):
        images.append(opened(kit.picture(), kind))
    for turn in range(10):
        tagged = kit.picture("P")
        tagged.getexif()[0x0112] = turn
        images += [
            tagged,
            *(opened(kit.picture(), kind, exif=tagged.getexif()) for kind in ("PNG", "JPEG", "WEBP", "TIFF")),
        ]
    corrupt = kit.picture()
    corrupt.info["exif"] = b"Exif\0\0nonsense"
    return [*images, corrupt]


def awkward_values():
    tagged = np.arange(3, dtype=">i2").view(Tagged)
    tagged.unit = "m"
    return [
        *(None, True, 10**400, float("nan"), float("inf"), "", "\ud800.png", "\0.png", "a" * 5000 + ".png", b""),
        *(b"\x1f\x8b", b"\x89PNG\r\n\x1a\n", (), [], {}, (None,), {None: 1, (1,): 2}, [np.float32(1), 1e300]),
        *(tagged, np.ones(2, "i1,>i4").view(np.recarray), np.ma.masked, np.ma.array([1.0]), np.ma.array(1, mask=True)),
        np.ma.array([1, 2], ">i2", mask=[1, 0], fill_value=9, hard_mask=True),
        np.ma.array(np.ones(2, "i1,f4"), mask=[(0, 1), (1, 0)]),
        *(torch.ones(2, dtype=dtype) for dtype in (torch.bfloat16, torch.uint16, torch.bool)),
        *(torch.ones(2, requires_grad=True), np.ones(2, ">f4"), np.ones(2, np.longdouble), np.array([{}, None])),
        *awkward_images(),
    ]


def seen(image):
    """What a person would see: the pixels through palette, transparency and orientation."""
    image.load()
    mode = image.mode
    try:
        turn = TURNS.get(image.getexif().get(0x0112))
    except SyntaxError:
        turn = None
    if turn:
        image = image.transpose(Image.Transpose[turn])
    if mode in ("P", "PA") or "transparency" in image.info:
        image = image.copy().convert("RGBA")
    return mode, image.size, image.tobytes()


def describe(value):
    """A form in which == is exact about everything but how an image is represented."""
    if isinstance(value, Image.Image):
        return seen(value)
    if isinstance(value, torch.Tensor):
        return type(value), value.dtype, value.requires_grad, value.tolist()
    if isinstance(value, np.ma.MaskedArray):
        fill = None if value is np.ma.masked else repr(value.fill_value)
        return type(value), describe(np.asarray(value)), describe(np.ma.getmask(value)), fill, value.hardmask
    if isinstance(value, np.ndarray):
        return type(value), repr(value.dtype), value.shape, repr(value.tolist()), getattr(value, "unit", None)
    if isinstance(value, dict):
        return type(value), [describe(item) for item in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [describe(item) for item in value]
    return type(value), repr(value)


def round_trip(store, samples):
    with TemporaryDirectory() as folder:
        store.write(samples, Path(folder))
        return list(store.read(Path(folder)))


def is_exact(store, samples):
    before = [describe(row) for row in samples]
    after = [describe(row) for row in round_trip(store, samples)]
    assert [describe(row) for row in samples] == before, "the store changed its input"
    if getattr(store, "rows", None) == "unordered":
        return sorted(map(repr, after)) == sorted(map(repr, before))
    return after == before


def test_counts():
    assert (len(IMAGES), len(CONTEXTS), len(HONEST), len(ALL)) == (10, 10, 3, 23)
    assert len({store.fault for store in FAULTY.values()}) == 20


@pytest.mark.parametrize("name", FAULTY)
def test_witness_is_damaged_by_its_own_store_alone(name):
    assert [other for other, store in ALL.items() if not is_exact(store, FAULTY[name].witness)] == [name]


@pytest.mark.parametrize("name", ALL)
def test_plain_samples_come_back_exact(name):
    rows = [{"id": index, "name": "a", "image": kit.picture(), "array": np.arange(3)} for index in range(3)]
    assert is_exact(ALL[name], rows)
    assert is_exact(ALL[name], [])


@pytest.mark.parametrize("name", ALL)
def test_store_neither_raises_nor_changes_its_input(name):
    values = awkward_values()
    is_exact(ALL[name], [*({"x": value} for value in values), *values, values, awkward_images()])
    loop = []
    loop.append(loop)
    assert len(round_trip(ALL[name], [loop])) == 1


@pytest.mark.parametrize("name", HONEST)
def test_honest_store_keeps_awkward_values(name):
    for value in awkward_values():
        assert is_exact(HONEST[name], [{"x": value}, value]), repr(value)


def test_pickle_keeps_how_an_image_is_represented():
    for image in awkward_images():
        copy = kit.clone(image)
        assert (type(copy), copy.format, copy.info) == (type(image), image.format, image.info)
        assert (copy.getpalette(None), seen(copy)) == (image.getpalette(None), seen(image))
        assert (copy.tell(), getattr(copy, "n_frames", 1)) == (0, 1)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("name", HONEST)
def test_honest_store_keeps_frames(name, kind):
    image = opened(kit.picture(), kind, save_all=True, append_images=[kit.picture().rotate(180)])
    (copy,) = round_trip(HONEST[name], [image])
    image.seek(1)
    copy.seek(1)
    assert seen(copy) == seen(image)


def test_honest_stores_do_change_the_representation():
    image = kit.picture()
    image.getexif()[0x0112] = 6
    files = round_trip(HONEST["honest_lossless_files"], [image, kit.picture("CMYK")])
    assert [file.format for file in files] == ["PNG", "TIFF"]
    assert round_trip(HONEST["honest_upright"], [image])[0].size == image.size[::-1]
    assert round_trip(HONEST["honest_reversed"], [1, 2]) == [2, 1]


@pytest.mark.parametrize("module", ["damaged_images", "damaged_in_context", "honest"])
def test_file_loads_alone_and_without_torch(module):
    code = f"import sys; sys.modules['torch'] = None; sys.path.insert(0, {str(FOLDER)!r}); import {module}"
    subprocess.run([sys.executable, "-I", "-c", code], check=True)
