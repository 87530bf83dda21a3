from dataclasses import replace
from itertools import permutations

import pytest

from dsroundtrip_reports import published
from dsroundtrip_reports.merge import merge
from dsroundtrip_reports.storage import RecordError
from reports import records


def parts():
    return [records.matrix(only=version) for version in ("0.2.64", "0.2.67", "0.2.76")]


def test_cells_that_ran_apart_merge_into_one_run_in_any_order():
    whole, merged = records.matrix(), merge(parts())
    assert all(merge(list(order)) == merged for order in permutations(parts()))
    assert merged.cells == whole.cells
    assert merged.scripts == whole.scripts
    for name in ("findings", "results", "declared", "not_run", "cross"):
        assert sorted(getattr(merged, name), key=repr) == sorted(getattr(whole, name), key=repr)
    assert published.render(merged) == published.render(whole)


def test_cells_are_in_the_order_of_the_matrix():
    order = ["litdata-0.2.76", "litdata-0.2.64", "litdata-0.2.67"]
    assert [cell.name for cell in merge([replace(run, matrix_cells=order) for run in parts()]).cells] == order


def test_one_run_merges_to_itself_however_often():
    for run in (records.matrix(), records.bump()):
        assert merge([run]) == merge([run, run]) == run


def test_a_repeated_cell_counts_once_and_keeps_its_failure():
    first, again = parts()[0], replace(parts()[0], started="later")
    again.findings[0] = replace(again.findings[0], status="new")
    merged = merge([first, again])
    assert (len(merged.findings), len(merged.results)) == (len(first.findings), len(first.results))
    assert merged.exit_status == 1


def test_one_cell_with_other_adapters_is_one_cell():
    whole = parts()[0]

    def only(*adapters):
        kept = {name: [x for x in getattr(whole, name) if x.adapter in adapters] for name in ("results", "findings")}
        return replace(whole, **kept)

    merged = merge([only("litdata", "litdata-envelope"), only("parquet", "litdata")])
    assert merged.cells == whole.cells
    assert (len(merged.findings), len(merged.results)) == (len(whole.findings), len(whole.results))


def test_one_name_for_other_packages_is_two_cells():
    first, other = parts()[0], parts()[0]
    other.cells = [replace(other.cells[0], packages={"litdata": "9"})]
    other.scripts = dict.fromkeys(other.scripts, "other")
    merged = merge([first, other])
    assert len({cell.name for cell in merged.cells}) == 2
    assert len(merged.findings) == 2 * len(first.findings)
    versions = {cell.name: cell.packages["litdata"] for cell in merged.cells}
    assert all((merged.scripts[f.id] == "other") == (versions[f.cell] == "9") for f in merged.findings)


@pytest.mark.parametrize("fault", [{"complete": False}, {"errors": ["no worker"]}])
def test_a_record_that_did_not_finish_spoils_the_merge(fault):
    first, *rest = parts()
    assert merge([*rest, replace(first, **fault)]).exit_status == 2


@pytest.mark.parametrize("make", [records.bump, records.sweep])
def test_a_bump_or_sweep_stands_alone(make):
    with pytest.raises(RecordError, match=f"a {make.__name__} cannot be merged"):
        merge([records.matrix(), make()])


def test_one_id_in_two_cells_of_two_checks_keeps_both_scripts():
    first, other = records.samples(), records.samples()
    other.cells, other.findings = [records.cell("9")], [replace(other.findings[0], cell="litdata-9")]
    other.scripts = dict.fromkeys(other.scripts, "other")
    merged = merge([first, other])
    assert [merged.scripts[found.id] == "other" for found in merged.findings] == [False, True]


def test_records_of_other_routes_do_not_merge():
    first, *rest = parts()
    with pytest.raises(RecordError, match="different --route"):
        merge([*rest, replace(first, routes=["default"])])
