import pytest

from scrapai.extraction.page import Page
from scrapai.extraction.readers.kinds import reader_for

TEXT = "<p>The committee met residents near the museum on Monday to hear about the new school.</p>"
OFFER = "<p class=price>£44.90</p><button>Add to basket</button>"
STORY = '<script type="application/ld+json">{"@type": "NewsArticle"}</script>'


def listing(entry):
    return "<h1>Latest</h1>" + "".join(
        f"<article><h2><a href=/p/{n}>Entry {n}</a></h2>{entry}</article>" for n in range(6)
    )


@pytest.mark.parametrize(
    ("markup", "reader"),
    [
        (f"<h1>Oak stool</h1>{OFFER}{TEXT * 20}", "product"),
        (f"<h1>Vote</h1><p>3 May 2020</p>{TEXT}", "article"),
        (f"<h1>Harbour</h1>{TEXT * 20}", "article"),
        (f"{STORY}<h1>Review: oak stool</h1>{OFFER}{TEXT * 20}", "article"),
        ("%PDF-1.4", "article"),
        (listing(OFFER), None),
        (listing(f"<time>3 May 2020</time>{TEXT * 2}"), None),
        (f"<h1>Sign in</h1>{TEXT}<form><input name=user></form>", None),
        ('{"price": 4}', None),
    ],
    ids=range(9),
)
def test_reader_for(markup, reader):
    assert reader_for(Page(markup.encode(), "https://example.org/a")) == reader
