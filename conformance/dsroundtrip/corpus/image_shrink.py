"""Simpler recipes for an image, on a host that may lack Pillow. Each is sure to build."""

from collections.abc import Iterator

from dsroundtrip.core.values.image_recipes import Steps, facts_of
from dsroundtrip.core.values.tagged import Node, Tagged, built_node, decode, steps_of

_BANDS = {"L": 1, "RGB": 3, "RGBA": 4}
_SIDE = 4


def simpler_recipes(node: Tagged) -> Iterator[Node]:
    start, steps = decode(node[1]), steps_of(node)
    names = [name for name, *_ in steps]
    if names[0] == "image_of":
        has_size = any(step[0] == "edited" and step[1] in ("frombytes", "paste", "putpixel") for step in steps)
        if not has_size:
            yield from _cropped(start, steps)
    elif "opened" in names:
        yield from _stand_in(steps)
    for index, name in enumerate(names):
        is_an_edit = name == "edited" and "opened" in names[:index] and index == len(steps) - 1
        is_a_detour = name == "in_a_file" and index < len(steps) - 1
        if is_an_edit or is_a_detour or name in ("with_orientation", "with_info"):
            yield built_node(start, [*steps[:index], *steps[index + 1 :]])
        elif name == "encoded" and "opened" in names and "edited" not in names[index:]:
            yield built_node(start, steps[:index])


def _cropped(pixels: bytes, steps: Steps) -> Iterator[Node]:
    _, mode, (width, height) = steps[0]
    line = len(pixels) // max(height, 1)
    if height > 1:
        yield built_node(pixels[: line * (height // 2)], [("image_of", mode, (width, height // 2)), *steps[1:]])
    if width > 1 and height and mode != "1":  # Its pixels are bits.
        lines = (pixels[row * line :][: line // width * (width // 2)] for row in range(height))
        yield built_node(b"".join(lines), [("image_of", mode, (width // 2, height)), *steps[1:]])


def _stand_in(steps: Steps) -> Iterator[Node]:
    """A user's file cannot be cropped here, so try a few pixels in the same format, opened in the same way."""
    facts = facts_of(steps)
    if facts.mode in _BANDS and facts.codec in ("JPEG", "PNG", "WEBP") and "edited" not in facts.traits:
        pixels = bytes(number * 37 % 256 for number in range(_SIDE * _SIDE * _BANDS[facts.mode]))
        making = [("image_of", facts.mode, (_SIDE, _SIDE)), ("encoded", facts.codec, {"quality": 95})]
        yield built_node(pixels, [*making, *(step[:1] if step[0] == "opened" else step for step in steps)])
