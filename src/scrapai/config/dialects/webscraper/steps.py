"""The clicks and scrolls of one page, as its callback's `browser`."""

from dataclasses import dataclass, field
from itertools import combinations, product

from scrapai.config.dialects.translation import Data, Translation
from scrapai.config.dialects.webscraper.model import PARENT
from scrapai.config.dialects.webscraper.outline import Node
from scrapai.errors import ConfigError
from scrapai.markup.css import alternatives
from scrapai.markup.selectors import MAX_LENGTH

_MOST_WAIT_MS = 60_000
_MOST_CLICKS = 10


def from_top(inside: tuple[Node, ...], css: str) -> str:
    """`css` for the whole page, where it is written for the innermost of those elements."""
    levels = [*(alternatives(node.given.selector) for node in inside), alternatives(css)]
    paths = (
        "".join(
            part.removeprefix(PARENT) if part.startswith(PARENT) else f" {part}" for part in path
        )
        for path in product(*levels)
    )
    found, length = [], 0
    for path in paths:
        found.append(path.strip() or ":root")
        if (length := length + len(path) + 2) > MAX_LENGTH:
            why = f"with their parents', they are over {MAX_LENGTH:,} characters long"
            raise ConfigError([f"selectors that click or scroll: {why}"])
    return ", ".join(found)


@dataclass(frozen=True)
class _Click:
    node: Node
    inside: tuple[Node, ...]
    button: str
    each: bool
    gives_rows: bool

    def is_under(self, other: "_Click") -> bool:
        """Whether Web Scraper would run it anew after each of the other's clicks."""
        if other.node in self.inside:
            return True
        parents = (
            name for node in (*self.inside, self.node) for name in node.given.parent_selectors
        )
        return other.node.given.is_pressed and other.node.given.id in parents


@dataclass
class Steps:
    result: Translation
    browser: Data = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    delayed: list[Node] = field(default_factory=list)
    clicks: list[_Click] = field(default_factory=list)

    def click(
        self, node: Node, inside: tuple[Node, ...], css: str, *, each: bool, gives_rows: bool
    ) -> None:
        self.clicks.append(_Click(node, inside, from_top(inside, css), each, gives_rows))

    def for_element(self, node: Node, inside: tuple[Node, ...], has_children: bool) -> None:
        given = node.given
        scrolls = given.scroll or given.kind == "ElementScroll"
        button = given.click_element_selector if given.kind == "ElementClick" else None
        if scrolls:
            self.browser["scroll"] = True
        if button:
            each = given.click_type == "clickOnce"
            self.click(node, inside, button, each=each, gives_rows=has_children)
        # A single element is read as the steps leave it.
        if (scrolls or button) and has_children and given.multiple:
            self.kept.append(from_top(inside, given.selector))
            if button and given.discard_initial_elements not in (False, "do-not-discard"):
                self.browser["discard_initial"] = True

    def finish(self, always_rendered: bool) -> Data:
        """The callback's keys."""
        if self._pressed_together():
            buttons = ", ".join(dict.fromkeys(click.button for click in self.clicks))
            self.browser |= {"click": buttons, "click_each": self.clicks[0].each}
        elif self.clicks:
            self._check_order()
            self.browser["steps"] = _in_order(self.clicks)
        if self.kept:
            self.browser["collect"] = ", ".join(dict.fromkeys(self.kept))
        if self.delayed and (self.browser or always_rendered):
            longest = max(node.given.delay for node in self.delayed)
            self.browser["wait_ms"] = min(int(longest), _MOST_WAIT_MS)
        for node in [] if self.browser else self.delayed:
            self.result.note(f"{node.path} -> delay", "left out: this page is not rendered")
        return {"browser": self.browser} if self.browser else {}

    def _pressed_together(self) -> bool:
        """Buttons that only unfold something need no order, if each is pressed once."""
        if len({(click.button, click.each) for click in self.clicks}) == 1:
            return True
        turning = sum(click.gives_rows for click in self.clicks)
        return bool(self.clicks) and all(click.each for click in self.clicks) and turning <= 1

    def _check_order(self) -> None:
        """The page is read once, after all the steps, which some sitemaps cannot allow."""
        last = self.clicks[-1].node.path
        if len(self.clicks) > _MOST_CLICKS:
            raise ConfigError([f"{last}: more than {_MOST_CLICKS} selectors click on this page"])
        turning = [click for click in self.clicks if click.gives_rows]
        if "scroll" in self.browser and turning:
            self.result.refuse(last, "scrolling cannot be combined with two clicking selectors")
        if "discard_initial" in self.browser and len(set(self.kept)) > 1:
            self.result.refuse(last, "only one selector on a page can discard initial elements")
        for one, other in combinations(turning, 2):
            rows = {from_top(click.inside, click.node.given.selector) for click in (one, other)}
            if len(rows) == 1 and one.button != other.button:
                why = f"its rows could not be told from those of {one.node.given.id}"
                self.result.refuse(other.node.path, why)


def _in_order(clicks: list[_Click]) -> list[Data]:
    """Gives one step for each button, with the clicks under it as its own steps."""
    steps: list[Data] = []
    for click in clicks:
        others = [one for one in clicks if one.node is not click.node]
        if not any(_nests(click, one, clicks) for one in others):
            step: Data = {"click": click.button, "each" if click.each else "repeat": True}
            if inner := _in_order([one for one in others if _nests(one, click, clicks)]):
                step["steps"] = inner
            if step not in steps:
                steps.append(step)
    return steps


def _nests(inner: _Click, outer: _Click, clicks: list[_Click]) -> bool:
    # Paginations can be one another's parents, so among those the one listed first is outermost.
    could_circle = any(one.is_under(inner) for one in clicks if one.node is not inner.node)
    return inner.is_under(outer) and not (
        could_circle and clicks.index(inner) < clicks.index(outer)
    )
