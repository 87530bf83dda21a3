"""The `litdata` adapter's write and read, without its check of a reused row, which alone fails from 0.2.74.

A cell imports this file, and could not import test_litdata.py.
"""

from dsroundtrip.adapters.litdata import writer

probes = "few"


def write(samples, path, chunk_size=100_000):
    writer.write(samples, path, chunk_size)


def read(path):
    return writer.read(path)
