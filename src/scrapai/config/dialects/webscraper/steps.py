"""The clicks and scrolls of one page, as its callback's `browser`."""

from dataclasses import dataclass, field
from itertools import product

from scrapai.config.dialects.translation import Data, Translation
from scrapai.config.dialects.webscraper.model import PARENT
from scrapai.config.dialects.webscraper.outline import Node
from scrapai.errors import ConfigError
from scrapai.markup.css import alternatives
from scrapai.markup.selectors import MAX_LENGTH

_MOST_WAIT_MS = 60_000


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


@dataclass
class Steps:
    result: Translation
    browser: Data = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)
    delayed: list[Node] = field(default_factory=list)
    turned: bool = False
    """Whether a click brings rows."""

    def click(self, node: Node, button: str, *, each: bool, gives_rows: bool) -> None:
        """Buttons that only unfold something may be pressed beside others, once each."""
        pressed = self.browser.get("click", button)
        same_way = self.browser.get("click_each", each) == each
        only_unfolds = each and not (gives_rows and self.turned)
        if not same_way or (pressed != button and not only_unfolds):
            why = f"'{pressed}' is clicked on this page already, and the two cannot be combined"
            self.result.refuse(node.path, why)
        self.turned |= gives_rows
        self.browser |= {"click": ", ".join(dict.fromkeys([pressed, button])), "click_each": each}

    def for_element(self, node: Node, inside: tuple[Node, ...], has_children: bool) -> None:
        given = node.given
        scrolls = given.scroll or given.kind == "ElementScroll"
        button = given.click_element_selector if given.kind == "ElementClick" else None
        if scrolls:
            self.browser["scroll"] = True
        if button:
            each = given.click_type == "clickOnce"
            self.click(node, from_top(inside, button), each=each, gives_rows=has_children)
        # A single element is read as the steps leave it.
        if (scrolls or button) and has_children and given.multiple:
            self.kept.append(from_top(inside, given.selector))
            if button and given.discard_initial_elements not in (False, "do-not-discard"):
                self.browser["discard_initial"] = True

    def finish(self, always_rendered: bool) -> Data:
        """The callback's keys."""
        if self.kept:
            self.browser["collect"] = ", ".join(dict.fromkeys(self.kept))
        if self.delayed and (self.browser or always_rendered):
            longest = max(node.given.delay for node in self.delayed)
            self.browser["wait_ms"] = min(int(longest), _MOST_WAIT_MS)
        for node in [] if self.browser else self.delayed:
            self.result.note(f"{node.path} -> delay", "left out: this page is not rendered")
        return {"browser": self.browser} if self.browser else {}
