"""The envelope against the real litdata."""

import collections
import datetime
import importlib.util
import os
import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest

os.environ.setdefault("LITDATA_DISABLE_VERSION_CHECK", "1")
litdata = pytest.importorskip("litdata")
torch = pytest.importorskip("torch")
adapter = importlib.import_module("dsroundtrip.adapters.litdata.envelope")
Envelope, EnvelopeDataset = adapter.Envelope, adapter.EnvelopeDataset
T = torch.tensor

pytestmark = pytest.mark.filterwarnings("ignore:The given buffer is not writable")


def exact(value):
    """A form in which == also compares types, dtypes, shapes, key order and the bits of floats."""
    if isinstance(value, torch.Tensor):
        flat = value.detach().to_dense().resolve_conj().flatten()
        flat = torch.empty(flat.shape, dtype=flat.dtype).copy_(flat)
        return type(value), value.dtype, value.shape, value.requires_grad, flat.view(torch.uint8).tolist()
    if isinstance(value, (np.ndarray, np.generic)):
        return type(value), value.dtype.str, value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
    if isinstance(value, dict):
        return type(value), [exact(item) for item in value.items()]
    if isinstance(value, (list, tuple)):
        return type(value), [exact(item) for item in value]
    return type(value), struct.pack("d", value) if isinstance(value, float) else value


def column(*values):
    return [{"x": value} for value in values]


SWAPPED = np.arange(12, dtype=">i4").reshape(3, 4)
CASES = {
    "no rows": [],
    "empty dicts": [{}, {}],
    "not dicts": [None, 1, "a", (1, [2]), b"", T([1]), {"a": 1}],
    "ragged": column([1], [1, 2, 3], (1,), [], [0.1, None], None),
    "scalars": column(1, True, -0.0, float("nan"), 2**80, "\ud800\0", b"ab", np.float32(1), datetime.date.min),
    "numpy text": column(np.str_("a\0"), np.bytes_(b"a\0"), np.str_(""), np.bytes_(b"")),
    "key order": [{"a": 1, "t": T([1]), "b": b"ab"}, {"b": None, "a": 10, "t": T([2, 3])}, {"t": T([4])}],
    "odd keys": [{1: T([1]), None: 2, (1, 2): T(1.5), float("nan"): T([2]), "envelope=1": b""}],
    "equal keys": [{1: T([1])}, {True: T([2])}, {1.0: T([3])}],
    "dict subclass": [collections.OrderedDict(t=T([1]), a=1), collections.defaultdict(list, t=T([2]))],
    "tensors that differ": column(T([1, 2]), T([1.0, 2.0]), T([[1]]), None),
    "special tensors": column(torch.nn.Parameter(T([1.0])), T([1.0], requires_grad=True), T([0, 1]).to_sparse()),
    "conjugate": column(T([1 + 2j]).conj(), T([3j])),
    "array layouts": column(SWAPPED, SWAPPED[::2, ::-1], SWAPPED.T, SWAPPED[:0], np.array(1, ">f8")),
    "array classes": column(SWAPPED[::2].view(np.memmap), SWAPPED[:, ::2].view(np.recarray), np.ma.array(SWAPPED)),
    "array dtypes": column(SWAPPED.astype(">M8[s]"), np.array(["a"]), np.array([{}, 1]), np.zeros(2, "i1,>f4")),
}
DTYPES = (
    "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 "
    "float8_e4m3fn bfloat16 float16 float32 float64 complex64 complex128"
)
for name in DTYPES.split():
    grid = torch.arange(48).reshape(6, 8).to(getattr(torch, name))
    views = {"0-d": grid[1, 1], "1-d": grid[:, 1], "2-d": grid.T[::2], "empty": grid[:0], "empty 1-d": grid[0, :0]}
    # The padding moves the stored tensors off their alignment; the nested copies go through the pickle.
    CASES[name] = [{"pad": "x" * n, **views, "nested": views} for n in range(3)]


