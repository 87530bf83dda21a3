"""Streams the rows of a dataset, shard by shard, in bounded memory.

A reader is a module, here or in a library's folder, with these names:

    shards(path)           the shards of one file or folder, without reading their rows
    batches(shard)         a shard's rows, as batches that decode nothing until they are asked to
    coercions              optional, as an adapter's; or coercions_of(shard)
    stored_schema(shard)   optional: the Arrow schema
    layout(shard)          optional: for each layout that the catalogue names as a risk, the fields that have it
    types(shard)           optional: what the schema says of each field, as `core.values.field_types` holds it
    misfits(shard)         optional: the rows that can be seen to be damaged without their source
"""
