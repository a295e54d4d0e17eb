"""`tag.class#id`, found by turbohtml's CSS engine, which has an index and stops at the first hit.

That engine ignores case in places where parsel does not, so it finds at least what parsel finds.
Each hit is checked, and any doubt is left to XPath.
"""

import re

from turbohtml import Element, Node, Text

_NAME = r"-?[A-Za-z_][\w-]*"
_SIMPLE = re.compile(
    rf"""(?=[^:])(?P<css> (?:[a-z][a-z0-9-]*)? (?:\#(?P<id>{_NAME}))? (?P<classes>(?:\.{_NAME})*) )
         (?: (?P<text>::text) | ::attr\((?P<attribute>[a-z][a-z0-9-]*)\) )?""",
    re.VERBOSE | re.ASCII,
)


class Shortcut:
    def __init__(self, parts: re.Match[str]) -> None:
        self._css, self._id = parts["css"], parts["id"]
        self._classes = parts["classes"].split(".")[1:]
        self._text, self._attribute = parts["text"], parts["attribute"]

    def first(self, scope: Element) -> Node | str | None:
        """The first match, if it is certain; else None."""
        css = self._css
        hit = scope if scope.matches(css) else scope.select_one(css)
        if hit is None or not self._fits(hit):
            return None
        if self._attribute:
            return hit.attr(self._attribute)
        if not self._text:
            return hit
        # After a child element, the text of a nested match could come first.
        for child in hit:
            return child.data if type(child) is Text else None
        return None

    def all(self, scope: Element) -> list[Node | str] | None:
        """The matches, if they are certain; else None."""
        hits = scope.select(self._css)
        if scope.matches(self._css):
            hits.insert(0, scope)
        if not all(map(self._fits, hits)):
            return None
        if name := self._attribute:
            return [value for hit in hits if (value := hit.attr(name)) is not None]
        if not self._text:
            return [*hits]
        texts: list[Node | str] = []
        for hit in hits:
            for child in hit:
                if type(child) is not Text:
                    return None
                texts.append(child.data)
        return texts

    def _fits(self, hit: Element) -> bool:
        for name in self._classes:
            if not hit.has_class(name):
                return False
        return not self._id or hit.attr("id") == self._id


def shortcut_for(css: str) -> Shortcut | None:
    parts = _SIMPLE.fullmatch(css)
    return Shortcut(parts) if parts else None