@pytest.mark.parametrize("name", CASES)
def test_samples_come_back_exactly(name, tmp_path):
    samples = CASES[name]
    expected = exact(samples)
    adapter.write(samples, tmp_path, chunk_size=2)
    assert exact(samples) == expected
    assert exact(list(adapter.read(tmp_path))) == expected
    assert exact(adapter.read_by_index(tmp_path)) == expected
    assert exact(EnvelopeDataset(tmp_path)[:]) == expected
    assert len(adapter.read_shuffled(tmp_path)) == len(samples)


def numbered(i):
    return {"i": i, "t": torch.arange(i), "half": T([i], dtype=torch.bfloat16), "raw": b"x" * i, "list": [i] * i}


@pytest.mark.parametrize("count", [0, 9])
@pytest.mark.parametrize("route", ["shuffled", "loader-2"])
def test_unordered_routes_yield_every_sample_once(route, count, tmp_path):
    samples = [numbered(i) for i in range(count)]
    adapter.write(samples, tmp_path, chunk_size=2)
    assert exact(sorted(adapter.routes[route]["read"](tmp_path), key=lambda row: row["i"])) == exact(samples)


@pytest.mark.parametrize("name", ["no rows", "ragged", "key order"])
def test_compressed_caches_are_exact(name, tmp_path):
    if "zstd" not in importlib.import_module("litdata.streaming.compression")._COMPRESSORS:
        pytest.skip("litdata finds no zstd")
    samples = CASES[name]
    Envelope(adapter.uniform_tensor_fields(samples)).write(samples, tmp_path, chunk_size=2, compression="zstd")
    assert exact(list(EnvelopeDataset(tmp_path))) == exact(samples)


def test_declared_fields_are_tensors_in_litdata(tmp_path):
    adapter.write([{"a": 1, "t": T([1.5]), "u": T(1)}, {"t": T([2.5]), "u": T(1.0)}], tmp_path)
    _, tensor = litdata.StreamingDataset(str(tmp_path))[1]
    assert exact(tensor) == exact(T([2.5]))


def test_editing_a_sample_does_not_change_a_later_read(tmp_path):
    samples = [{"t": T([1]), "raw": b"ab", "nested": [T([2]), np.ones(2)]}]
    adapter.write(samples, tmp_path)
    dataset = EnvelopeDataset(tmp_path)
    for row in (dataset[0], dataset[:1][0], next(iter(dataset))):
        pickle.dumps(row)
        for array in (row["t"], *row["nested"]):
            array += 1
        row.pop("raw")
        assert exact(dataset[:]) == exact(samples)


def test_a_generator_may_reuse_its_sample(tmp_path):
    def generate():
        sample = {"t": T([0]), "seen": []}
        for i in range(2):
            sample["t"] += 1
            sample["seen"].append(i)
            yield sample

    Envelope(["t"]).write(generate(), tmp_path)
    assert exact(EnvelopeDataset(tmp_path)[:]) == exact([{"t": T([1]), "seen": [0]}, {"t": T([2]), "seen": [0, 1]}])


def test_a_transform_gets_unpacked_samples(tmp_path):
    adapter.write(column(1, 2), tmp_path)
    dataset = EnvelopeDataset(tmp_path, transform=lambda sample: sample["x"] * 10)
    assert list(dataset) == dataset[:] == [10, 20]


@pytest.mark.parametrize(
    "second",
    [{}, None, {"t": None}, {"t": [1]}, {"t": T([1.0])}, {"t": T([[1]])}, {"t": T([1]).to_sparse()}],
)
def test_a_declared_field_that_changes_is_named(second):
    envelope = Envelope(["t"])
    envelope.pack({"t": T([1])})
    with pytest.raises(ValueError, match="field 't'"):
        envelope.pack(second)


def test_dtype_and_rank_can_be_fixed_up_front():
    with pytest.raises(ValueError, match=r"'t' changed from torch\.float32 of rank 1 to torch\.int64"):
        Envelope({"t": (torch.float32, 1)}).pack({"t": T([1])})


def test_a_finished_cache_is_not_written_again(tmp_path):
    adapter.write([1], tmp_path)
    with pytest.raises(FileExistsError):
        adapter.write([2], tmp_path)


