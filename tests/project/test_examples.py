"""Each file in examples/ does what it says, on the real libraries."""

import sys

import pytest

from projects import ROOT

EXAMPLES = ROOT / "examples"


def test_the_clinical_store_fails_until_it_has_the_envelope(project):
    options = ("--samples", EXAMPLES / "clinical_samples.py", "--with", "litdata==0.2.67")
    project.run("check", "--adapter", f"{EXAMPLES}/clinical_store.py:Plain", *options, status=1)
    assert {"default", "2-workers"} <= {route for found in project.record["findings"] for route in found["routes"]}
    project.run("check", "--adapter", f"{EXAMPLES}/clinical_store.py:Enveloped", *options, status=0)
    assert project.record["not_run"] == []


def test_the_embeddings_keep_their_type_only_with_the_cast(project):
    pytest.importorskip("pandas")
    project.run("check", "--adapter", f"{EXAMPLES}/embeddings_pipeline.py:ThroughPandas", status=1)
    assert project.finding("schema")["detail"].endswith("-> list<list<float>>")
    project.run("check", "--adapter", f"{EXAMPLES}/embeddings_pipeline.py:WithCast", status=0)


def test_the_pytest_file(project):
    output = project.run(EXAMPLES, "-p", "no:cacheprovider", status=0, command=[sys.executable, "-m", "pytest"])
    assert " passed" in output and " xfailed" in output
