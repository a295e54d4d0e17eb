import csv
import json
import random
import tracemalloc
from datetime import datetime

import pytest

from scrapai.cli.export import FORMATS
from scrapai.outputs import snapshot, xlsx
from scrapai.outputs.export import export_items
from tests.outputs.conftest import MOMENT

FACTS = {
    "_url": "https://books.example/0",
    "_callback": "book",
    "_scraped_at": "2025-03-04T05:06:07+00:00",
    "_first_seen": "2025-03-04T05:06:07+00:00",
}


def export(shelf, kind, **options):
    path = shelf.folder / f"out.{kind}"
    export_items(shelf.db, 1, str(path), kind, **options)
    return path


def workbook(path):
    import openpyxl

    return openpyxl.load_workbook(path)


def rows(path):
    match path.suffix:
        case ".jsonl":
            return [json.loads(line) for line in path.read_text().splitlines()]
        case ".json":
            return json.loads(path.read_text())
        case ".csv":
            with path.open(newline="") as file:
                return list(csv.DictReader(file))
        case ".parquet":
            import pyarrow.parquet as pq

            return pq.read_table(path).to_pylist()
    sheets = [list(sheet.values) for sheet in workbook(path)]
    return [dict(zip(sheet[0], row, strict=True)) for sheet in sheets for row in sheet[1:]]


def column(shelf, kind, *values):
    shelf.add(*({"value": value} for value in values))
    return [row["value"] for row in rows(export(shelf, kind))]


@pytest.mark.parametrize("kind", FORMATS)
def test_every_column_of_every_item_even_when_exported_twice(shelf, kind):
    shelf.add({"name": "Besançon"}, {"discount": "half", "name": "Lyon", "url": "mine"}, {})
    export(shelf, kind)
    first, second, empty = rows(export(shelf, kind))
    if kind == "parquet":
        first |= {name: first[name].isoformat() for name in ("_scraped_at", "_first_seen")}
    assert {name: value for name, value in first.items() if value} == {"name": "Besançon", **FACTS}
    assert (second["name"], second["discount"], second["url"]) == ("Lyon", "half", "mine")
    assert empty["_url"] == "https://books.example/2"


@pytest.mark.parametrize("kind", FORMATS)
def test_no_items_give_a_valid_file(shelf, kind):
    assert rows(export(shelf, kind)) == []


@pytest.mark.parametrize("kind", FORMATS)
def test_gone_items_say_when_they_went(shelf, kind):
    shelf.add({"n": 1}, gone=True)
    shelf.add({"n": 2})
    gone, live = rows(export(shelf, kind))
    assert datetime.fromisoformat(str(gone["_gone_at"])) == MOMENT
    assert live["_gone_at"] == ("" if kind == "csv" else None)


def test_gone_items_stay_unless_current(shelf):
    shelf.add({"n": 1}, gone=True)
    shelf.add({"n": 2})
    assert [row["n"] for row in rows(export(shelf, "json"))] == [1, 2]
    assert [row["n"] for row in rows(export(shelf, "json", current=True))] == [2]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_an_item_stored_between_the_passes_is_in_neither(shelf, kind, monkeypatch):
    shelf.add({"n": 1})
    read = snapshot.read_items

    def read_then_store(*arguments):
        yield from read(*arguments)
        shelf.add({"n": "late", "other": 1})

    monkeypatch.setattr(snapshot, "read_items", read_then_store)
    assert len(rows(export(shelf, kind))) == 1


@pytest.mark.parametrize("kind", FORMATS)
def test_items_are_streamed(shelf, kind, monkeypatch):
    monkeypatch.setattr("scrapai.outputs.parquet.BATCH_CHARACTERS", 100_000)
    export(shelf, kind)
    shelf.add(*({"text": f"{number:4000}"} for number in range(1500)))
    tracemalloc.start()
    path = export(shelf, kind)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4_000_000
    assert len(rows(path)) == 1500


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_nested_values_are_json(shelf, kind):
    values = [["é", 1], {"a": {"b": None}}, [], {}]
    assert list(map(json.loads, column(shelf, kind, *values))) == values


FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-2+3", " =1", "\n=1", "\tx", "\rx", "＝1", "-1\n=1"]


def test_csv_disarms_formulas_in_cells_and_headers(shelf):
    shelf.add({"=A1": 1, "value": "x;=1"})
    assert column(shelf, "csv", *FORMULAS)[1:] == [f"'{text}" for text in FORMULAS]
    assert (shelf.folder / "out.csv").read_text().startswith("'=A1,value,")
    assert '"x;=1"' in (shelf.folder / "out.csv").read_text()


def test_csv_keeps_numbers_and_plain_text(shelf):
    found = column(shelf, "csv", -5, -1.5e-9, "-3.50", True, None, 'a,"b"\r\nc')
    assert found == ["-5", "-1.5e-9", "-3.50", "true", "", 'a,"b"\r\nc']


