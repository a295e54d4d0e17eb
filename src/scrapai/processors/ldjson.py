"""JSON-LD: the things that a page describes, across its blocks and `@id` references."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from scrapai.jsonpath import Keys, as_index, compile_path, follow, is_query, parse_path
from scrapai.markup.entities import decode_entities
from scrapai.processors.definition import Blocks, Context, MissError, Step, checking, processor
from scrapai.processors.structured import documents

Node = dict[str, Any]

# These describe the site around the page's subject. They have a `name` too, and often come first.
_SURROUNDINGS = {
    **dict.fromkeys(("WebPage", "ItemPage", "CollectionPage", "ProfilePage"), 1),
    **dict.fromkeys(("Person", "Organization", "Corporation", "NewsMediaOrganization"), 2),
    **dict.fromkeys(("OnlineStore", "WebSite", "BreadcrumbList", "ImageObject"), 3),
    **dict.fromkeys(("SiteNavigationElement", "WPHeader", "WPFooter"), 3),
}


@processor()
def parse_ldjson(path: str = "") -> Step:
    """Read the first thing that JSON-LD describes, or the value at `path`."""
    with checking("path"):
        keys = parse_path(path)
    query = compile_path(path) if is_query(path) else None

    def step(value: Any, _: Context) -> Any:
        blocks = value if isinstance(value, Blocks) else [value]
        graph = _read(tuple(blocks)) if all(type(b) is str for b in blocks) else Graph(blocks)
        if query:
            hits = map(query, [*graph.nodes, *graph.roots])
            found = next((hit for hit in hits if hit not in (None, [])), None)
        else:
            found = graph.find(keys) if keys else next(iter(graph.nodes), None)
        if found is not None:
            return decoded(found)
        if graph.is_damaged:
            raise ValueError("a block is not JSON")
        raise MissError(f"nothing at '{path}'" if keys or query else "it describes nothing")

    return step


class Graph:
    def __init__(self, blocks: list[Any]) -> None:
        self.is_damaged = False
        self.roots: list[Any] = []
        for block in blocks:
            try:
                self.roots += documents(block) if isinstance(block, str) else [block]
            except (ValueError, RecursionError):
                self.is_damaged = True
        self.nodes = list(_top_nodes(self.roots))

    def find(self, keys: Keys) -> Any:
        """The first value at a path, which may start with a type: `Product.name`."""
        if keys[0] is None or as_index(keys[0]) is not None:
            return follow(self.nodes, keys, self._view)
        tries = [(node, keys) for node in sorted(self.nodes, key=_rank) + self.roots]
        if keys[0][:1].isupper():
            tries += [
                (node, keys[1:]) for node in all_nodes(self.roots) if keys[0] in types_of(node)
            ]
        blank = None
        for node, path in tries:
            found = follow(node, path, self._view)
            if found not in (None, "", []):
                return found
            blank = found if blank is None else blank
        return blank

    def _view(self, value: Any, keys: Keys) -> Any:
        """Follow a reference, and treat one thing and a list of things alike."""
        if not keys:
            return [*map(self._whole, value)] if isinstance(value, list) else self._whole(value)
        if keys[0] is None or as_index(keys[0]) is not None:
            return value if isinstance(value, list) or value is None else [value]
        nodes = map(self.resolved, value if isinstance(value, list) else [value])
        return next((n for n in nodes if isinstance(n, dict) and n.get(keys[0]) is not None), None)

    def _whole(self, value: Any) -> Any:
        # References within the result stay as they are, so that a cycle ends.
        value = self.resolved(value)
        return value.get("@value", value) if isinstance(value, dict) else value

    def resolved(self, value: Any) -> Any:
        if isinstance(value, dict) and isinstance(name := value.get("@id"), str):
            return self._by_id[name] | value
        return value

    @cached_property
    def _by_id(self) -> dict[str, Node]:
        merged: dict[str, Node] = {}
        for node in all_nodes(self.roots):
            if isinstance(name := node.get("@id"), str):
                known = merged.setdefault(name, {})
                known.update({key: value for key, value in node.items() if key not in known})
        return merged


@lru_cache(maxsize=4)
def _read(texts: tuple[str, ...]) -> Graph:
    """Several fields of a page usually read the same blocks."""
    return Graph(list(texts))


def _top_nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, list):
        for item in value:
            yield from _top_nodes(item)
    elif isinstance(value, dict):
        yield from _top_nodes(value.get("@graph"))
        if value.keys() - {"@context", "@graph"}:
            yield value


def all_nodes(value: Any) -> Iterator[Node]:
    """Level by level, so that a page's own product comes before a related one."""
    queue = [value]
    for item in queue:
        if isinstance(item, dict):
            yield item
            queue.extend(item.values())
        elif isinstance(item, list):
            queue.extend(item)


def types_of(node: Node) -> list[str]:
    written = node.get("@type", [])
    names = written if isinstance(written, list) else [written]
    return [re.split("[/:]", name)[-1] for name in names if isinstance(name, str)]


def _rank(node: Node) -> int:
    return min((_SURROUNDINGS.get(name, 0) for name in types_of(node)), default=0)


def decoded(value: Any) -> Any:
    """Templates escape text for HTML, though nothing inside a script is ever unescaped."""
    if isinstance(value, str):
        return decode_entities(value)
    if isinstance(value, list):
        return [decoded(item) for item in value]
    if isinstance(value, dict):
        return {key: decoded(item) for key, item in value.items()}
    return value
