"""A copy of a page that is safe to show: it has no scripts, and loads nothing from its site."""

import re
from collections.abc import Callable

from scrapai.extraction.page import Page
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.urls import resolve

Relink = Callable[[str, str | None], str]
"""From a reference and its base, to where the copy is to load that from."""

NUMBER = "data-scrapai"
"""The attribute that holds each element's place in `elements_of`."""
LINK = "data-scrapai-link"
"""The attribute that holds where a link led."""

_DROPPED = (
    "script, noscript, template, iframe, frame, frameset, object, embed, applet, portal, base,"
    " meta, source, track, animate, set, link:not([rel~=stylesheet i])"
)
# A `name` could stand in for a method of the document, in the script that reads the frame.
_UNSAFE = re.compile(
    r"on.*|data-scrapai.*|name|(?:xlink:)?href|src|(?:image)?srcset|srcdoc|(?:form)?action|ping|target|poster"
    r"|background|integrity|crossorigin|autofocus|contenteditable|download|manifest"
)
_CSS_URL = re.compile(
    r"""(?:url\(\s*+|(?P<imports>@import)\s*+(?=["']))"""
    r"""(?:"(?P<a>[^"\n]*+)"|'(?P<b>[^'\n]*+)'|(?P<c>[^\s"'()]*+))(?(imports)|\s*+\))""",
    re.IGNORECASE,
)


def elements_of(page: Page) -> list[Element]:
    return list(root_of(page.html).iter_elements(include_self=True))


def image_source(image: Element) -> str:
    """Where scripts load images late, `src` is only a placeholder."""
    named = (image.attr(name) for name in ("data-src", "data-lazy-src", "src"))
    listed = (image.attr("srcset") or "").split()[:1]
    return next(filter(None, named), "".join(listed).rstrip(","))


def snapshot(page: Page, relink: Relink) -> str:
    """The frame that shows it must still be sandboxed, since CSS has other ways to load things."""
    copy = Page(page.body, page.url, content_type=page.content_type, encoding=page.encoding)
    base = page.base_url
    for number, element in enumerate(elements_of(copy)):
        kept = {NUMBER: str(number)}
        if element.tag == "img":
            kept["src"] = relink(image_source(element), base)
        elif element.tag == "link" and element.matches("[rel~=stylesheet i]"):
            kept["href"] = relink(element.attr("href") or "", base)
        elif element.tag == "a" and element.attr("href") is not None:
            kept |= {"href": "#", LINK: resolve(element.attr("href") or "", base) or ""}
        elif element.tag == "use" and (target := _fragment(element)):
            kept["href"] = target
        if style := element.attr("style"):
            kept["style"] = relink_css(style, base, relink)
        for name in [name for name in element.attrs if _UNSAFE.fullmatch(name)]:
            del element.attrs[name]
        element.attrs.update(kept)
    for element in copy.html.select("style"):
        element.set_text(relink_css(element.text, base, relink))
    for element in copy.html.select(_DROPPED):
        element.extract()
    return str(copy.html.html)


def relink_css(css: str, base: str | None, relink: Relink) -> str:
    def replace(found: re.Match[str]) -> str:
        reference = (found["a"] or found["b"] or found["c"] or "").strip()
        if reference.startswith("#") or reference[:5].lower() == "data:":
            return found[0]
        return f'{"@import " * bool(found["imports"])}url("{relink(reference, base)}")'

    return _CSS_URL.sub(replace, css)


def _fragment(element: Element) -> str | None:
    target = element.attr("href") or element.attr("xlink:href") or ""
    return target if target.startswith("#") else None
