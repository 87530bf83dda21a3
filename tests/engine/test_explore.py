from dsroundtrip.known.ways import broadly

MAGIC = """
def after(rows):
    def changed(value):
        return value[:-1] if isinstance(value, str) and value.endswith(".qzv") else value

    return [{key: changed(item) for key, item in row.items()} if type(row) is dict else row for row in rows]
"""


def test_a_magic_value_from_the_stores_source_is_found_saved_and_replayed(project):
    project.store(MAGIC)
    project.rows([{"name": "a"}, {"name": "b"}])
    project.run("check", "--adapter", "store.py", "--samples", "rows.jsonl", status=0)
    explore = ("explore", "--adapter", "store.py", "--samples", "rows.jsonl", "--minutes", 0.05, "--seed", 1)
    assert "--seed 1" in project.run(*explore, status=1)
    saved = project.out / "cases" / f"{project.finding('value')['id']}.json"
    assert ".qzv" in saved.read_text()
    project.run("check", "--adapter", "store.py", "--samples", saved, status=1)


def test_what_the_baseline_holds_is_no_discovery(project):
    project.store("def after(rows):\n    return rows[1:]", families=["ragged-lists"])
    explore = ("explore", "--adapter", "store.py", "--minutes", 0.03, "--seed", 1)
    project.run(*explore, status=1)
    project.run("check", "--adapter", "store.py", "--baseline", "known.toml", "--update", status=0)
    project.run(*explore, "--baseline", "known.toml", status=0)


def test_near_duplicates_are_one_way_and_other_causes_are_not():
    assert broadly("value", "None -> int") == broadly("value", "None -> numpy.float32")
    assert broadly("dtype", "int8 -> int64") == broadly("dtype", "float32 -> float64")
    assert broadly("value", "None -> int") != broadly("value", "None -> str")
    assert broadly("unreadable", "KeyError") != broadly("unreadable", "ValueError")
