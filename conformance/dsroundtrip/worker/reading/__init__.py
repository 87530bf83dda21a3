"""Streams the rows of a dataset, shard by shard, in bounded memory.

A reader is a module, here or in a library's folder, whose `READER` is a `batches.Reader`.

batches        `Reader`, and what it takes and gives
cursor         walks the rows of several shards by their numbers
files          opens and lists files, on this machine or in an object store
stores, store_errors, remote_file, store_requests          how `files` reaches an object store
json_lines, json_list, tables, python_rows, described      the readers that need no library
text_files, quoting, labels, media                         what those and the cursor use
documents                                                  rows as token ids alone, beside a token cache
hashing, sealed_rows                                       rows as their hashes, and the reader of a seal
picking, declaring                                         which rows `check` runs, and with which types
"""
