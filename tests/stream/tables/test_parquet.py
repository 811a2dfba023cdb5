import sys
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream.errors import SettingsError
from stream.tables import parquet
from stream.tables.table import TableError
from tests.support.atn import invoke

OTHERS = {
    "id": pa.array(["007", "8", None]),
    "big": pa.array([2**63 - 1, None, 0]),
    "price": pa.array([Decimal("1.50"), None, Decimal("0.00")]),
    "at": pa.array([1, 2, None], pa.timestamp("ns", "Europe/Paris")),
    "meta": pa.array([{"a": [1]}, None, {"a": []}]),
}


@pytest.fixture
def normalize(tmp_path):
    def run(table, *flags):
        pq.write_table(table, tmp_path / "posts.parquet", row_group_size=2)
        assert (
            invoke("normalize", tmp_path / "posts.parquet", "-o", tmp_path / "out.parquet", *flags).exit_code
            == 0
        )
        return pq.read_table(tmp_path / "out.parquet")

    return run


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.dictionary(pa.int32(), pa.string())], ids=str
)
def test_other_columns_keep_their_types_and_values(normalize, kind, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 2)
    table = pa.table(OTHERS | {"text": pa.array(["h1", None, "ok"], kind)})
    output = normalize(table)
    assert output.select(list(OTHERS)).equals(pa.table(OTHERS))
    assert (output["text"].type, output["text"].to_pylist()) == (kind, ["h1", None, "ok"])
    assert output["normalized_text"].to_pylist() == ["hi", None, "ok"]
    reports = output["normalization"].to_pylist()
    assert [(each["changed"], each["skipped"]) for each in reports] == [
        (True, None),
        (False, "no_text"),
        (False, None),
    ]


def test_lists_replace_edits_and_signals(normalize):
    flags = "--text-fields", "tags", "--output-mode", "replace", "--explain", "--signals"
    output = normalize(pa.table({"tags": [["ok", "1diot"]]}), *flags)
    for table in (output, normalize(output, *flags)):
        (row,) = table.to_pylist()
        assert (row["tags"], row["original_tags"]) == (["ok", "idiot"], ["ok", "1diot"])
        assert [row["normalization"][part][0]["field"] for part in ("edits", "revealed")] == ["tags[1]"] * 2
        assert row["normalization"]["edits"][0]["confidence"] == 1


def test_a_table_without_rows_gains_the_columns(normalize):
    output = normalize(pa.table({"text": pa.array([], pa.string())}))
    assert (output.num_rows, output.column_names) == (0, ["text", "normalized_text", "normalization"])


@pytest.mark.parametrize(
    ("column", "cause"), [("big", "holds int64, not text"), ("body", "columns are 'id', 'big'")]
)
def test_a_wrong_column_is_named(normalize, column, cause):
    with pytest.raises(TableError, match=cause):
        normalize(pa.table(OTHERS), "--text-fields", column)


def test_a_file_that_is_no_parquet_and_a_missing_extra_are_named(tmp_path, monkeypatch):
    (tmp_path / "posts.parquet").write_text("id,text\n1,a\n")
    with pytest.raises(TableError, match="cannot read the Parquet file"):
        invoke("normalize", tmp_path / "posts.parquet")
    monkeypatch.delitem(sys.modules, "stream.tables.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(SettingsError, match=r"\[parquet\]"):
        invoke("normalize", tmp_path / "posts.parquet")
