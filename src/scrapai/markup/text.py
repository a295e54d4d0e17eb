"""What an element says, as text or markup. A match that is already text is only tidied."""

from collections.abc import Callable
from copy import deepcopy

from turbohtml import Element, Formatter, Html, Node, Text

Reader = Callable[[Node | str], str]

UNSEEN = frozenset({"script", "style", "template"})
_UNREAD = UNSEEN | {"head", "title", "noscript", "iframe", "noembed", "noframes", "datalist", "rp"}
_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details"),
        *("dialog", "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "header", "hgroup", "hr", "legend", "li", "main"),
        *("menu", "nav", "ol", "option", "p", "pre", "section", "summary", "table", "tr", "ul"),
    }
)
_SPECIAL = (*UNSEEN, "br")
# An article's own header holds its title.
_FURNITURE = (
    "nav, aside, script, style, noscript, template, :is(header, footer):not(article *, main *),"
    " [role=navigation], [role=banner], [role=contentinfo], [role=complementary]"
)
_AS_WRITTEN = Html(formatter=Formatter.MINIMAL)


def squish(text: str) -> str:
    return " ".join(text.split())


def text(match: Node | str) -> str:
    """Without nested scripts and styles; `<br>` is a newline; the ends are trimmed."""
    if isinstance(match, str):
        return match.strip()
    if next(match.iter_elements(_SPECIAL), None) is None:
        return match.text.strip()
    pieces = []
    waiting = [*match][::-1]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Text):
            pieces.append(node.data)
        elif isinstance(node, Element) and node.tag == "br":
            pieces.append("\n")
        elif not isinstance(node, Element) or node.tag not in UNSEEN:
            waiting += [*node][::-1]
    return "".join(pieces).strip()


def all_text(match: Node | str) -> str:
    """As a reader sees it: spacing collapsed, blocks on their own lines, `<pre>` left alone."""
    if isinstance(match, str):
        return squish(match)
    if isinstance(match, Element) and match.tag == "pre":
        return text(match)
    lines: list[str] = []
    line: list[str] = []
    # None ends a line.
    waiting: list[Node | str | None] = [None, *[*match][::-1]]
    while waiting:
        node = waiting.pop()
        if node is None:
            lines.append(squish("".join(line)))
            line = []
        elif isinstance(node, str | Text):
            line.append(node if isinstance(node, str) else node.data)
        elif not isinstance(node, Element):
            waiting += [*node][::-1]
        elif node.tag == "pre":
            lines += [squish("".join(line)), text(node)]
            line = []
        elif node.tag not in _UNREAD:
            edge = None if node.tag in _BLOCKS else " " if node.tag in ("td", "th") else ""
            waiting += [edge, *[*node][::-1], edge]
    return "\n".join(filter(None, lines))


def inner_html(match: Node | str) -> str:
    return match if isinstance(match, str) else match.inner_html


def outer_html(match: Node | str) -> str:
    return match if isinstance(match, str) else match.serialize(_AS_WRITTEN)


def markdown(match: Node | str) -> str:
    return (match if isinstance(match, str) else match.to_markdown()).strip()


def _relevant(match: Node | str) -> Node | str:
    """A copy without the site's menus, header, footer and sidebars."""
    if not isinstance(match, Element):
        return match
    copy = deepcopy(match)
    for part in copy.select(_FURNITURE):
        part.extract()
    return copy


READERS: dict[str, Reader] = {
    "text": text,
    "all_text": all_text,
    "html": inner_html,
    "outer_html": outer_html,
    "markdown": markdown,
    "text_relevant": lambda match: all_text(_relevant(match)),
    "markdown_relevant": lambda match: markdown(_relevant(match)),
}
