"""Families of images: each mode, source and edit, alone and beside others."""

import random
import struct
from collections.abc import Mapping
from typing import Any

import numpy as np
from hypothesis import strategies as st

from dsroundtrip_strategies._example import DrawnExample, Family
from dsroundtrip_strategies._leaves import INTS, WORDS, Examples, Values
from dsroundtrip_strategies._recipes import Recipe

_EDITION = 4
_BYTES_PER_PIXEL = {"L": 1, "P": 1, "LA": 2, "PA": 2, "I;16": 2, "I;16B": 2, "RGB": 3, "YCbCr": 3, "HSV": 3, "LAB": 3}
_BYTES_PER_PIXEL |= {"RGBA": 4, "RGBX": 4, "CMYK": 4, "I": 4}
# Never square, so that a turn or a swap of the axes shows.
_SIZES = st.sampled_from([(5, 2), (2, 7), (9, 6)])
_RGBA_PALETTE = bytes([200, 30, 30, 255, 30, 200, 30, 64, 30, 30, 200, 128, 90, 90, 90, 255])
_SEEDS = st.integers(0, 999)
_SUFFIXES = {"JPEG": "jpg", "PNG": "png", "WEBP": "webp", "TIFF": "tif"}
_OPTIONS: dict[str, dict[str, Any]] = {"JPEG": {"quality": 95}, "WEBP": {"lossless": True}}


