"""What is said of an MDS folder where its library is absent. `tests/mds/` reads such folders."""

import json


def test_no_environment_is_built_that_would_need_torchvision(project):
    shard = {"format": "mds", "raw_data": {"basename": "0/shard.00000.mds", "bytes": 9, "hashes": {}}}
    project.file("data/index.json", json.dumps({"shards": [shard], "version": 2}))
    for command in (["verify", "data"], ["check", "--samples", "data"]):
        output = project.run(*command, "--with", "mosaicml-streaming==0.13.0", status=2)
        assert "needs torchvision, which --with does not add" in output and "--python" in output
