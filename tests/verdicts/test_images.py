"""Stores of images through the command line: what fails, what passes, and what is not run."""

import pytest

pytest.importorskip("PIL")

PHOTOS = """
import io, random
from PIL import Image

def photo(seed):
    file = io.BytesIO()
    Image.frombytes("RGB", (4, 3), random.Random(seed).randbytes(36)).resize((64, 48)).save(file, "JPEG")
    return Image.open(io.BytesIO(file.getvalue()))

samples = [{"image": photo(seed), "label": seed % 2} for seed in range(6)]
"""
CODEC = """
import io
from PIL import Image

def packed(image):
    image.save(file := io.BytesIO(), %s)
    return file.getvalue()

def before(samples):
    return [{**row, "image": packed(row["image"])} for row in samples]

def after(rows):
    return [{**row, "image": Image.open(io.BytesIO(row["image"]))} for row in rows][::%d]
"""
JPEG = CODEC % ('"JPEG", quality=90', 1)
TOLERATES = '\ncoercions = [{"kind": "image", "tolerance": %s, "source": "JPEG at quality 90"}]\n'
MINE = ("check", "--adapter", "store.py", "--samples", "photos.py")


@pytest.fixture(autouse=True)
def _photos(project):
    project.file("photos.py", PHOTOS)


def test_a_lossless_store_passes_in_any_order(project):
    project.store(CODEC % ('"PNG"', -1) + '\nrows = "unordered"\n')
    project.run(*MINE, status=0)


def test_a_lossy_store_fails_with_a_script_that_holds_no_pickle(project):
    project.store(JPEG)
    assert "of pixels differ, by at most" in project.run(*MINE, status=1)
    finding = project.finding("value")
    assert (finding["field"], finding["rows_affected"], len(finding["pictures"])) == ("image", 6, 2)
    assert "pickle" not in (project.out / "repro" / f"{finding['id']}.py").read_text()
    project.run_script(finding, status=1)
    project.store()
    project.run_script(finding, status=0)


def test_a_declared_codec_passes_only_within_its_tolerance(project):
    project.store(JPEG + TOLERATES % 40)
    assert "lossy image codec" in project.run(*MINE, status=0)
    project.store(JPEG.replace("quality=90", "quality=5") + TOLERATES % 40)
    project.run(*MINE, status=1)
    project.store(JPEG + TOLERATES % 255)
    assert "less than 255" in project.run(*MINE, status=2)


def test_a_missing_decoder_is_neither_a_finding_nor_a_pass(project):
    project.store("\ndef after(rows):\n    import torchcodec\n")
    assert "needs torchcodec, which is not installed" in project.run(*MINE, status=2)
    assert not project.kinds
    project.run("check", "--adapter", "store.py", "--family", "image-modes", "--examples", "0", status=2)


def test_an_error_that_only_mentions_a_decoder_is_a_finding(project):
    project.store("\ndef after(rows):\n    raise KeyError('torchcodec')\n")
    project.run(*MINE, status=1)
    assert project.kinds == {"unreadable"}


def test_the_corpus_catches_a_lost_palette_which_an_older_baseline_only_shows(project):
    loses = "lambda it: Image.frombytes(it.mode, it.size, it.tobytes())"
    project.store(f"from PIL import Image\nbefore = lambda rows: [{{'x': ({loses})(row['x'])}} for row in rows]\n")
    arguments = ("check", "--adapter", "store.py", "--family", "image-palettes", "--examples", "0")
    assert "An image comes back black" in project.run(*arguments, status=1)
    project.run_script(project.finding("value"), status=1)
    project.file("known.toml", "format = 2\nedition = 3\n")
    project.run(*arguments, "--baseline", "known.toml", status=0)
    assert project.record["discoveries"]


def test_pickle_keeps_every_image_of_the_corpus_but_for_the_alpha_of_a_palette(project):
    project.store()
    project.run("check", "--adapter", "store.py", "--family", "image-*", "--examples", "0", status=1)
    (found,) = project.record["findings"]
    assert (found["title"], found["family"]) == ("An image loses its transparency", "image-palettes")
    project.run_script(found, status=1)


def test_a_path_that_litdata_takes_for_its_file_is_named(project):
    pytest.importorskip("litdata")
    file = project.folder / "scan.tif"
    project.file(
        "rows.py", f"from PIL import Image\nImage.new('L', (2, 2)).save({str(file)!r})\nsamples = [({str(file)!r},)]"
    )
    project.run("check", "--adapter", "litdata", "--samples", "rows.py", "--route", "default", status=1)
    assert project.finding("value")["regression"] == "litdata-path-as-file"
