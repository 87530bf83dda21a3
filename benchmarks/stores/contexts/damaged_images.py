"""Stores that damage some images, or bytes and text that stand for images."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from image_kit import (
    ORIENTATION,
    Rows,
    columns,
    decode,
    encode,
    on_rows,
    on_value,
    orientation,
    picture,
    picture_file,
)
from PIL import Image


def _translucent_palette() -> Image.Image:
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([255, 0, 0, 255, 0, 0, 255, 64], "RGBA")
    return image


def _colour_keyed() -> Image.Image:
    return decode(encode(picture(), "PNG", transparency=picture().getpixel((0, 0))))


def _mirrored() -> Image.Image:
    exif = Image.Exif()
    exif[ORIENTATION] = 2
    return decode(encode(picture(), "PNG", exif=exif))


def _edited() -> Image.Image:
    image = Image.open(picture_file("edited.png"))
    image.paste((255, 255, 255), (0, 0, 2, 2))
    return image


@on_value(Image.Image, "A palette's alpha is lost, as when it is saved with getpalette().", _translucent_palette)
def image_palette_alpha_lost(image: Image.Image) -> Any:
    if image.mode == "P" and image.palette and image.palette.mode == "RGBA":
        image.putpalette(image.getpalette("RGB") or [])
    return image


@on_value(Image.Image, "The transparent colour of an RGB or L image is lost, as with raw pixels.", _colour_keyed)
def image_colour_key_lost(image: Image.Image) -> Any:
    if image.mode in ("RGB", "L"):
        image.info.pop("transparency", None)
    return image


@on_value(Image.Image, "Mirrored EXIF orientations lose the mirror, as when only an angle is kept.", _mirrored)
def image_mirror_lost(image: Image.Image) -> Any:
    if turn := {2: 1, 4: 3, 5: 8, 7: 6}.get(orientation(image)):
        image.getexif()[ORIENTATION] = turn
        with suppress(Exception):  # other tags may not be writable
            image.info["exif"] = image.getexif().tobytes()
    return image


@on_value(Image.Image, "Edits to an image opened from a file are lost, as the file is stored instead.", _edited)
def image_edits_lost(image: Image.Image) -> Any:
    with suppress(Exception):  # no file, or no longer an image
        original = decode(Path(getattr(image, "filename", "")).read_bytes())
        if (original.size, original.tobytes()) != (image.size, image.tobytes()):
            return original
    return image


@on_value(
    Image.Image,
    "A JPEG opened from bytes is compressed again, as it is saved in its own format with no file to copy.",
    lambda: decode(encode(picture(), "JPEG", quality=95)),
)
def image_jpeg_recompressed(image: Image.Image) -> Any:
    if image.format == "JPEG" and not getattr(image, "filename", ""):
        with suppress(Exception):  # edits may have left something that JPEG cannot hold
            return decode(encode(image, "JPEG", exif=image.getexif(), icc_profile=image.info.get("icc_profile")))
    return image


@on_value(
    Image.Image,
    "32-bit integer images are clipped to 16 unsigned bits, as through PNG.",
    lambda: Image.new("I", (2, 2), 70_000),
)
def image_depth_clipped(image: Image.Image) -> Any:
    if image.mode == "I" and image.width and image.height:
        image.paste(image.convert("I;16").convert("I"))
    return image


@on_rows(
    "Images take the mode of the first image in their field, as when a schema is inferred from one row.",
    lambda: [{"x": picture("RGB")}, {"x": picture("L")}],
)
def image_mode_from_first_row(rows: Rows) -> Rows:
    for name, holders in columns(rows).items():
        holders = [row for row in holders if isinstance(row[name], Image.Image)]
        for row in holders[1:]:
            if row[name].mode != (mode := holders[0][name].mode):
                with suppress(Exception):  # not every pair of modes converts
                    row[name] = row[name].convert(mode)
    return rows


@on_value(
    list,
    "Images in a list are padded to the largest of them, as when they are stacked into one array.",
    lambda: [picture(), picture(size=(3, 2))],
)
def image_list_padded(items: list[Any]) -> Any:
    if type(items) is not list or not items or not all(isinstance(item, Image.Image) for item in items):
        return items
    size = max(item.width for item in items), max(item.height for item in items)
    return [item if item.size == size else item.crop((0, 0, *size)) for item in items]


@on_value(
    bytes,
    "Bytes that hold a PNG are encoded anew, as when they are taken for an image.",
    lambda: encode(picture(), "PNG", compress_level=0),
)
def image_bytes_reencoded(data: bytes) -> Any:
    if type(data) is bytes and data.startswith(b"\x89PNG\r\n\x1a\n"):
        with suppress(Exception):  # only the signature may be real
            return encode(decode(data), "PNG")
    return data


@on_value(
    str,
    "Text that names an existing image file becomes that file's bytes, as when media are embedded.",
    lambda: picture_file("named.png"),
)
def image_path_embedded(text: str) -> Any:
    if type(text) is str and text.lower().endswith((".png", ".jpg", ".jpeg", ".webp")) and os.path.isfile(text):
        with suppress(OSError):
            return Path(text).read_bytes()
    return text