def test_only_the_format_in_the_stamp_decides(tmp_path):
    adapter.write([1], tmp_path)
    index = tmp_path / "index.json"
    index.write_text(index.read_text().replace("pickle=5", "litdata=9.9.9"))
    assert list(EnvelopeDataset(tmp_path)) == [1]
    index.write_text(index.read_text().replace("envelope=1", "envelope=2"))
    with pytest.raises(adapter.UnreadableCacheError, match=r"envelope=2 litdata=9\.9\.9.*Rebuild"):
        EnvelopeDataset(tmp_path)


def test_a_cache_without_an_envelope_is_refused(tmp_path):
    writer = adapter.BinaryWriter(str(tmp_path), chunk_size=1)
    writer.add_item(0, {"x": 1})
    writer.done()
    writer.merge()
    with pytest.raises(adapter.UnreadableCacheError, match="Rebuild"):
        EnvelopeDataset(tmp_path)


OPTIMIZE = """
import litdata, torch
from copied import Envelope

envelope = Envelope({"t": (torch.int64, 1)})

def transform(i):
    return envelope.pack({"i": i, "t": torch.arange(i), "list": [torch.tensor(i)] * i})

litdata.optimize(transform, list(range(5)), "cache", chunk_size=2, num_workers=2, start_method="fork")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_renamed_copy_works_inside_optimize(tmp_path):
    with open(adapter.__file__) as source:
        (tmp_path / "copied.py").write_text(source.read())
    # A process and a TMPDIR of its own: optimize changes global state and deletes $TMPDIR/data.
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", OPTIMIZE], cwd=tmp_path, env=env, check=True, timeout=120)
    rows = sorted(EnvelopeDataset(tmp_path / "cache"), key=lambda row: row["i"])
    assert exact(rows) == exact([{"i": i, "t": torch.arange(i), "list": [T(i)] * i} for i in range(5)])


def test_masks_and_attributes_are_kept():
    masked = np.ma.array([1, 2], ">i4", mask=[0, 1], fill_value=7, hard_mask=True)
    tagged = T([1]).to(torch.uint32)
    tagged.unit = "mm"
    array, tensor = Envelope.unpack(Envelope().pack((masked, tagged)))
    assert (exact(array.data), array.tolist(), array.fill_value) == (exact(masked.data), [1, None], 7)
    assert array.hardmask and (exact(tensor), tensor.unit) == (exact(tagged), "mm")


def test_the_folder_is_named_as_streaming_dataset_takes_it(tmp_path):
    folder = adapter.Dir(path=str(tmp_path))
    Envelope().write([1, 2], folder)
    for options in ({"input_dir": str(tmp_path)}, {"input_dir": folder}, {"path": tmp_path}):
        assert list(EnvelopeDataset(**options)) == [1, 2]
    assert list(EnvelopeDataset(folder, None, None, False)) == [1, 2]
    assert [list(part) for part in litdata.train_test_split(EnvelopeDataset(folder), [0.5, 0.5])] == [[1], [2]]
    with pytest.raises(TypeError, match="input_dir"):
        EnvelopeDataset()
    with pytest.raises(ValueError, match="holds pickles"):
        EnvelopeDataset(tmp_path, allow_pickle=False)


def test_a_url_is_not_taken_for_a_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match="not a local folder"):
        Envelope().write([1], "unknown://bucket/cache")
    assert not os.listdir()


def test_what_was_unpacked_from_an_earlier_cache_is_not_served(tmp_path):
    for samples in (["old"], ["new"]):
        (tmp_path / "index.json").unlink(missing_ok=True)
        Envelope().write(samples, tmp_path, compression="zstd", compression_level="chunk")
        assert list(EnvelopeDataset(tmp_path)) == samples


def test_a_litdata_that_cannot_unpack_is_named(project):
    old = ("--with", "litdata==0.2.44", "--with", "pillow", "--with", "torch==2.13.0", "--route", "default")
    output = project.run(
        "check", "--adapter", "litdata-envelope", "--samples", project.rows([{"x": 1}]), *old, status=1
    )
    assert "too old to unpack an envelope" in output and project.kinds == {"unreadable"}
