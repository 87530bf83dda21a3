"""The envelope keeps what Pillow's own pickle drops."""

import importlib
import io
import os

import pytest

os.environ.setdefault("LITDATA_DISABLE_VERSION_CHECK", "1")
pytest.importorskip("litdata")
Image = pytest.importorskip("PIL.Image")
ImageSequence = importlib.import_module("PIL.ImageSequence")
Envelope = importlib.import_module("dsroundtrip.adapters.litdata.envelope").Envelope

FORMATS = ["GIF", "PNG", "TIFF", "WEBP", "AVIF", "MPO"]


def round_trip(image):
    return Envelope.unpack(Envelope().pack({"x": [image]}))["x"][0]


def animation(folder, codec, blue=0):
    frames = [Image.new("RGB", (16, 8), (80 * number, 200, blue)) for number in range(3)]
    path = folder / "animation"
    frames[0].save(path, codec, save_all=True, append_images=frames[1:], duration=[20, 50, 90])
    return path


def shown(image):
    return image.convert("RGBA").tobytes(), image.size, image.info.get("duration")


def frames_of(image):
    return [shown(frame) for frame in ImageSequence.Iterator(image)]


@pytest.mark.parametrize("codec", FORMATS)
@pytest.mark.parametrize("source", ["path", "bytes"])
@pytest.mark.parametrize("use", ["opened", "loaded", "moved on", "closed", "packed before"])
def test_every_frame_is_kept(tmp_path, codec, source, use):
    path = animation(tmp_path, codec)
    with Image.open(path if source == "path" else io.BytesIO(path.read_bytes())) as image:
        if use == "moved on":
            image.seek(2)
        if use != "opened":
            image.load()
        if use == "packed before":
            image = round_trip(image)
        if use != "closed":
            read = round_trip(image)
    if use == "closed":
        read = round_trip(image)
    assert (read.tell(), shown(read)) == (image.tell(), shown(image))
    with Image.open(path) as original:
        assert read.n_frames == 3 and frames_of(read) == frames_of(original)
        assert type(read) is type(original) or (codec == "AVIF" and use != "opened")


@pytest.mark.parametrize("codec", FORMATS)
def test_an_edit_of_the_current_frame_is_kept_on_both_sides(tmp_path, codec):
    path = animation(tmp_path, codec)
    with Image.open(path) as image, Image.open(path) as original:
        image.paste(7 if image.mode == "P" else (1, 2, 3), (0, 0, 2, 2))
        image.info["label"] = "cat"
        edited = shown(image)
        read = round_trip(image)
        assert shown(read) == shown(image) == edited != shown(original) and read.info["label"] == "cat"
        read.seek(2)
        original.seek(2)
        assert shown(read) == shown(original)


def test_the_frames_of_another_file_of_that_name_are_not_taken(tmp_path):
    with Image.open(animation(tmp_path, "GIF")) as image:
        image.load()
    animation(tmp_path, "GIF", blue=255)
    with pytest.raises(ValueError, match=r"has more frames.*image\.copy\(\)"):
        round_trip(image)
    assert shown(round_trip(image.copy())) == shown(image)


@pytest.mark.parametrize("codec", [*FORMATS, "JPEG"])
def test_a_still_image_needs_no_file(tmp_path, codec):
    Image.new("RGB", (4, 2), "red").save(tmp_path / "still", codec)
    with Image.open(tmp_path / "still") as image:
        image.load()
    (tmp_path / "still").unlink()
    assert shown(round_trip(image)) == shown(image)


def test_the_alpha_of_a_palette_is_kept():
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([10, 20, 30, 255, 40, 50, 60, 70], "RGBA")
    read = round_trip(image)
    assert (read.mode, list(read.convert("RGBA").tobytes())) == ("P", [10, 20, 30, 255, 40, 50, 60, 70])


def test_changes_to_the_exif_are_kept(tmp_path):
    orientation, make = 274, 271
    exif = Image.Exif()
    exif[make] = "camera"
    Image.new("RGB", (4, 2)).save(tmp_path / "photo.jpg", exif=exif)
    with Image.open(tmp_path / "photo.jpg") as image:
        image.getexif()[orientation] = 6
        del image.getexif()[make]
        assert dict(round_trip(image).getexif()) == {orientation: 6}


def test_the_metadata_of_each_format_is_kept(tmp_path):
    text = importlib.import_module("PIL.PngImagePlugin").PngInfo()
    text.add_text("label", "cat")
    formats = {
        "PNG": ({"pnginfo": text}, lambda image: image.text),
        "TIFF": ({"description": "cat"}, lambda image: (dict(image.tag_v2), dict(image.getexif()))),
        "JPEG": ({"quality": 30}, lambda image: image.quantization),
    }
    for codec, (options, metadata) in formats.items():
        Image.new("L", (2, 2)).save(tmp_path / codec, codec, **options)
        with Image.open(tmp_path / codec) as image:
            assert metadata(round_trip(image)) == metadata(image)