def test_xlsx_text_is_exact_and_never_a_formula(shelf):
    from openpyxl.utils.escape import unescape

    texts = [*FORMULAS, "{=A1}", "007", "https://a.example", "<r></r></is><f>1</f><r></r>"]
    texts += ["a\x00\x1b\ufffeb", " padded "]
    shelf.add(*({"=A1": text} for text in texts))
    cells = workbook(export(shelf, "xlsx")).active["A"]
    assert [unescape(cell.value) for cell in cells] == ["=A1", *texts]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_xlsx_numbers_are_exact(shelf):
    kept = [-5, 0.1 + 0.2, 10**15 - 1, False, 1e300]
    assert column(shelf, "xlsx", *kept, 10**15 + 1) == [*kept, "1000000000000001"]


def test_xlsx_continues_long_text_in_further_columns(shelf):
    text = "😀" * 20_000 + "z" * 40_000
    shelf.add({"a": "short", "a (2)": "taken"}, {"a": text, "b": 1})
    assert export_items(shelf.db, 1, str(shelf.folder / "out.xlsx"), "xlsx").remarks
    first, second = rows(shelf.folder / "out.xlsx")
    pieces = [second[name] for name in ("a", "a (3)", "a (4)")]
    assert "".join(pieces) == text
    assert max(len(piece.encode("utf-16-le")) for piece in pieces) == 2 * 32_767
    assert (first["a (2)"], second["b"]) == ("taken", 1)


def test_xlsx_continues_on_further_sheets(shelf, monkeypatch):
    monkeypatch.setattr(xlsx, "ITEMS_PER_SHEET", 2)
    assert column(shelf, "xlsx", 1, 2, 3, 4) == [1, 2, 3, 4]
    assert workbook(shelf.folder / "out.xlsx").sheetnames == ["Items", "Items 2"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([[], None, [{"a": [1]}]], None),
        ([None, None], None),
        ([1, 2.5, 2**53], None),
        ([2**63 - 1, -(2**63)], None),
        ([{"a": 1}, {"b": "x"}], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([1, "n/a", True, [1], None], ["1", "n/a", "true", "[1]", None]),
        ([True, 1], ["true", "1"]),
        ([2**53 + 1, 0.5], ["9007199254740993", "0.5"]),
        ([2**64 - 1, 2**60], ["18446744073709551615", "1152921504606846976"]),
        ([{}, None], ["{}", None]),
        ([{"a": {}, "b": [1, "x"]}], [{"a": "{}", "b": ["1", "x"]}]),
        ([{f"k{n}": n} for n in range(600)], [f'{{"k{n}":{n}}}' for n in range(600)]),
    ],
)
def test_parquet_types(shelf, values, expected, monkeypatch):
    monkeypatch.setattr("scrapai.outputs.parquet.BATCH_CHARACTERS", 1)
    monkeypatch.setattr("scrapai.outputs.parquet.GROUP_BYTES", 1000)
    assert column(shelf, "parquet", *values) == (expected or values)


def holds(found, value):
    if isinstance(found, str) and not isinstance(value, str):
        return json.loads(found) == value
    if isinstance(value, dict):
        return all(holds(found[key], value.get(key)) for key in {*found, *value})
    if isinstance(value, list):
        return all(holds(*pair) for pair in zip(found, value, strict=True))
    return found == value and isinstance(found, bool) == isinstance(value, bool)


def random_value(chance, depth):
    if depth and chance.random() < 0.7:
        inner = [random_value(chance, depth - 1) for _ in range(chance.randrange(3))]
        keys = chance.sample(["a", "b.c", "é", "", "element", "x\0"], len(inner))
        return chance.choice([inner, dict(zip(keys, inner, strict=True))])
    return chance.choice([None, True, 0, -7, 2**62 + 1, 0.1, "", "5", 'é\u2028\x85\0"\n'])


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet"])
def test_no_value_is_lost(shelf, kind):
    chance = random.Random(2)
    records = [{f"c{n}": random_value(chance, 4) for n in range(400)} for _ in range(2)]
    records[0]["deep"] = json.loads('[{"a":' * 45 + "1" + "}]" * 45)
    shelf.add(*records)
    for found, record in zip(rows(export(shelf, kind)), records, strict=True):
        for name, value in record.items():
            assert holds(found[name], value), name


@pytest.mark.parametrize("kind", FORMATS)
def test_a_field_with_the_name_of_a_fact_is_kept_beside_it(shelf, kind):
    shelf.add({"_first_seen": "spring", "_gone_at": "May", "_gone_at_2": "June", "_spider": "wolf"})
    [row] = rows(export(shelf, kind))
    assert datetime.fromisoformat(str(row["_first_seen"])) == MOMENT and not row["_gone_at"]
    names = ("_first_seen_2", "_gone_at_3", "_gone_at_2", "_spider")
    assert [row[name] for name in names] == ["spring", "May", "June", "wolf"]


def test_a_projects_export_keeps_a_field_named_spider():
    row = snapshot.Row('{"_spider":"wolf","in":{"_spider":1}}', {"_spider": "books"})
    assert snapshot.flat(row) == {"_spider_2": "wolf", "in": {"_spider": 1}, "_spider": "books"}
