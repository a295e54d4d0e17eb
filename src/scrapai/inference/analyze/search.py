"""Where a page says something."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scrapai.markup import Element, Node
from scrapai.markup.text import UNSEEN, all_text


class Place(NamedTuple):
    element: Element
    attribute: str | None
    """None where it is in the element's text."""

    @property
    def value(self) -> str:
        return (
            (self.element.attr(self.attribute) or "") if self.attribute else all_text(self.element)
        )


def find_text(root: Element, text: str) -> list[Place]:
    """The smallest elements, and the attributes, that hold `text`, whatever its case and spacing.

    What a reader sees comes first, then attributes, then scripts; within each, the tightest fit.
    """
    wanted = _fold(text)
    if not wanted:
        return []
    places = [Place(element, None) for element in _holders(root, wanted)]
    for element in root.iter_elements(include_self=True):
        for name in element.attrs:
            value = element.attr(name) or ""
            if name not in ("class", "style") and wanted in _fold(value):
                places.append(Place(element, name))
    return sorted(places, key=_rank)


def _rank(place: Place) -> tuple[bool, bool, int]:
    text = place.value if place.attribute else place.element.text
    return place.element.tag in UNSEEN, bool(place.attribute), len(_fold(text))


def _fold(text: str) -> str:
    """Without any spacing, which markup may put anywhere or leave to a `<br>`."""
    return "".join(text.split()).casefold()


def _holders(root: Element, wanted: str) -> Iterator[Element]:
    waiting: list[Node] = [root] if wanted in _fold(root.text) else []
    while waiting:
        node = waiting.pop()
        inner = dict.fromkeys(one for one in node if len(one) and wanted in _fold(one.text))
        waiting += reversed(inner)
        own = "".join("\0" if child in inner else child.text for child in node) if inner else None
        if isinstance(node, Element) and (own is None or wanted in _fold(own)):
            yield node


def find_in_json(data: Any, text: str) -> Iterator[tuple[str, Any]]:
    """The path and value of everything in `data` that holds `text`."""
    wanted = _fold(text)
    return (leaf for leaf in json_leaves(data) if wanted and wanted in _fold(str(leaf[1])))


def json_leaves(data: Any, *, sample: bool = False) -> Iterator[tuple[str, Any]]:
    """Each plain value, after its `json_path`. With `sample`, only a list's first item."""
    waiting = [("", data)]
    while waiting:
        path, value = waiting.pop()
        if isinstance(value, dict) and value:
            children = [(_escape(key), child) for key, child in value.items()]
        elif isinstance(value, list) and value:
            children = [("*", value[0])] if sample else [(str(i), v) for i, v in enumerate(value)]
        else:
            yield path, value
            continue
        waiting += [(f"{path}.{key}" if path else key, child) for key, child in children[::-1]]


def _escape(key: str) -> str:
    return "".join(f"\\{one}" if one in ".[\\*$" else one for one in key) or '[""]'
