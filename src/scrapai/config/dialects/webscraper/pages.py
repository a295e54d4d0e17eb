"""Each kind of page in a sitemap, as a callback.

Web Scraper reads a page once for each selector that gives rows, and copies the single values
around that selector into them. Each such reading becomes a branch.
"""

from dataclasses import dataclass, replace

from scrapai.config.checks import MAX_NESTING
from scrapai.config.dialects.translation import Data, Translation, slug, unused
from scrapai.config.dialects.webscraper import columns
from scrapai.config.dialects.webscraper.model import NOTHING, PARENT, scoped
from scrapai.config.dialects.webscraper.outline import Node, Outline
from scrapai.config.dialects.webscraper.steps import Steps, from_top
from scrapai.errors import ConfigError
from scrapai.markup.css import alternatives

MAX_PLACES = 50_000
"""Selectors and columns, once each is written out under all its parents."""


@dataclass(frozen=True)
class _Scope:
    """Where a selector runs: on which page, and inside which elements."""

    steps: Steps
    inside: tuple[Node, ...] = ()
    """The elements around it, outermost first."""

    def css(self, written: str) -> str:
        return scoped(written) if self.inside or PARENT in written else written


class Pages:
    def __init__(self, outline: Outline, result: Translation, always_rendered: bool) -> None:
        self._outline = outline
        self._result = result
        self._always_rendered = always_rendered
        self._names: dict[Node | None, str] = {}
        self._waiting: list[Node | None] = []
        self._places = 0
        self._sizes: dict[Node, int] = {}
        self.used: set[Node] = set()

    def callback_of(self, node: Node | None) -> str:
        """For the pages that it leads to, or for the start pages."""
        if node not in self._names:
            stem = slug(node.given.id) or "linked" if node else "start"
            self._names[node] = unused(f"{stem}_page", set(self._names.values()))
            self._waiting.append(node)
        return self._names[node]

    def callbacks(self) -> Data:
        made = {}
        for node in self._waiting:
            place = _Scope(Steps(self._result))
            members = self._outline.members(node)
            # Counted first, since nested elements can multiply beyond what could be written out.
            self._spend(sum(map(self._size, members)))
            readings = self._readings(members, place)
            body = readings[0] if len(readings) == 1 else {"branches": readings}
            made[self._names[node]] = body | place.steps.finish(self._always_rendered)
            where = f"the selectors under {node.path if node else '_root'}"
            self._result.origins[f"callbacks -> {self._names[node]}"] = where
        return made

    def _readings(self, members: list[Node], place: _Scope) -> list[Data]:
        """One for each selector that gives rows; if there is none, one of the single values."""
        shared: dict[Node, Data] = {}
        branches: list[Data] = []
        pagers: dict[Node, Data] = {}
        for node in members:
            self._visit(node, place)
            if self._outline.turns_pages(node):
                pagers |= self._pager(node, place)
            elif node.given.kind != "SitemapXmlLink":
                shared[node], rows = self._read(node, place)
                branches += rows
            elif place.inside or node not in self._outline.members(None):
                self._result.refuse(node.path, "a sitemap selector must stand under _root")
        for node in members if any(shared.values()) else []:
            if node.given.kind == "SitemapXmlLink":
                self._result.refuse(node.path, "the start page's values cannot reach its pages")

        # A value that the next page reads for itself is not carried there: it could go stale.
        reread = {one for pager in pagers for one in self._outline.members(pager)}
        carried = _joined({node: one for node, one in shared.items() if node not in reread})
        own = _joined({node: one for node, one in shared.items() if node in reread})
        self._spend(len(branches) * (len(carried) + len(own)))
        if not pagers:
            return _each(carried, branches)
        inner = [*_each(own, branches), *pagers.values()]
        return [{"extract": carried, "branches": inner}] if carried else inner

    def _read(self, node: Node, place: _Scope) -> tuple[Data, list[Data]]:
        """The single values that a selector gives, or else its branches."""
        given, css = node.given, place.css(node.given.selector)
        if given.is_element:
            return self._element(node, place)
        if given.kind == "Table":
            fields = columns.table_columns(given, scoped(given.table_header_row_selector))
            rows = {
                "iterate": {"selector": scoped(given.table_data_row_selector)},
                "extract": fields,
            }
            return {}, [{"iterate": _matches(node, css), "branches": [rows]}] if fields else []
        iterate = _matches(node, css)
        if given.is_link and self._outline.members(node):
            iterate["follow"] = self._follow(node)
        elif not given.multiple or given.kind == "Group" or given.multiple_type != "singleColumn":
            return self._claim(columns.shared_columns(node, css, self._result)), []
        return {}, [{"iterate": iterate, "extract": columns.own_columns(node, self._result)}]

    def _element(self, node: Node, place: _Scope) -> tuple[Data, list[Data]]:
        if node in place.inside:
            raise ConfigError([f"{node.path} -> parentSelectors: an element cannot be in itself"])
        if len(place.inside) == MAX_NESTING:
            raise ConfigError([f"{node.path}: nested more than {MAX_NESTING} deep"])
        members, css = self._outline.members(node), place.css(node.given.selector)
        place.steps.for_element(node, place.inside, bool(members))
        readings = self._readings(members, replace(place, inside=(*place.inside, node)))
        if not node.given.multiple and [*map(list, readings)] == [["extract"]]:
            return self._claim(columns.first_of(node, css, readings[0]["extract"])), []
        return {}, [
            {"iterate": _matches(node, css), **({"branches": [one]} if "iterate" in one else one)}
            for one in readings
        ]

    def _pager(self, node: Node, place: _Scope) -> dict[Node, Data]:
        given = node.given
        if given.is_pressed:
            each = given.pagination_type == "clickOnce"
            place.steps.click(node, place.inside, given.selector, each=each, gives_rows=True)
            listed = [one.given for one in self._outline.members(node) if one is not node]
            if listed and not any(one.multiple or one.kind == "Table" for one in listed):
                advice = "put its selectors in an Element, to give a row for each click"
                self._result.refuse(node.path, f"only the first page would be stored; {advice}")
            place.steps.kept += [from_top(place.inside, one.selector) for one in listed]
            return {}
        if given.kind == "Link":
            why = "they would depend on which page linked first; _url tells the page"
            self._result.note(node.path, f"its two columns are left out: {why}")
        elif given.pagination_type == "auto":
            advice = "if the site turns pages by script, set it to clickMore"
            self._result.note(f"{node.path} -> paginationType", f"auto follows links; {advice}")
        iterate = _matches(node, place.css(given.selector))
        return {node: {"iterate": {**iterate, "follow": self._follow(node)}}}

    def _follow(self, node: Node) -> Data:
        return {"url": columns.link_url(node, self._result), "callback": self.callback_of(node)}

    def _visit(self, node: Node, place: _Scope) -> None:
        self.used.add(node)
        given = node.given
        if given.delay:
            place.steps.delayed.append(node)
        if given.selector == NOTHING and given.kind != "SitemapXmlLink":
            self._result.note(f"{node.path} -> selector", "empty, so it matches nothing")
        if given.download_image:
            self._result.note(f"{node.path} -> downloadImage", "left out: only the URL is stored")

    def _size(self, node: Node, depth: int = 0) -> int:
        """How many places a selector takes, together with those inside it."""
        if node not in self._sizes:
            # Stored at once, which ends a circle. `_element` refuses circles and deep nesting.
            self._sizes[node] = 1 + len(node.given.columns) + len(node.given.selector) // 100
            if node.given.is_element and depth < MAX_NESTING:
                inner = sum(self._size(one, depth + 1) for one in self._outline.members(node))
                self._sizes[node] += inner
        return self._sizes[node]

    def _claim(self, fields: Data) -> Data:
        self._spend(len(fields))
        return fields

    def _spend(self, places: int) -> None:
        self._places += places
        if self._places > MAX_PLACES:
            why = f"written out under all their parents, they are more than {MAX_PLACES:,}"
            raise ConfigError([f"selectors: {why}"])


def _matches(node: Node, css: str) -> Data:
    given = node.given
    limit = given.element_limit if given.multiple or given.kind == "Pagination" else 1
    if not limit:
        return {"selector": css}
    # `limit` alone would not count a match that has no values.
    leading = ":first" if limit == 1 else f":lt({limit})"
    return {"selector": ", ".join(part + leading for part in alternatives(css)), "limit": limit}


def _joined(shared: dict[Node, Data]) -> Data:
    return {name: field for fields in shared.values() for name, field in fields.items()}


def _each(fields: Data, branches: list[Data]) -> list[Data]:
    if not fields:
        return branches
    return [{"extract": fields, "branches": [one]} for one in branches] or [{"extract": fields}]
