"""What the names of several .npy or .npz files say: whether they are a dataset's columns, or each holds rows."""

import posixpath
import re
from dataclasses import replace

from dsroundtrip.core.errors import DsroundtripError
from dsroundtrip.runtime.sources.locating.source import Source
from dsroundtrip_reports.text import some

# More names than this are those of samples.
_MOST_COLUMNS = 32


def with_array_layout(source: Source) -> Source:
    """Whether a file that is no column is a shard or a sample, only its reader can tell."""
    if source.format.requires[:1] != ["numpy"] or len(source.paths) < 2:
        return source
    options = source.options.copy()
    series = {re.sub(r"\d+", "*", posixpath.basename(path)) for path in source.paths}
    folders = {posixpath.dirname(path) for path in source.paths}
    if source.format.suffixes == [".npz"] or not 1 < len(series) <= _MOST_COLUMNS:
        options["first"] = source.paths[0]
        return replace(source, options=options, library_orders=())
    if len(series) < len(source.paths) or len(folders) > 1:
        raise DsroundtripError(
            f"{source.name} holds {some(sorted(series))}, which may be columns, shards or samples. Name the files of "
            "one kind with a glob in quotes, or say what a row is in a Python source."
        )
    options["files"] = source.paths
    return replace(source, paths=[folders.pop()], options=options, library_orders=())
