"""Families of edge values: each column holds one type, at the limits of what formats keep."""

import base64
import datetime as dt
import decimal
import json
import math
import pickle
import sys
import zlib
import zoneinfo

from hypothesis import strategies as st

from dsroundtrip_strategies._leaves import (
    BYTES,
    DATETIMES,
    FLOATS,
    INTS,
    TIMES,
    WORDS,
    Examples,
    Values,
    column,
    varieties,
)


def _columns(kinds: dict[str, Values]) -> Examples:
    """Each kind as a scalar field, and several to a list."""
    scalars = {name: column(values, most=2) for name, values in kinds.items()}
    lists = {name: column(st.lists(values, min_size=3, max_size=3), most=2) for name, values in kinds.items()}
    return varieties({name: scalars[name] | lists[name] for name in kinds})


def _around(bits: list[int]) -> Values:
    return st.builds(
        lambda power, step, sign: sign * 2**power + step,
        st.sampled_from(bits),
        st.integers(-1, 1),
        st.sampled_from([1, -1]),
    )


def integers() -> Examples:
    return _columns(
        {
            "small": st.integers(-1, 1),
            "narrow": _around([7, 8, 15, 16]),
            "32-bit": _around([24, 31, 32]),
            "past a double": _around([53, 62]),
            "64-bit": _around([63, 64]),
            "signed limits": st.sampled_from([-(2**63), 2**63 - 1]),
            "huge": _around([100, 128]),
            "sentinels": st.sampled_from([-1, -999, -9999, 0, 255, 999_999]),
        }
    )


def floats() -> Examples:
    return _columns(
        {
            "not finite": st.sampled_from([math.nan, math.inf, -math.inf]),
            "zeros": st.sampled_from([0.0, -0.0]),
            "limits": st.sampled_from([sys.float_info.max, sys.float_info.min, 5e-324, 1e200, -1e-200]),
            "17 digits": st.integers(1, 999).map(lambda count: math.nextafter(count / 7, 0)),
            "whole": st.sampled_from([1.0, -3.0, 2.0**53, 1e16, 1e22]),
            "complex": st.builds(complex, FLOATS, FLOATS | st.just(0.0)),
            "Decimal": st.sampled_from(["1.10", "0.1", "-7.500", "100", "3." + "14" * 15]).map(decimal.Decimal),
        }
    )


def _embedded(pieces: list[str]) -> Values:
    """A column of one piece in each row, or of lists with every piece at every place in a word."""
    forms = ["{piece}", "{piece}{word}", "{word}{piece}{word}", "{word}{piece}"]
    one = st.builds(
        lambda piece, word, form: form.format(piece=piece, word=word),
        st.sampled_from(pieces),
        WORDS,
        st.sampled_from(forms),
    )
    every = WORDS.map(lambda word: [form.format(piece=piece, word=word) for piece in pieces for form in forms])
    return column(one, most=2) | column(every, most=2)


def text() -> Examples:
    return varieties(
        {
            "empty": column(st.just("") | WORDS),
            "NUL": _embedded(["\x00"]),
            "spaces": _embedded([" ", "  ", "\t", "\xa0", "\u3000"]),
            "line ends": _embedded(["\n", "\r\n", "\r", "\x85", "\u2028"]),
            "controls": _embedded(["\x01", "\x0b", "\x1a", "\x1b[0m", "\x1f", "\x7f"]),
            "quoting": _embedded(['"', "'", "\\", "\\n", ",", ";", "|", "#", "%20", "&amp;", "<b>", "{0}", "${a}"]),
            "normal forms": _embedded(["e\u0301", "\xe9", "\ufb01", "\u212b", "\xdf", "\u0130"]),
            "invisible": _embedded(["\ufeff", "\u200b", "\u202e", "\ufffd", "\uffff"]),
            "scripts": _embedded(["\U0001f600", "日本語", "שלום", "\U00020000"]),
            "surrogates": _embedded(["\ud800", "\udc80"]),
        }
    )