def _pixels(mode: str, size: tuple[int, int], seed: int) -> bytes:
    """Hypothesis's own bytes are mostly zeros, and a black image would hide most faults."""
    chance, count = random.Random(seed), size[0] * size[1]
    if mode == "F":
        return struct.pack(f"<{count}f", *(chance.uniform(-2, 300) for _ in range(count)))
    return chance.randbytes((size[0] + 7) // 8 * size[1] if mode == "1" else count * _BYTES_PER_PIXEL[mode])


def image(mode: str = "RGB", size: tuple[int, int] = (9, 6), seed: int = 0) -> Recipe:
    bands = _pixels(mode, size, seed)
    if mode not in ("P", "PA"):
        return Recipe(bands).then("image_of", mode, size)
    indices = bytes(byte % 4 if place % len(mode) == 0 else byte for place, byte in enumerate(bands))
    colours = random.Random(-seed - 1).randbytes(4 * 3)
    return Recipe(b"\1" + indices[1:]).then("image_of", mode, size).then("edited", "putpalette", colours, "RGB")


def as_opened(made: Recipe, codec: str, source: str = "bytes") -> Recipe:
    data = made.then("encoded", codec, _OPTIONS.get(codec, {}))
    return (data.then("in_a_file", f"image.{_SUFFIXES[codec]}") if source == "file" else data).then("opened")


def made(mode: str = "RGB", sizes: Values = _SIZES) -> Values:
    return st.builds(image, st.just(mode), sizes, _SEEDS)


def _then(recipes: Values, *step: Any) -> Values:
    return recipes.map(lambda recipe: recipe.then(*step))


def encoded(images: Values, codec: str) -> Values:
    return _then(images, "encoded", codec, _OPTIONS.get(codec, {}))


def saved(images: Values, codec: str) -> Values:
    return _then(encoded(images, codec), "in_a_file", f"image.{_SUFFIXES[codec]}")


def opened(images: Values, codec: str, source: str = "bytes") -> Values:
    return images.map(lambda one: as_opened(one, codec, source))


def _columns(columns: Mapping[str, list[Values]]) -> Examples:
    """Each variety has a strategy for each of its rows."""

    def examples(variety: str, rows: list[Values]) -> Examples:
        return st.tuples(*rows).map(lambda values: DrawnExample([{"x": value} for value in values], variety=variety))

    return st.one_of([examples(variety, rows) for variety, rows in columns.items()])


def _alone(kinds: Mapping[str, Values]) -> Examples:
    return _columns({variety: [values] for variety, values in kinds.items()})


def modes() -> Examples:
    kinds = {mode: made(mode) for mode in ("1", *_BYTES_PER_PIXEL, "F") if mode not in ("P", "PA")}
    stripes = st.builds(_pixels, st.just("L"), st.just((13, 13)), _SEEDS)
    kinds["large"] = stripes.map(lambda unit: Recipe(unit * 3600).then("image_of", "L", (1170, 520)))
    return _alone({**kinds, "one pixel": made(sizes=st.just((1, 1)))})


def _keyed(recipe: Recipe) -> Recipe:
    """The first pixel's colour stands for transparent."""
    is_rgb = recipe.steps[0][1] == "RGB"
    return recipe.then("with_info", {"transparency": tuple(recipe.start[:3]) if is_rgb else recipe.start[0]})


def palettes() -> Examples:
    alphas = _then(made("P"), "with_info", {"transparency": b"\xff\x80\x00\x40"})
    return _alone(
        {
            "palette": made("P"),
            "palette in a PNG": opened(made("P"), "PNG"),
            "a transparent index": made("P").map(_keyed),
            "an alpha for each index": opened(alphas, "PNG", "file"),
            "palette and alpha": made("PA"),
            "a palette with its own alpha": _then(made("P"), "edited", "putpalette", _RGBA_PALETTE, "RGBA"),
            "a transparent grey": made("L").map(_keyed),
            "a transparent colour": opened(made().map(_keyed), "PNG"),
        }
    )


def orientations() -> Examples:
    def turned(orientation: int) -> Values:
        return _then(made(), "with_orientation", orientation)

    sources = [("JPEG", "file"), ("PNG", "bytes"), ("JPEG", "bytes"), ("WEBP", "file")]
    kinds = {str(number): opened(turned(number), *sources[number % 4]) for number in (2, 3, 4, 5, 7, 8)}
    return _alone({**kinds, "6": turned(6)})


def sources() -> Examples:
    def of(codec: str, source: str, mode: str = "RGB") -> Values:
        return opened(made(mode, st.just((19, 10)) if codec == "JPEG" else _SIZES), codec, source)

    kinds = {
        f"{codec} {source}": [of(codec, source)] * (2 if codec == "JPEG" else 1)
        for codec in ("JPEG", "PNG", "WEBP")
        for source in ("file", "bytes")
    }
    others = [("JPEG", "file", "L"), ("JPEG", "file", "CMYK"), ("PNG", "file", "I;16"), ("WEBP", "bytes", "RGBA")]
    return _columns(kinds | {" ".join(kind): [of(*kind)] for kind in others})


def edits() -> Examples:
    changes: dict[str, list[Any]] = {"thumbnail": [(4, 4)], "putpixel": [(1, 1), (255, 0, 255)], "putalpha": [128]}
    wanted = [("JPEG", "file", "thumbnail"), ("JPEG", "file", "putpixel"), ("PNG", "file", "putpixel")]
    wanted += [("PNG", "file", "putalpha"), ("PNG", "bytes", "thumbnail")]
    images = made(sizes=st.just((9, 6)))
    return _alone(
        {
            f"{codec} {source} {method}": _then(opened(images, codec, source), "edited", method, *changes[method])
            for codec, source, method in wanted
        }
    )


def mixed() -> Examples:
    array = _SEEDS.map(lambda seed: np.frombuffer(_pixels("RGB", (5, 2), seed), "uint8").reshape(2, 5, 3).copy())
    return _columns(
        {
            "modes": [made(), made("L"), made("RGBA")],
            "sizes": [made(sizes=st.just((5, 2))), made(sizes=st.just((2, 7)))],
            "palettes": [made("P"), made("P")],
            "codecs": [opened(made(), "JPEG", "file"), opened(made("RGBA"), "PNG", "file")],
            "None": [made(), st.none()],
            "an array": [made(), array],
        }
    )


def containers() -> Examples:
    def lists(images: Values, *lengths: int) -> list[Values]:
        return [st.lists(images, min_size=length, max_size=length) for length in lengths]

    labelled = st.tuples(made(), INTS).map(lambda row: DrawnExample([row], variety="a row that is a tuple"))
    return labelled | _columns(
        {
            "ragged": lists(made(), 1, 2),
            "two": lists(made(), 2),
            "two JPEGs": lists(opened(made(), "JPEG", "file"), 2),
            "kinds in one list": [st.tuples(made(), made("L"), made("RGBA")).map(list)],
            "sizes in one list": [st.tuples(made(sizes=st.just((5, 2))), made(sizes=st.just((2, 7)))).map(list)],
            "in a dict": [st.fixed_dictionaries({"image": made(), "mask": made("L"), "caption": WORDS})],
        }
    )


def encoded_bytes() -> Examples:
    kinds = {codec: encoded(made(), codec) for codec in ("JPEG", "PNG", "WEBP")}
    # To decode and encode it again with the usual settings would give other bytes.
    kinds["PNG, not compressed"] = _then(made(), "encoded", "PNG", {"compress_level": 0})
    return _alone({**kinds, "bytes and path": st.fixed_dictionaries({"bytes": kinds["PNG"], "path": WORDS})})


def paths() -> Examples:
    def file(name: str) -> Values:
        return WORDS.map(lambda text: Recipe(text.encode()).then("in_a_file", name))

    kinds = {codec: [saved(made(), codec)] for codec in ("JPEG", "TIFF")} | {"sound": [file("clip.wav")]}
    return _columns({**kinds, "PNG, then words": [saved(made(), "PNG"), WORDS], "text": [file("notes.txt")]})


IMAGE_FAMILIES: dict[str, Family] = {
    "image-modes": Family("an image in each of Pillow's modes; large, and of one pixel", modes, 16, _EDITION),
    "image-palettes": Family("palettes, and transparent colours", palettes, 8, _EDITION),
    "image-orientation": Family("each EXIF orientation", orientations, 7, _EDITION),
    "image-opened": Family("PNG, JPEG and WebP, opened from a file or from bytes", sources, 10, _EDITION),
    "image-edited": Family("images that were changed after they were opened", edits, 5, _EDITION),
    "image-mixed": Family("the mode, size, palette or format varies between rows", mixed, 6, _EDITION),
    "image-containers": Family("images in lists, dicts and tuples", containers, 7, _EDITION),
    "image-bytes": Family("the encoded bytes of an image", encoded_bytes, 5, _EDITION),
    "image-paths": Family("text that names an existing file", paths, 5, _EDITION),
}
