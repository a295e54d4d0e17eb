import random

import pytest

from scrapai import extract
from scrapai.markup.parsing import parse_html
from scrapai.markup.tables import table_array


def rows(text):
    """`#A #B / 1 2:colspan=2`: `#` is a header, `_` is empty and `<...>` is itself."""
    html = ""
    for row in text.split(" / "):
        words = row.split()
        html += "".join(word for word in words if word.startswith("<")) + "<tr>"
        for word in (word for word in words if not word.startswith("<")):
            value, _, attributes = word.partition(":")
            tag = "th" if value.startswith("#") else "td"
            html += f"<{tag} {attributes}>{value.strip('#_')}</{tag}>"
    return f"<table>{html}</table>"


def read(html, output="table_json", selector="table"):
    return extract(html, {"v": {"selector": selector, "output": output}})["v"]


@pytest.mark.parametrize(
    ("table", "wanted"),
    [
        ("#A #B / 1:rowspan=2 2 / 3", [{"A": "1", "B": "2"}, {"A": "1", "B": "3"}]),
        ("#A #B / 1 2:rowspan=0 / 3", [{"A": "1", "B": "2"}, {"A": "3", "B": "2"}]),
        ("#A #B #C / 1:colspan=2 3", [{"A": "1", "B": "1", "C": "3"}]),
        ("#A #B / 1:colspan=0 2:colspan=x", [{"A": "1", "B": "2"}]),
        ("#A #B / note:colspan=100%", [{"A": "note", "B": "note"}]),
        ("#A #B / 1:rowspan=99999999999999 2", [{"A": "1", "B": "2"}]),
        ("<thead> #A:rowspan=3 #B / <tbody> 1 2", [{"A": "1", "B": "2"}]),
        ("#A #B / 1", [{"A": "1", "B": ""}]),
        ("#A / 1 2", [{"A": "1", "1": "2"}]),
        ("_ #B / #r 2", [{"0": "r", "B": "2"}]),
        ("#A #A #A_2 / 1 2 3", [{"A": "1", "A_3": "2", "A_2": "3"}]),
        ("#A:colspan=2 #B / 1 2 3", [{"A": "1", "A_2": "2", "B": "3"}]),
        ("#A #B / 1 2 / #A #B / 3 4", [{"A": "1", "B": "2"}, {"A": "3", "B": "4"}]),
        ("#A:rowspan=2 #P:colspan=2 / #x #y / 1 2 3", [{"A": "1", "P x": "2", "P y": "3"}]),
        ("#Title:colspan=2 / #A #B / 1 2", [{"A": "1", "B": "2"}]),
        ("<thead> #Title:colspan=2 / #A #B / <tbody> 1 2", [{"A": "1", "B": "2"}]),
        ("<thead> A B / <tbody> 1 2", [{"A": "1", "B": "2"}]),
        ("<thead> #A #B / 1 2", [{"A": "1", "B": "2"}]),
        ("<thead> #A #B", []),
        ("<thead> #A #B / _ _ / <tbody> 1 2", [{"A": "1", "B": "2"}]),
        ("<thead> #A #B / all 9 / <tbody> 1 2", [{"A": "all", "B": "9"}, {"A": "1", "B": "2"}]),
        ("<thead> #A / <tfoot> 9 / <tbody> 1", [{"A": "1"}, {"A": "9"}]),
        ("<thead> #A / <tbody> 1 / <tfoot> #A", [{"A": "1"}]),
        ("<thead> #A / <tbody> A / B", [{"A": "A"}, {"A": "B"}]),
        ("#A #B / #1 #2", [{"A": "1", "B": "2"}]),
        ("#A #B / #1 #2 / 3 4", [{"A": "1", "B": "2"}, {"A": "3", "B": "4"}]),
        ("#k _ / #l 2", [{"0": "k", "1": ""}, {"0": "l", "1": "2"}]),
        ("#A #B / #g:colspan=2 / 1 2", [{"A": "g", "B": "g"}, {"A": "1", "B": "2"}]),
    ],
)
def test_table_json(table, wanted):
    assert read(rows(table)) == wanted
    assert read(rows(table), "table_array") == [list(row.values()) for row in wanted]


def test_a_nested_table_is_its_cells_text():
    html = f"<table><tr><th>A<br>b</th><th>C<tr><td>{rows('x y / z w')}<td>2<script>s</script>"
    assert read(html) == [{"A b": "x y\nz w", "C": "2"}]


def test_the_match_may_hold_the_table_or_be_a_part_of_it():
    html = f"<div>{rows('<thead> #A / <tbody> 1 / <tbody> 2')}</div><p></p>"
    assert read(html, selector="div") == [{"A": "1"}, {"A": "2"}]
    assert read(html, selector="tbody + tbody") == [{"A": "2"}]
    assert read(html, selector="p") is None


@pytest.mark.parametrize(
    "first_row", ["<td colspan=1000 rowspan=0>x" * 50, "<td>x" * 3000], ids=["spans", "gaps"]
)
def test_a_table_that_would_swell_is_refused(first_row):
    table = parse_html(f"<table><tr>{first_row}{'<tr><td>y' * 3000}").select_one("table")
    with pytest.raises(ValueError, match="more than 1,000,000 cells"):
        table_array(table)


@pytest.mark.parametrize("seed", range(40))
def test_merged_cells_come_back_where_they_were(seed):
    rng = random.Random(seed)
    height, width = rng.randint(1, 6), rng.randint(2, 6)
    grid = [[None] * (width + 1) for _ in range(height)]
    written = [" ".join(f"#h{column}" for column in range(width + 1))]
    for y, row in enumerate(grid):
        row[0], cells = f"r{y}", [f"#r{y}"]
        for x in range(1, width + 1):
            if row[x] is None:
                across, down = 1, rng.randint(1, height - y)
                while x + across <= width and row[x + across] is None and rng.random() < 0.3:
                    across += 1
                for below in grid[y : y + down]:
                    below[x : x + across] = [f"v{y}{x}"] * across
                cells.append(f"v{y}{x}:colspan='{across}'rowspan='{down}'")
        written.append(" ".join(cells))
    assert read(rows(" / ".join(written)), "table_array") == grid