def binary() -> Examples:
    def padded(pad: bytes) -> Values:
        return BYTES.flatmap(lambda core: st.sampled_from([pad + core, core + pad, core + pad + core]))

    return _columns(
        {
            "empty": st.just(b"") | BYTES,
            "NUL": padded(b"\x00"),
            "line ends": padded(b"\r\n") | padded(b"\n") | padded(b" "),
            "not UTF-8": padded(b"\xff\xfe"),
            "every byte": st.just(bytes(range(256))),
        }
    )


def long_values() -> Examples:
    def past(length: int, unit: Values) -> Values:
        return st.tuples(unit, unit.map(lambda piece: piece * (length // len(piece) + 1))).map(list)

    units = {"ASCII": WORDS, "multi-byte": st.sampled_from(["aé", "日本語"]), "bytes": BYTES}
    lengths = (256, 4096, 100_000)
    return varieties({f"{name} {length}": past(length, unit) for name, unit in units.items() for length in lengths})


def times() -> Examples:
    offsets = st.sampled_from([0, 60, -480, 345]).map(lambda minutes: dt.timezone(dt.timedelta(minutes=minutes)))
    zones = st.sampled_from(["Europe/Berlin", "America/New_York"]).map(zoneinfo.ZoneInfo)
    precise = st.builds(lambda moment, micro: moment.replace(microsecond=micro), DATETIMES, st.integers(1, 999_999))
    years = st.sampled_from([1, 99, 1600, 1899, 1969, 2039, 2263, 9999])
    distant = st.builds(lambda moment, year: moment.replace(year=year, day=2), precise, years)

    def zoned(moments: Values, zone: Values) -> Values:
        return st.builds(lambda moment, tzinfo: moment.replace(tzinfo=tzinfo), moments, zone)

    return _columns(
        {
            "microseconds": precise,
            "midnight": TIMES["date"].map(lambda day: dt.datetime.combine(day, dt.time())),
            "distant": distant,
            "dates": distant.map(dt.datetime.date),
            "offsets": zoned(precise, offsets),
            "zones": zoned(precise, zones),
            "naive or aware": precise | zoned(precise, offsets),
            "repeated hour": st.just(dt.datetime(2021, 10, 31, 2, 30, fold=1)).flatmap(
                lambda moment: zoned(st.just(moment), zones)
            ),
            "times": precise.map(dt.datetime.time) | zoned(precise.map(dt.datetime.time), offsets),
            "durations": st.builds(
                dt.timedelta, days=st.sampled_from([0, -1, 3, 200_000]), microseconds=st.integers(1, 10**9)
            ),
        }
    )


def lookalikes() -> Examples:
    """Text and bytes that a library may take for something else."""
    signatures = [b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"\x93NUMPY", b"PAR1", b"ARROW1", b"\x1f\x8b", b"PK\x03\x04"]
    suffixes = st.sampled_from([".jpg", ".png", ".wav", ".mp4", ".tif", ".json", ".pdf", ".npy"])
    return _columns(
        {
            "nulls": st.sampled_from(["null", "None", "NaN", "nan", "NA", "N/A", "NULL", "~", "\\N"]),
            "booleans": st.sampled_from(["true", "False", "yes", "no", "NO", "on"]),
            "integers": INTS.map(str) | INTS.map("{:07}".format),
            "numbers": FLOATS.map(str) | st.sampled_from(["1e5", "inf", "0x1f", "1_000", "1,5", "12:30"]),
            "dates": TIMES["date"].map(str),
            "timestamps": DATETIMES.map(lambda moment: moment.replace(microsecond=0).isoformat()),
            "JSON": st.one_of(st.lists(INTS, max_size=2), st.dictionaries(WORDS, INTS, max_size=1)).map(json.dumps),
            "file names": st.builds("{}{}".format, WORDS, suffixes),
            "formulas": WORDS.map("={}".format),
            "base64": BYTES.map(lambda raw: base64.b64encode(raw).decode()),
            "text as bytes": WORDS.map(str.encode),
            "signatures": st.builds(bytes.__add__, st.sampled_from(signatures), BYTES),
            "encoded": INTS.map(lambda value: pickle.dumps(value, 4)) | BYTES.map(zlib.compress),
        }
    )
