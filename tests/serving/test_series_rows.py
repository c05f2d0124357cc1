"""A recipe that was fitted on one series on each line is that of a long table, and Java serves its rows."""

import pytest

import dl4j_dataset as dl

TSF = "@attribute series_name string\n@attribute start date\n@frequency daily\n@data\na:2024-01-01 00-00-00:1,2,3,5\n"


@pytest.mark.java
@pytest.mark.parametrize(
    ("text", "options"),
    [("V1,V2,V3,V4,V5\na,1,2,3,5\n", {"lists": "steps"}), ("1,2,3,5\n4,5,6\n", {"lists": "steps"}), (TSF, {})],
    ids=["header", "no header", "tsf"],
)
def test_java_takes_the_steps_as_rows(java, tmp_path, text, options):
    (tmp_path / "in").write_text(text)
    recipe = dl.convert(tmp_path / "in", tmp_path / "out.bin", window=2, normalize=True, **options).recipe
    rows = [{recipe.id: "0", "timestamp": f"2025-01-0{day}", "value": day * day} for day in range(1, 6)]
    assert len(recipe.transform(rows)) == 3
    java.assert_same(java.prepare(recipe, rows), recipe.transform(rows))
