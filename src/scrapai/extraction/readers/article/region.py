"""Finding the element that holds the article's text."""

from collections import Counter
from itertools import takewhile

from turbohtml import Element

from scrapai.extraction.readers.text import density, size, unlinked_size
from scrapai.markup.tree import lineage

_BLOCKS = "p, div, section, article, ul, ol, dl, table, blockquote, pre, figure, h1, h2, h3, h4"
_PARAGRAPHS = f"p, div:not(:has({_BLOCKS}))"
_NAMED_BODY = (
    "[itemprop=articleBody], [itemprop=text], .entry-content, .post-content, .post_content,"
    ".article-body, .article__body, .post-body, .story-body"
)
_SHORTEST_PARAGRAPH = 60
_LONGEST_SUMMARY = 400
_SHORTEST_STORY = 1000

_Style = tuple[str, str | None, str, str | None]


class Prose:
    """The paragraphs of a page, in order, each with the length of its text outside links."""

    def __init__(self, body: Element) -> None:
        self.lengths = {
            paragraph: length
            for paragraph in body.select(_PARAGRAPHS)
            if len(text := paragraph.text) > (shortest := _SHORTEST_PARAGRAPH // density(text))
            and (length := unlinked_size(paragraph)) > shortest
        }
        self.total = sum(self.lengths.values())

    def inside(self, box: Element) -> list[Element]:
        return [one for one in box.iter_elements(("p", "div")) if one in self.lengths]

    def size(self, box: Element) -> int:
        return sum(self.lengths[one] for one in self.inside(box))

    def running_size(self, box: Element) -> int:
        """Count only paragraphs that have another beside them. Comments and teasers stand alone."""
        paragraphs = self.inside(box)
        siblings = Counter(one.parent for one in paragraphs)
        return sum(self.lengths[one] for one in paragraphs if siblings[one.parent] > 1)


def article_region(body: Element, prose: Prose) -> Element | None:
    """The parser's best-scoring element, if it also has most of the story's prose."""
    region, own = body.main_content(), _own_story(body, prose)
    if region is None or region == body or (own and _is_another_story(region, own)):
        return None
    region = _with_twins(_with_later_parts(region, body, prose), prose)
    region = _with_opening(region, body, prose)
    held = prose.size(region)
    if 2 * held <= (prose.size(own) if own and held > _SHORTEST_STORY else prose.total):
        return None
    named = (one for one in region.select(_NAMED_BODY) if prose.size(one) > 0.8 * held)
    return next(named, region)


def widest_story(body: Element, prose: Prose) -> Element:
    """The smallest element around nearly all the prose that may be this page's story."""
    box = _own_story(body, prose) or body
    total = prose.size(box)
    while inner := next(
        (one for one in box if isinstance(one, Element) and prose.size(one) > 0.85 * total), None
    ):
        box = inner
    return box


def _own_story(body: Element, prose: Prose) -> Element | None:
    """The element that the page marks as its story, unless that is only its head or a summary."""
    marked = body.select("[itemprop=articleBody]")[:1] + body.select("article:has(h1):has(p)")[:1]
    return next(
        (one for one in marked if len(prose.inside(one)) > 1 or prose.size(one) > _LONGEST_SUMMARY),
        None,
    )


def _is_another_story(region: Element, own: Element) -> bool:
    """A short article may be followed by a longer one, or by a long comment."""
    return not (own == region or own in region.ancestors or region in own.ancestors)


def _style(paragraph: Element) -> _Style:
    parent = paragraph.parent
    assert isinstance(parent, Element)
    return paragraph.tag, paragraph.attr("class"), parent.tag, parent.attr("class")


def _around(region: Element, paragraph: Element) -> Element:
    """The smallest element that holds both."""
    ancestors = set(paragraph.ancestors)
    return next(box for box in lineage(region) if box in ancestors)


def _with_later_parts(region: Element, body: Element, prose: Prose) -> Element:
    """Pictures and adverts cut an article into parts, whose paragraphs are all styled alike."""
    styles: Counter[_Style] = Counter()
    for element in prose.inside(region):
        styles[_style(element)] += prose.lengths[element]
    if not styles:
        return region
    usual = styles.most_common(1)[0][0]
    if not (usual[1] or usual[3]):
        return region
    # Each part may be an <article> of its own, inside the one that has the headline.
    stories = [box for box in lineage(region) if box.tag == "article"]
    whole = next((box for box in stories if box.select_one("h1")), stories[0] if stories else body)
    if 2 * prose.size(whole) <= prose.total and not whole.select_one("h1"):
        whole = body
    held = set(prose.inside(region))
    for element in prose.inside(whole):
        if element not in held and _style(element) == usual:
            region = _around(region, element)
            held = set(prose.inside(region))
    return region


def _with_twins(region: Element, prose: Prose) -> Element:
    """The next box continues the story if it is of the same kind and holds running text."""
    twin = next(
        (one for one in region.next_siblings if isinstance(one, Element) and prose.size(one)), None
    )
    if twin is None or (twin.tag, twin.attr("class")) != (region.tag, region.attr("class")):
        return region
    is_part = len(prose.inside(twin)) > 2 and prose.running_size(twin) and not twin.select_one("h1")
    return _around(region, twin) if is_part and not region.select_one("h1") else region


def _with_opening(region: Element, body: Element, prose: Prose) -> Element:
    """The paragraphs between the headline and a long list or table belong to the story too."""
    headline = body.select_one("h1")
    if headline is None or region in headline.ancestors:
        return region
    before = list(takewhile(lambda one: one != region, body.iter_elements(("h1", "p", region.tag))))
    if headline not in before:
        return region
    opening = [
        one for one in before[before.index(headline) :] if one.tag == "p" and one in prose.lengths
    ]
    if sum(prose.lengths[one] for one in opening) <= _LONGEST_SUMMARY:
        return region
    return _around(region, max(opening, key=size))
