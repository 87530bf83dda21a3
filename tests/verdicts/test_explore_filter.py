"""`explore` must not take a fault that is planted in a built-in adapter for one that the library is known to have."""

from dataclasses import replace
from pathlib import Path

import pytest

from dsroundtrip.commands.explore import familiar_to
from dsroundtrip.commands.planning import RunOptions, plan_check
from dsroundtrip.core.model import SamplesCase, hits_of, split
from dsroundtrip.core.values.tagged import encode
from dsroundtrip.corpus.user_data import example_of
from dsroundtrip.engine.checking.run import Engine
from dsroundtrip.engine.checking.targets import find_targets
from dsroundtrip.engine.findings.attribution import hit_named
from dsroundtrip.runtime.environments.building import prepare
from verdicts.faults import FAULTS

THE_SAME_CAUSE = {
    "litdata": {
        # The planted fault drops the keys that the first row lacks, as the regression does.
        "schema_from_first_row": "litdata-late-key-dropped",
        # It turns a text into a date, which litdata pickles, and then refuses to read.
        "text_date_sniffing": "litdata-pickle-not-read",
    },
    # It drops a dict's only key, and Parquet then refuses the empty dict, as it always does.
    "parquet": {"keys_reserved_dropped": "taken for a fault of the baseline"},
}


@pytest.mark.parametrize("adapter", ["litdata", "datasets", "parquet"])
def test_the_filter_hides_only_the_catalogued_cause_itself(project, monkeypatch, adapter):
    chosen = project.file("chosen", "")
    monkeypatch.setenv("PLANTED_FAULT_FILE", str(chosen))
    plan = plan_check(RunOptions("explore", adapters=[adapter]))
    (real,) = find_targets([prepare(plan.cells[0], print)], plan)[0]
    module = real.adapter.source["module"]
    project.file("plant.py", f"from planted_builtin import PlantedBuiltin\nstore = PlantedBuiltin({module!r})\n")
    source = {"module": "plant", "object": "store", "paths": [str(project.folder), str(Path(__file__).parent)]}
    target = replace(real, adapter=replace(real.adapter, source=source))
    familiar = familiar_to(target, None)

    def seen(session, case, fault):
        chosen.write_text(fault)
        hits = split(hits_of(example_of(case), [session.run(case)]))
        return {(hit.difference.signature, hit.difference.count, hit.difference.read): hit for hit in hits}

    def fate(session, fault):
        case = SamplesCase("planted", [encode(row) for row in FAULTS[fault].witness])
        own = seen(session, case, "")
        added = [hit for key, hit in seen(session, case, fault).items() if key not in own]
        if not added:
            return "adds nothing"
        if any(familiar.discovery(session, hit) for hit in added):
            return "reported"
        return hit_named(session, added[0]).difference.regression or "taken for a fault of the baseline"

    with Engine(plan) as engine:
        fates = engine.call(target, lambda session: {fault: fate(session, fault) for fault in FAULTS})
    hidden = {fault: why for fault, why in fates.items() if why not in ("reported", "adds nothing")}
    assert hidden == THE_SAME_CAUSE.get(adapter, {})
    # The others are lost in what the library refuses, or does to the samples itself.
    assert list(fates.values()).count("reported") >= 50
