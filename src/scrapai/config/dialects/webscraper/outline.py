"""A sitemap's flat list of selectors, as the graph that `parentSelectors` makes of it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from scrapai.config.dialects.translation import Translation
from scrapai.config.dialects.webscraper.model import ROOT, Selector
from scrapai.errors import ConfigError

MAX_SELECTORS = 2000


@dataclass(frozen=True, eq=False)
class Node:
    given: Selector
    path: str
    """Where it stands in the user's file."""
    holder: str
    """A name for a hidden field that its columns are read from."""


class Outline:
    def __init__(self, selectors: list[Any], result: Translation) -> None:
        if len(selectors) > MAX_SELECTORS:
            raise ConfigError([f"selectors: more than {MAX_SELECTORS:,}, the limit"])
        self.nodes: list[Node] = []
        for index, written in enumerate(selectors):
            name = f" ({written.get('id')})" if isinstance(written, dict) else ""
            path = f"selectors -> {index}{name}"
            try:
                self.nodes.append(
                    Node(result.read(Selector, written, path), path, f"(selector {index})")
                )
            except ConfigError as error:
                result.problems += error.problems
        result.check()
        # The pages that clicks turn are read as one, which has an element of each.
        pressed = {node.given.id for node in self.nodes if node.given.is_pressed}
        for index, node in enumerate(self.nodes):
            if node.given.is_element and not pressed.isdisjoint(node.given.parent_selectors):
                given = node.given.model_copy(update={"multiple": True})
                self.nodes[index] = replace(node, given=given)
        self._children: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            for parent in dict.fromkeys(node.given.parent_selectors):
                self._children[parent].append(node)
        self.members, self.turns_pages = cache(self._members), cache(self._turns_pages)

    def _members(self, parent: Node | None) -> list[Node]:
        """The selectors that run in it. Those of a pagination also run on the first page."""
        found = list(self._children[parent.given.id if parent else ROOT])
        if parent and parent.given.kind == "Pagination":
            found.append(parent)
        members = dict.fromkeys(found)
        for node in found:
            if node.given.kind == "Pagination":
                new = [one for one in self._children[node.given.id] if one not in members]
                members |= dict.fromkeys(new)
                found += new
        return list(members)

    def _turns_pages(self, node: Node) -> bool:
        """Whether it leads to more of the same, as against a page about what it names."""
        if node.given.kind == "Pagination":
            return True
        parents = set(node.given.parent_selectors)
        if not node.given.is_link or node.given.id not in parents:
            return False
        others = [one for one in self.members(node) if one is not node]
        return not others or any(len(set(one.given.parent_selectors)) > 1 for one in others)
