"""Finding the element that holds the article, where the page leaves no doubt about it."""

from collections import Counter

from turbohtml import Element

from scrapai.extraction.readers.text import unlinked_size

_BLOCKS = "p, div, section, article, ul, ol, dl, table, blockquote, pre, figure, h1, h2, h3, h4"
_PARAGRAPHS = f"p, div:not(:has({_BLOCKS}))"
_SHORTEST_PARAGRAPH = 60

_Style = tuple[str, str | None, str, str | None]


def article_region(body: Element) -> Element | None:
    """The parser's best-scoring element, if it also has most of the page's prose."""
    region = body.main_content()
    if region is None or region == body or _is_another_story(region, body):
        return None
    prose = {
        paragraph: length
        for paragraph in body.select(_PARAGRAPHS)
        if (length := unlinked_size(paragraph)) > _SHORTEST_PARAGRAPH
    }
    region = _with_later_parts(region, body, prose)
    held = sum(prose.get(element, 0) for element in region.iter_elements(("p", "div")))
    return region if 2 * held > sum(prose.values()) else None


def _is_another_story(region: Element, body: Element) -> bool:
    """A short article may be followed by a longer one, or by a long comment."""
    own = body.select_one("[itemprop=articleBody]") or body.select_one("article:has(h1):has(p)")
    return not (own is None or own == region or own in region.ancestors or region in own.ancestors)


def _style(paragraph: Element) -> _Style:
    parent = paragraph.parent
    assert isinstance(parent, Element)
    return paragraph.tag, paragraph.attr("class"), parent.tag, parent.attr("class")


def _with_later_parts(region: Element, body: Element, prose: dict[Element, int]) -> Element:
    """Pictures and adverts cut an article into parts, whose paragraphs are all styled alike."""
    styles: Counter[_Style] = Counter()
    for element in region.iter_elements(("p", "div")):
        if element in prose:
            styles[_style(element)] += prose[element]
    if not styles:
        return region
    usual = styles.most_common(1)[0][0]
    if not (usual[1] or usual[3]):
        return region
    for element in (region.closest("article") or body).iter_elements(("p", "div")):
        if element in prose and _style(element) == usual:
            around = set(element.ancestors)
            while region not in around and isinstance(region.parent, Element):
                region = region.parent
    return region
