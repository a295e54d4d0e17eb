"""What an element says, as text or markup. A match that is already text is only tidied."""

import re
from collections.abc import Callable
from copy import deepcopy

from turbohtml import Element, Formatter, Html, Node, Text

from scrapai.markup.display import BLOCKS, as_shown

Reader = Callable[[Node | str], str]

UNSEEN = frozenset({"script", "style", "template"})
_UNREAD = UNSEEN | {"head", "title", "noscript", "iframe", "noembed", "noframes", "datalist", "rp"}
_SPECIAL = (*UNSEEN, "br")
# An article's own header holds its title.
_FURNITURE = (
    "nav, aside, script, style, noscript, template, :is(header, footer):not(article *, main *),"
    " [role=navigation], [role=banner], [role=contentinfo], [role=complementary]"
)
_LINE = re.compile(r"(?:^|[\s_-])line(?!\S)")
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
    if len(match) == 1 and type(only := match[0]) is Text and getattr(match, "tag", "") != "pre":
        return squish(only.data)
    match = as_shown(match)
    if isinstance(match, Element) and match.tag == "pre":
        return _preformatted(match).strip()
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
            lines += [squish("".join(line)), _preformatted(node).strip()]
            line = []
        elif node.tag not in _UNREAD:
            edge = None if node.tag in BLOCKS else " " if node.tag in ("td", "th") else ""
            waiting += [edge, *[*node][::-1], edge]
    return "\n".join(filter(None, lines))


def visible_text(match: Node | str) -> str:
    """Give `text` without hidden inline elements."""
    return text(match if isinstance(match, str) else as_shown(match))


def _preformatted(pre: Element) -> str:
    """Code highlighters often make each line an element, with no newline after it."""
    pieces = ["\n"]
    has_newlines = "\n" in pre.text.strip()
    # None ends a line, unless it is ended already.
    waiting: list[Node | None] = [*pre][::-1]
    while waiting:
        node = waiting.pop()
        if node is None:
            if not pieces[-1].endswith("\n"):
                pieces.append("\n")
        elif isinstance(node, Text):
            pieces += filter(None, [node.data])
        elif isinstance(node, Element) and node.tag == "br":
            pieces.append("\n")
        elif isinstance(node, Element) and node.tag not in UNSEEN:
            is_line = not has_newlines and _LINE.search(node.attr("class") or "")
            edge = [None] if is_line or node.tag in BLOCKS else []
            if is_line and not len(node):
                pieces.append("\n")
            waiting += [*edge, *[*node][::-1], *edge]
    return "".join(pieces[1:])


def inner_html(match: Node | str) -> str:
    return match if isinstance(match, str) else match.inner_html


def outer_html(match: Node | str) -> str:
    return match if isinstance(match, str) else match.serialize(_AS_WRITTEN)


def markdown(match: Node | str) -> str:
    if isinstance(match, str):
        return match.strip()
    match = as_shown(match, images=True)
    if isinstance(match, Element) and (match.tag == "pre" or match.select_one("pre *")):
        match = deepcopy(match)
        for pre in [match] if match.tag == "pre" else match.select("pre:not(pre pre)"):
            # The class of `code` names the language.
            holder = pre.select_one(":scope > code:only-child") or pre
            holder.set_text(_preformatted(pre))
    return match.to_markdown().strip()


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
