"""A few dozen pages of a site, picked to find more like the example and some that are not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from itertools import zip_longest

from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.inference.pages import Fetch
from scrapai.inference.rows import sample_of
from scrapai.inference.url_patterns import PAGING_KEY, Address, matches
from scrapai.routing.links import LinkFinder
from scrapai.routing.router import Router
from scrapai.urls import host_of, origin_of

ACTIONS = (
    # Only at the top: further down, a basket may be something that the shop sells.
    r"//[^/]+(?:/[a-z]{2})?/(?:cart|basket|checkout|(?:my-)?account|wishlist|wp-admin)(?:[/?.]|$)",
    r"/(?:log|sign)[-_]?(?:in|out|up)(?:[/?.]|$)|[?&](?:add[-_]to[-_]\w+|replytocom)=",
)
"""Links that do something, as against showing something."""

_ROUNDS = 4
_ENOUGH = 10
_PER_ROUND = 12


class Survey:
    def __init__(self, page: Page, fetch: Fetch) -> None:
        self.page, self.url = page, str(page.url)
        self.domain = host_of(self.url).removeprefix("www.")
        self.actions = [one for one in ACTIONS if not matches([one], self.url)]
        self.alike: list[Page] = []
        self.others: list[Page] = []
        self.links: dict[str, None] = {}
        self.starts: list[str] = []
        """The highest page above the example, if there is one."""
        self.has_sitemap = False
        self._fetch = fetch
        self._asked, self._read = {self.url}, {self.url}
        config = {"name": "survey", "allowed_domains": [self.domain], "start_urls": [self.url]}
        config["rules"] = [{"deny": self.actions}]  # type: ignore[list-item]
        self._finder = LinkFinder(Router(validate(SpiderConfig, config, STORED)))
        self._note_links(page)
        self._own_links = set(self.links)

    def fetch(self, urls: Sequence[str]) -> list[Page]:
        """The pages not yet seen. One that cannot be had is only less to learn from."""
        urls = [url for url in dict.fromkeys(urls) if url not in self._asked]
        self._asked.update(urls)
        try:
            pages = {str(page.url): page for page in (self._fetch(urls) if urls else [])}
        except ScrapaiError:
            return []
        new = [page for url, page in pages.items() if url not in self._read]
        self._read.update(pages)
        return new

    def explore(self, is_alike: Callable[[Page], bool], first: Sequence[str] = ()) -> None:
        origin, segments = origin_of(self.url), Address.of(self.url).segments
        above = ["/".join([origin, *segments[:depth], ""]) for depth in range(len(segments))][:4]
        found = self.fetch([*above, f"{origin}/sitemap.xml"])
        self.has_sitemap = any(page.kind == "xml" for page in found)
        self.starts = [str(page.url) for page in found if page.kind == "html"][:1]
        self._sort(found + self.fetch(first), is_alike)
        for done in range(_ROUNDS):
            if done >= 2 and len(self.alike) >= _ENOUGH:
                break
            self._sort(self.fetch(self._pick()), is_alike)

    def views(self) -> list[str]:
        """Query keys that only show a known page in another way, such as sorted or filtered."""
        known = [Address.of(url) for url in (self.url, *self.links)]
        bare = {one.segments for one in known if not one.query}
        extra = {key for one in known if one.segments in bare for key in one.keys}
        needed = {*known[0].keys, *(key for page in self.alike for key in _keys(page))}
        for one in known:
            if one.segments not in bare or any(map(PAGING_KEY.fullmatch, one.keys)):
                needed.update(one.keys)
        return sorted(extra - needed)

    def _sort(self, pages: list[Page], is_alike: Callable[[Page], bool]) -> None:
        for page in pages:
            if page.kind == "html" and host_of(str(page.url)).endswith(self.domain):
                (self.alike if is_alike(page) else self.others).append(page)
                self._note_links(page)

    def _note_links(self, page: Page) -> None:
        if page.kind == "html":
            found = (task.url for task in self._finder.find(page, 1)[0])
            self.links.update({url: None for url in found if origin_of(url) == origin_of(self.url)})

    def _pick(self) -> list[str]:
        """Several from the example's folder, and one from each other; untried folders first."""
        own = Address.of(self.url)
        folders: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for url in self.links:
            if url not in self._asked:
                folders[Address.of(url).folder].append(url)
        tried = Counter(Address.of(url).folder for url in self._asked)
        near = self._near(folders.pop(own.folder, []))
        ranked = sorted(folders, key=lambda one: (tried[one], -len(folders[one])))
        level = [one for one in ranked if len(one) == len(own.folder)]
        mixed = dict.fromkeys(one for pair in zip_longest(level, ranked) for one in pair if one)
        # With few folders, a second page of each tells more.
        each = 2 if len(mixed) <= 3 else 1
        far = [url for one in mixed if tried[one] < 4 for url in sample_of(folders[one], each)]
        return (near + far)[:_PER_ROUND]

    def _near(self, urls: list[str]) -> list[str]:
        """In a mixed folder, its own links and names like its own are the best bets."""
        if len(self.alike) >= _ENOUGH:
            return list(sample_of(urls, 2))
        linked = sample_of([url for url in urls if url in self._own_links], 2)
        named = get_close_matches(self.url, urls[:2000], 1, 0)
        return list(dict.fromkeys([*linked, *named, *sample_of(urls, 4)]))


def _keys(page: Page) -> tuple[str, ...]:
    return Address.of(str(page.url)).keys
