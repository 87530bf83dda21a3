"""A message arrives with its types, and never makes the host import a library."""

import enum
import pickle
from collections import Counter

import numpy as np
import pytest

from dsroundtrip.core import wire
from dsroundtrip.core.model import RemedySteps, Signature
from dsroundtrip.core.values.tagged import MAX_DEPTH, encode


class Promise(str, enum.Enum):  # noqa: UP042
    ORDERED = "ordered"


def sent(message):
    return wire.unpack(bytearray(wire.pack(message)))


def test_our_own_classes_and_plain_containers_keep_their_types():
    message = [RemedySteps(read="a.b"), {Signature("lost", "", "rows"): (1, {2})}, Counter("aab"), b"\0", "\ud800"]
    assert repr(sent(message)) == repr(message)


def test_a_subclass_of_a_plain_value_arrives_as_the_plain_one():
    assert repr(sent([np.str_("a"), np.float64(0.5), Promise.ORDERED])) == "['a', 0.5, 'ordered']"


def test_the_deepest_sample_can_be_sent():
    value = 0
    for _ in range(MAX_DEPTH):
        value = {1: value}
    assert sent(encode(value)) == encode(value)


@pytest.mark.parametrize("value", [np.int64(1), np.zeros(1), encode])
def test_anything_else_is_refused_at_both_ends(value):
    with pytest.raises(TypeError, match="a message cannot hold"):
        wire.pack([value])
    body = pickle.dumps(value)
    with pytest.raises(pickle.UnpicklingError, match="a message cannot hold"):
        wire.unpack(bytearray(wire.HEADER.pack(len(body)) + body))
