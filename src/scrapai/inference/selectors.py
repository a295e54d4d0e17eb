"""CSS selectors for an element, those most likely to outlive a redesign first."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice

from turbohtml.query import escape_identifier

from scrapai.markup import Element
from scrapai.markup.selectors import compile_css
from scrapai.markup.text import UNSEEN, squish

_NAMING = ("itemprop", "property", "data-testid", "data-test", "data-qa", "name", "rel")
_CELL_NAMING = ("data-label", "data-column", "data-field", "data-stat", "data-th", "headers")
_GENERATED = re.compile(
    r"\d{3}|^(?:css|sc|jsx|jss|svelte|astro|ng|emotion)-|^_|[^\w-]|\d[a-zA-Z]+\d|[a-z]\d+[A-Z]"
    # Hashes: a digit within a short word, capitals that start no word, or a mixed tail.
    r"|^[a-zA-Z]{1,3}\d[a-zA-Z]{2,5}$|^[a-z]{1,2}[A-Z][a-zA-Z]?[A-Z][a-zA-Z]{1,3}$"
    r"|__(?=[a-zA-Z-]*\d[a-zA-Z]|[a-z]*[A-Z][a-z]?[A-Z]|\d)[\w-]{5}$"
)
_MODULE_CLASS = re.compile(r"([A-Za-z]+[-_]+[A-Za-z]+_{2,3})[\w-]{5,6}")
# As in `ctl00_main_lblPrice`, which a server builds from the names of nested parts.
_ID_TAIL = re.compile(r"\d.*?([-_:][A-Za-z][a-z]{2,}(?:[A-Z][a-z]+)*)$")
_LINK_KIND = re.compile(r"(/[A-Za-z_-]{3,20}/)(?=.)|[?&]([A-Za-z_]{3,20}=)")
_LOOKS = ("style", "color", "size", "width", "align", "colspan")
_LABELS = ("th", "dt", "label", "b", "strong", "h2", "h3", "h4", "h5", "h6")
_STYLING = re.compile(
    r"(?:col|[mp][trblxyse]?|[whd]|bg|text|font|gap|flex|grid|items|justify|align|is|has)-.*"
    r"|active|selected|current|odd|even|first|last|clearfix|flex|grid|block|hidden|relative"
)
_ANCESTORS = 6
"""How far up to look for something to anchor a selector to."""


def selectors_for(element: Element, scope: Element, limit: int = 3) -> list[str]:
    """Selectors whose first match in `scope` is `element`.

    Those that match nothing else come first, and one by position comes last.
    """
    if element == scope:
        return [":scope"]
    only: list[str] = []
    first: list[str] = []
    for css in dict.fromkeys(ways_to(element, scope)):
        found = compile_css(css).all(scope)
        if found and found[0] == element:
            (only if len(found) == 1 else first).append(css)
        if len(only) == limit:
            break
    return list(dict.fromkeys([*only, *first[:1], position_of(element, scope)]))[:limit]


def meaningful_classes(element: Element) -> list[str]:
    """Those that say what it is: not how it looks, its state, or what a build tool made up."""
    names = (element.attr("class") or "").split()
    return [name for name in names if _is_stable(name) and not _STYLING.fullmatch(name)]


def escape(name: str) -> str:
    """Write a tag, class or id for a selector. Our CSS parser takes no name that starts `--`."""
    return re.sub(r"^--", r"\\--", escape_identifier(name))


def tag_of(element: Element) -> str:
    return escape(element.tag) if len(element.tag) <= 60 else "*"


def steps_for(element: Element) -> list[str]:
    """Ways to name the element alone, the sturdiest first and its bare tag last."""
    tag = tag_of(element)
    named = [(name, element.attr(name) or "") for name in (*_NAMING, *_CELL_NAMING)]
    steps = [f"{tag}[{name}={quoted(value)}]" for name, value in named if 0 < len(value) <= 60]
    # A number in an id is usually that of the page's own subject.
    if _is_stable(identifier := element.attr("id") or "") and not re.search(r"\d", identifier):
        steps.append(f"#{escape(identifier)}")
    elif tail := _ID_TAIL.search(identifier):
        steps.append(f'{tag}[id$="{tail[1]}"]')
    classes = [f".{escape(name)}" for name in meaningful_classes(element)[:4]]
    # Of a CSS module's class, the part before the hash lasts.
    hashed = (name for name in (element.attr("class") or "").split() if not _is_stable(name))
    stems = filter(None, map(_MODULE_CLASS.fullmatch, hashed))
    steps += [tag + one for one in classes] + [f'{tag}[class*="{stem[1]}"]' for stem in stems]
    return list(dict.fromkeys([*steps, *[tag + "".join(classes)] * bool(classes), tag]))


def position_of(element: Element, scope: Element) -> str:
    """The path down from the nearest ancestor that can be named."""
    steps: list[str] = []
    node = element
    while node != scope and isinstance(parent := node.parent, Element):
        if node != element and (name := _unique_name(node, scope)):
            return " > ".join([name, *steps[::-1]])
        if len(steps) == 2 * _ANCESTORS:
            break
        alike = [child for child in parent if isinstance(child, Element) and child.tag == node.tag]
        place = f":nth-of-type({alike.index(node) + 1})" if len(alike) > 1 else ""
        steps.append(tag_of(node) + place)
        node = parent
    if node == scope:
        return " > ".join([":scope", *steps[::-1]])
    # Too deep for a path, or inside a template: count through the whole scope.
    tag = tag_of(element)
    return f"{tag}:eq({compile_css(tag).all(scope).index(element)})"


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f]', lambda found: f"\\{ord(found[0]):x} ", text) + '"'


@lru_cache(maxsize=8192)
def _is_stable(name: str) -> bool:
    return 0 < len(name) <= 60 and not _GENERATED.search(name)


def _unique_name(element: Element, scope: Element) -> str | None:
    steps = steps_for(element)
    return next((css for css in steps if compile_css(css).all(scope) == [element]), None)


def ways_to(element: Element, scope: Element) -> Iterator[str]:
    """Selectors that match `element`, and perhaps others. None is by position."""
    *named, tag = steps = steps_for(element)
    yield from named
    if tag in ("h1", "title", "main", "article"):
        yield tag
    yield from _by_label(element)
    if label := _own_label(element):
        yield f"{steps[-2] if named else tag}:contains({quoted(label)})"
    for ancestor in islice(element.ancestors, _ANCESTORS):
        if ancestor == scope or not isinstance(ancestor, Element):
            break
        outer = steps_for(ancestor)
        landmark = outer[-1] in ("main", "article", "header", "footer", "h1", "h2", "h3", "h4")
        for anchor in chain(outer[:-1][:2], outer[-1:] * landmark):
            yield from (f"{anchor} {step}" for step in steps[:2])
            if ancestor == element.parent:
                yield f"{anchor} > {steps[0]}"
        yield from (f"{label} {steps[0]}" for label in _by_label(ancestor))
        if label := _own_label(ancestor):
            yield f"{tag_of(ancestor)}:contains({quoted(label)}) > {steps[0]}"
    yield tag


def weak_ways_to(element: Element) -> Iterator[str]:
    """Selectors by where a link leads or by how an element looks, for pages that name nothing."""
    tag = tag_of(element)
    href = re.sub(r"^(?:https?:)?//[^/]*", "", element.attr("href") or "")
    for found in islice(_LINK_KIND.finditer(href), 2):
        yield f"{tag}[href*={quoted(found[1] or found[2])}]"
    for name in _LOOKS:
        if 0 < len(value := element.attr(name) or "") <= 80:
            yield f"{tag}[{name}={quoted(value)}]"


def _by_label(element: Element) -> Iterator[str]:
    """A value is better found by the label before it than by its place in the list."""
    before = next((one for one in element.previous_siblings if isinstance(one, Element)), None)
    if before is None or not 0 < len(label := squish(before.text)) <= 40:
        return
    if before.tag in UNSEEN or re.search(r"\d\d|^\W*\d", label):
        return
    is_pair = sum(isinstance(one, Element) for one in element.parent or ()) == 2
    is_caption = is_pair and before.tag == element.tag and not re.search(r"\d", label)
    if before.tag in _LABELS or label.endswith(":") or is_caption:
        yield f"{steps_for(before)[0]}:contains({quoted(label)}) + {tag_of(element)}"


def _own_label(element: Element) -> str | None:
    """As in `<li>Weight: 2 kg</li>`."""
    if len(text := element.text) > 300 or element.select_one("script, style"):
        return None
    found = re.match(r"\s*([^\W\d][^\d:\n]{1,30}:)\s*\S", text)
    return found[1] if found else None
