"""What a browser shows of an element, as far as its markup tells."""

import re
from collections.abc import Iterator
from copy import deepcopy

from turbohtml import Element, Node, Text

from scrapai.regexes import lazy_regex

BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details"),
        *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main"),
        *("menu", "nav", "ol", "option", "p", "pre", "section", "summary", "table", "tr", "ul"),
    }
)
_NOT_INLINE = (*(BLOCKS - {"br"}), "html", "body", "thead", "tbody", "tfoot", "td", "th")
_HIDING_CLASSES = frozenset(
    {
        *("hidden", "hide", "d-none", "display-none", "sortkey"),
        *("is-hidden", "u-hidden", "uk-hidden", "ng-hide"),
    }
)
_HIDING_STYLE = lazy_regex(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
# As in "hidden md:inline" and "d-none d-md-block", which a wide screen shows.
_SHOWN_WHEN_WIDE = lazy_regex(
    r"\b(?:sm|md|lg|x+l|2xl)[:-]!?(?:inline|block|flex|grid|table|contents)"
)
_MAYBE_HIDDEN = "[hidden], [style], " + ", ".join(f".{name}" for name in sorted(_HIDING_CLASSES))
_SHADOW = "template[shadowrootmode], template[shadowroot]"
_LINKING = "[href], [src], img"
_LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-echo"),
)
_LAZY_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = lazy_regex(
    r"^(?:data:|about:|#?$)|(?<![a-z])(?:blank|spacer|pixel|placeholder|transparent|1x1|lazy(?:load)?"
    r"|load(?:ing|er)|spinner)\.(?:gif|png|svg)",
    re.I,
)
# Each lazy-loading script has an attribute of its own, such as `nitro-lazy-src` or `data-cfsrc`.
_SOURCE_NAME = lazy_regex(r".-.*(?:src|lazy\w*|url|img|image)$|^(?:lazy|orig|real)\w*src$")
_OTHER_SOURCE_NAME = lazy_regex(r"fallback|error|hover|link|pin|share")
_ADDRESS = lazy_regex(r"(?:https?:)?/\S+|\S+\.(?:jpe?g|png|gif|webp|avif|svg)(?:\?\S*)?", re.I)
_TWIN = "following-sibling::*[1][self::noscript][img]"
_CANDIDATE = lazy_regex(r"([^\s,]\S*?)(?:,*\s+(\d+(?:\.\d+)?)[wx]|,*(?=\s|$))")


def is_hidden(element: Element) -> bool:
    """Tell whether the element's own attributes hide it. Style sheets are not read."""
    if element.attr("hidden") not in (None, "until-found"):
        return True
    if (style := element.attr("style")) and _HIDING_STYLE.search(style):
        return True
    names = element.attr("class") or ""
    return not _HIDING_CLASSES.isdisjoint(names.split()) and not _SHOWN_WHEN_WIDE.search(names)


def as_shown(match: Node, *, images: bool = False) -> Node:
    """Give the element with shadow roots in place and without hidden inline elements.

    With `images`, those that load lazily get their real `src`. The page itself is never changed:
    where there is anything to do, the result is a copy.
    """
    if not isinstance(match, Element):
        return match
    is_lazy = images and any(_real_source(image) for image in _images(match))
    if not is_lazy and not match.select_one(_SHADOW) and not _hidden_inline(match):
        return match
    copy = deepcopy(match)
    for template in reversed(copy.select(_SHADOW)):
        _attach(template)
    for element in _hidden_inline(copy):
        element.extract()
    for image in _images(copy) if is_lazy else ():
        if source := _real_source(image):
            image.attrs["src"] = source
            # The same picture again, for browsers without scripts.
            if twin := image.xpath_one(_TWIN):
                assert isinstance(twin, Element)
                twin.extract()
    return copy


def _hidden_inline(match: Element) -> list[Element]:
    """A hidden block is usually content that a click reveals, such as a collapsed answer."""
    return [
        one
        for one in match.select(_MAYBE_HIDDEN)
        if is_hidden(one)
        and one.tag not in _NOT_INLINE
        and next(one.iter_elements(_NOT_INLINE), None) is None
    ]


def _attach(template: Element) -> None:
    """Put a declarative shadow root in place of its host's children, which fill its slots."""
    if not isinstance(host := template.parent, Element):
        return
    slotted: dict[str, list[Node]] = {}
    for child in [*host]:
        if child != template and isinstance(child, Element | Text):
            name = child.attr("slot") if isinstance(child, Element) else None
            slotted.setdefault(name or "", []).append(child)
    for slot in template.select("slot"):
        nodes = slotted.pop(slot.attr("name") or "", [])
        if any(isinstance(one, Element) or one.text.strip() for one in nodes):
            slot.clear()
            slot.extend(nodes)
    content = [node for fragment in template for node in fragment]
    host.clear()
    host.extend(content)


def link_of(element: Element) -> str | None:
    """Give the address of the file that an element, or one inside it, links to or shows."""
    target = element if element.matches(_LINKING) else element.select_one(_LINKING)
    return _real_source(target) or target.attr("href") or target.attr("src") if target else None


def _images(match: Element) -> list[Element]:
    return [match] if match.tag == "img" else match.select("img")


def _real_source(image: Element) -> str | None:
    """Give the address that a lazy-loading script would put in `src`, if there is one."""
    for name in _LAZY_SOURCES:
        if not _PLACEHOLDER.search(source := (image.attr(name) or "").strip()):
            # Shopify's themes leave the width for the script to choose.
            widths = re.findall(r"\d+", image.attr("data-widths") or "") or ["1024"]
            return source.replace("{width}", widths[-1])
    is_blank = _PLACEHOLDER.search((image.attr("src") or "").strip())
    picture = image.closest("picture") if is_blank else None
    for holder in (image, *(picture.select("source") if picture else ())):
        for name in _LAZY_SETS if is_blank else _LAZY_SETS[:-1]:
            candidates = _CANDIDATE.findall((holder.attr(name) or "")[:10_000])
            if real := [one for one in candidates if not _PLACEHOLDER.search(one[0])]:
                return str(max(real, key=lambda one: float(one[1] or 1))[0])
    return next(_other_sources(image), None) if is_blank else None


def _other_sources(image: Element) -> Iterator[str]:
    """Yield what else may be the picture of an image whose `src` is only a placeholder."""
    names = (n for n in image.attrs if _SOURCE_NAME.search(n) and not _OTHER_SOURCE_NAME.search(n))
    values = [image.attr(name) for name in names]
    if isinstance(twin := image.xpath_one(f"{_TWIN}/img"), Element):
        values.append(twin.attr("src"))
    for value in (one.strip() for one in values if one and len(one) < 10_000):
        if _ADDRESS.fullmatch(value) and not _PLACEHOLDER.search(value):
            yield value
