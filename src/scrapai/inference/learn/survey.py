"""Fetches a few dozen pages of a site: more like the example, and some of every other kind."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from itertools import islice, zip_longest

from scrapai.config.start_urls import StartRequest
from scrapai.crawling.fetch import Fetched
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.inference.rows import sample_of
from scrapai.inference.selectors import meaningful_classes
from scrapai.inference.url_patterns import Address, own_links, site_of
from scrapai.inference.words import word_set, words_in
from scrapai.markup.tree import lineage
from scrapai.routing.actions import action_of
from scrapai.routing.downloads import file_extension
from scrapai.routing.sitemaps import read_url_list, sitemaps_in_robots
from scrapai.urls import host_of, origin_of, resolve

FetchEach = Callable[[Sequence[str | StartRequest]], list[Fetched]]
Family = tuple[str, ...]
"""The URLs of one kind of page: their path with `*` for what varies, then `?key` for each key."""

_ROUNDS = 6
_PER_ROUND = 14
_ENOUGH_ALIKE = 20
_PER_FAMILY = 4
_MOST_SITEMAPS = 10
_MOST_LISTED = 50_000
_VIEWS = word_set(
    "sort sortby order orderby dir direction view display layout limit size per filter filters"
    " facet facets print printable lang currency utm ref share redirect return returnto"
)


class Survey:
    def __init__(self, given: Sequence[Page], fetch_each: FetchEach) -> None:
        """`given` are the pages that the user named. The first is the example."""
        self.given, self.page, self.url = given, given[0], str(given[0].url)
        self.domain = host_of(self.url).removeprefix("www.")
        self.fetch_each = fetch_each
        self.pages: dict[str, Page] = {}
        """Every HTML page that was fetched, by its URL."""
        self.links: dict[str, list[str]] = {}
        """The links of each of those pages."""
        self.referrers: dict[str, str] = {}
        """For each link, the page on which it was first found."""
        self.alike: list[Page] = list(given[1:])
        self.others: list[Page] = []
        self.above: list[Page] = []
        """The home page and the folders between it and the example, as far as they exist."""
        self.listed: set[str] = set()
        """The URLs in the site's sitemaps."""
        self._asked = {str(page.url) for page in given}
        for page in given:
            self.add(page)

    def add(self, page: Page) -> None:
        """Note a page and its links."""
        url = str(page.url)
        self._asked.add(url)
        if page.kind == "html" and site_of(url) == site_of(self.url):
            found = (
                one
                for one in own_links(page)
                if not file_extension(one) and not action_of(one, url)
            )
            self.pages[url], self.links[url] = page, list(found)
            for link in self.links[url]:
                self.referrers.setdefault(link, url)

    def open(self) -> None:
        """Fetch the pages above the example, and the sitemaps."""
        origin, segments = origin_of(self.url), Address.of(self.url).segments
        urls = ["/".join([origin, *segments[:depth], ""]) for depth in range(len(segments))][:4]
        self.above = self._fetch(urls)
        self._read_sitemaps(origin)

    def explore(self, is_alike: Callable[[Page], bool]) -> None:
        """Sort pages into `alike` and `others`."""
        guessed = list(self.above)
        for _ in range(_ROUNDS):
            # A site may answer any URL with a page, so one that nothing links to proves nothing.
            linked = [page for page in guessed if page.url in self.referrers]
            guessed = [page for page in guessed if page not in linked]
            for page in (*linked, *self._fetch(self._pick())):
                (self.alike if is_alike(page) else self.others).append(page)

    def listed_with(self, url: str) -> set[str]:
        """The links that stand in one list with a URL, on the page where it was first found."""
        page = self.pages.get(self.referrers.get(url, ""))
        if page is None:
            return set()
        by_place = defaultdict(set)
        for link in page.html.select("a[href]"):
            place = [(one.tag, *meaningful_classes(one)[:1]) for one in lineage(link, 4)]
            by_place[str(place)].add(resolve(link.attr("href") or "", page.base_url) or "")
        return {link for links in by_place.values() if url in links for link in links}

    def family(self, url: str) -> Family:
        address, own = Address.of(url), Address.of(self.url)
        path = list(address.folder[: len(address.segments)])
        if address.name > own.name and not own.query:
            # A page below an item, such as its reviews, is of a kind with those below other items.
            start = "/".join(url.partition("?")[0].split("/")[: own.name + 4])
            items = (self.page, *self.alike)
            if any(str(page.url).rstrip("/") == start for page in items):
                path = [*own.folder[: own.name + 1], *path[own.name + 1 : address.name]]
                last = address.segments[address.name :]
                path += ["*" if re.search(r"\d", one) else one for one in last]
        return (*path, *(f"?{key}" for key in address.keys))

    def is_view(self, url: str) -> bool:
        """Whether a URL's query only asks for a page sorted, filtered or shown in another way."""
        keys = set(Address.of(url).keys) - set(Address.of(self.url).keys)
        return any(words_in(key) & _VIEWS for key in keys)

    def _fetch(self, urls: Sequence[str]) -> list[Page]:
        """Return the pages not yet seen. One that cannot be had is only less to learn from."""
        urls = [url for url in dict.fromkeys(urls) if url not in self._asked]
        self._asked.update(urls)
        new = []
        for page in (one.page for one in (self.fetch_each(urls) if urls else ())):
            if page and page.url not in self.pages:
                self.add(page)
                new += [page] * (page.url in self.pages)
        return new

    def _read_sitemaps(self, origin: str) -> None:
        robots = self.fetch_each([f"{origin}/robots.txt"])[0].page
        named = (
            resolve(one, self.url) for one in sitemaps_in_robots(robots.text if robots else "")
        )
        waiting = [url for url in named if url] or [f"{origin}/sitemap.xml"]
        for url in islice(waiting, _MOST_SITEMAPS):
            page = self.fetch_each([url])[0].page if site_of(url) == site_of(self.url) else None
            try:
                body = page.body if page and isinstance(page.body, bytes) else b""
                found = read_url_list(body, 64 << 20, expected=True)
                for entry in islice(found.entries if found else (), _MOST_LISTED):
                    if (listed := resolve(entry.url)) and site_of(listed) == site_of(self.url):
                        (waiting.append if entry.is_sitemap else self.listed.add)(listed)
            except ScrapaiError:
                continue

    def _pick(self) -> list[str]:
        """Several of the example's family, and a few of each other; untried families first."""
        families: dict[Family, list[str]] = defaultdict(list)
        listed = (url for url in sample_of(sorted(self.listed), 300) if not action_of(url))
        for url in dict.fromkeys([*self.referrers, *listed]):
            if url not in self._asked and not self.is_view(url):
                families[self.family(url)].append(url)
        tried, own = Counter(map(self.family, self._asked)), self.family(self.url)
        near = self._near(families.pop(own, []), tried[own])

        def rank(family: Family) -> tuple[int, bool, int]:
            # Filters combine into ever more families, so each further parameter counts against one.
            extra = max(sum(one[:1] == "?" for one in family) - len(Address.of(self.url).keys), 0)
            return tried[family] + 2 * extra, len(family) != len(own), -len(families[family])

        # The pages at the top of a site are each of a kind of their own.
        open_ = [one for one in families if tried[one] < _PER_FAMILY * (1 + 2 * is_top(one))]
        # The links found last lie deepest, as a category below a department does.
        picks = [
            [families[one][-1], *sample_of(families[one], 5 if is_top(one) else 1)]
            for one in sorted(open_, key=rank)
        ]
        far = dict.fromkeys(url for turn in zip_longest(*picks) for url in turn if url)
        return [*near, *islice(far, _PER_ROUND - min(len(near), 4))]

    def _near(self, urls: list[str], tried: int) -> list[str]:
        """In a mixed folder, the example's own links and names like its own are the best bets."""
        if len(self.alike) >= _ENOUGH_ALIKE or tried > 2 * _ENOUGH_ALIKE:
            return []
        linked = sample_of([url for url in urls if url in self.links[self.url]], 2)
        named = get_close_matches(self.url, urls[:2000], 1, 0)
        return list(dict.fromkeys([*linked, *named, *sample_of(urls, 6)]))


def is_top(family: Family) -> bool:
    """Whether a family is that of the pages right below the home page, such as `/about`."""
    return family[0].startswith("*") and family[1:] in ((), ("",))
