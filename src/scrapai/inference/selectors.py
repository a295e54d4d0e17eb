"""CSS selectors for an element, those most likely to outlive a redesign first."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from turbohtml.query import escape_identifier

from scrapai.markup import Element
from scrapai.markup.selectors import compile_css
from scrapai.markup.text import squish

LD_JSON = "script[type='application/ld+json']"

_NAMING = ("itemprop", "property", "data-testid", "data-test", "data-qa", "name", "rel")
_GENERATED = re.compile(
    r"\d{3}|^(?:css|sc|jsx|jss|svelte|astro|ng|emotion)-|^_|[^\w-]|\d[a-zA-Z]+\d|[a-z]\d+[A-Z]"
    # Hashes: a digit within a short word, capitals that start no word, or a mixed tail.
    r"|^[a-zA-Z]{1,3}\d[a-zA-Z]{2,5}$|^[a-z]{1,2}[A-Z][a-zA-Z]?[A-Z][a-zA-Z]{1,3}$"
    r"|__(?=[a-zA-Z-]*\d[a-zA-Z]|[a-z]*[A-Z][a-z]?[A-Z]|\d)[\w-]{5}$"
)
_MODULE_CLASS = re.compile(r"([A-Za-z]+[-_]+[A-Za-z]+_{2,3})[\w-]{5,6}")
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


def tag_of(element: Element) -> str:
    return escape_identifier(element.tag) if len(element.tag) <= 60 else "*"


def steps_for(element: Element) -> list[str]:
    """Ways to name the element alone, the sturdiest first and its bare tag last."""
    tag = tag_of(element)
    named = [(name, element.attr(name) or "") for name in _NAMING]
    steps = [f"{tag}[{name}={quoted(value)}]" for name, value in named if 0 < len(value) <= 60]
    # A number in an id is usually that of the page's own subject.
    if _is_stable(identifier := element.attr("id") or "") and not re.search(r"\d", identifier):
        steps.append(f"#{escape_identifier(identifier)}")
    classes = [f".{escape_identifier(name)}" for name in meaningful_classes(element)[:4]]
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


def _by_label(element: Element) -> Iterator[str]:
    """A value is better found by the label before it than by its place in the list."""
    before = next((one for one in element.previous_siblings if isinstance(one, Element)), None)
    if before is None or not 0 < len(label := squish(before.text)) <= 40:
        return
    is_pair = sum(isinstance(one, Element) for one in element.parent or ()) == 2
    is_caption = is_pair and before.tag == element.tag and not re.search(r"\d", label)
    if before.tag in _LABELS or label.endswith(":") or is_caption:
        yield f"{steps_for(before)[0]}:contains({quoted(label)}) + {tag_of(element)}"


def _own_label(element: Element) -> str | None:
    """As in `<li>Weight: 2 kg</li>`."""
    found = len(text := element.text) <= 300 and re.match(r"\s*([^\W\d][^\d:\n]{1,30}:)\s*\S", text)
    return found[1] if found else None
