import json
import random
import re
import sys
import zlib

import pytest

from scrapai.config.callbacks import Callback
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan
from scrapai.extraction.readers import pdf as reader
from scrapai.resources import CHECKOUT
from tests.command import fields
from tests.sites.site import Reply, links

pytest.importorskip("pypdfium2")

PROPERTIES = "/Title (Harbour report) /Author (Ines Roca) /CreationDate (D:20240209073000+01'00')"
PICTURE = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"
LOCKED = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U ({'u' * 32}) >>"


def text(*lines, size=10, top=700):
    return (
        f"BT /F {size} Tf 72 {top} Td {size + 2} TL {' '.join(f'({x}) Tj T*' for x in lines)} ET "
    )


def pdf(*pages, properties=PROPERTIES, trailer=""):
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        f"<< {properties} >>",
    ]
    for drawing in pages:
        packed = zlib.compress(drawing.encode("cp1252")).decode("latin-1")
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R"
            f" /Resources << /Font << /F {font} >> >> >>",
            f"<< /Filter /FlateDecode /Length {len(packed)} >>\nstream\n{packed}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, written in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{written}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R {trailer} >>"
    return f"{body}{table}{end}\nstartxref\n{len(body)}\n%%EOF\n".encode("latin-1")


REPORT = pdf(text("The wall was finished in May."), text("The fleet is due home."))


def read(body):
    result = Plan(Callback(article=True)).run(Page(body, "https://council.example/a"))
    return result.rows, [one.reason for one in result.problems if one.kind == "failure"]


def test_the_documented_example(cli, site):
    page = (CHECKOUT / "docs/pdf.md").read_text()
    config, item = map(json.loads, re.findall("```json\n(.*?)```", page, re.S))
    config |= {"allowed_domains": [site.host], "start_urls": [f"{site.url}/reports"]}
    site["/reports"] = links("/harbour.pdf", "/about")
    site["/harbour.pdf"] = Reply(REPORT, headers={"Content-Type": "application/octet-stream"})
    assert fields(cli.scrape(config)) == [item]


def test_properties_that_say_nothing_give_way_to_the_page():
    drawing = text("Café tides", "of 2024", size=24, top=750) + text(
        "The tide came inter-", "mittently, twice in a day and a night."
    )
    junk = "/Title (Microsoft Word - tides.docx) /Author (Windows User) /CreationDate (D:20241399)"
    content = "Café tides\nof 2024\nThe tide came intermittently, twice in a day and a night."
    item = {"title": "Café tides of 2024", "content": content}
    assert read(pdf(drawing, properties=junk)) == (
        [item | {"author": None, "published_date": None}],
        [],
    )


def test_unicode_properties_and_a_date_without_a_time():
    title = "Καλημέρα".encode("utf-16-be").hex()
    [item], _ = read(
        pdf(text("Hello"), properties=f"/Title <FEFF{title}> /CreationDate (D:20240209)")
    )
    assert (item["title"], item["published_date"]) == ("Καλημέρα", "2024-02-09T00:00:00")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (pdf(PICTURE, PICTURE), "is scanned"),
        (pdf(text("Secret"), trailer=LOCKED), "is encrypted"),
        (pdf(""), "has no text"),
        (REPORT[:60], "is damaged"),
    ],
    ids=range(4),
)
def test_a_file_with_no_text_is_reported(body, reason):
    rows, [failure] = read(body)
    assert rows == [] and failure.startswith(f"the PDF {reason}")


def test_a_cover_picture_is_no_fault_but_a_mostly_scanned_file_is():
    assert read(pdf(PICTURE, text("Hello")))[1] == []
    [item], [failure] = read(pdf(text("Hello"), PICTURE, PICTURE))
    assert item["content"] == "Hello" and "2 of its 3 pages have no text" in failure


@pytest.mark.parametrize(
    ("limit", "value", "reason"),
    [
        ("MAX_SIZE", 100, "is larger than"),
        ("MAX_PAGES", 1, "more than 1 pages"),
        ("MAX_CHARACTERS", 40, "more than 40 characters"),
        ("MAX_SECONDS", 0.001, "took more than 0.001 s"),
    ],
)
def test_limits(monkeypatch, limit, value, reason):
    monkeypatch.setattr(reader, limit, value)
    rows, [failure] = read(REPORT)
    assert rows == [] and reason in failure


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_a_small_file_that_unpacks_past_the_memory_limit(monkeypatch):
    monkeypatch.setattr(reader, "MAX_MEMORY", 128 * 2**20)
    rows, [failure] = read(pdf(text("Hello") * 1_000_000))
    assert rows == [] and "128 MiB of memory" in failure


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    assert "needs the 'pdf' extra" in read(REPORT)[1][0]


def test_a_corrupted_file_gives_text_or_a_reason():
    chance = random.Random(1)
    for _ in range(6):
        body = bytearray(REPORT)
        for _ in range(8):
            body[chance.randrange(9, len(body))] = chance.randrange(256)
        rows, failures = read(bytes(body))
        assert rows[0]["content"] if rows else failures[0].startswith("the PDF ")
