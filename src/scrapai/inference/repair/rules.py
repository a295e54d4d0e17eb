"""Mends a rule that no longer finds the pages that it used to."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from scrapai.extraction.page import Page
from scrapai.extraction.results import Values
from scrapai.extraction.scope import is_empty
from scrapai.inference.examples import key_of
from scrapai.inference.places import Spec, scope_of
from scrapai.inference.repair.absence import other_pages
from scrapai.inference.repair.findings import Finding, UnsureError
from scrapai.inference.repair.links import anchors, best_fit, link_selectors
from scrapai.inference.repair.moved_urls import Moves
from scrapai.inference.repair.stored_site import StoredSite, Visit
from scrapai.inference.rows import sample_of
from scrapai.inference.url_patterns import SITE, Address, literal, matches, page_patterns, unpaged
from scrapai.markup.selectors import compile_css
from scrapai.routing.router import Route

_MOST_GROUPS = 5
_PROOFS = 3
"""How many pages of each kind are fetched."""
_MOST_STRANGERS = 10
_MOST_COMPARED = 2000


def mend_rule(site: StoredSite, route: Route, spec: Spec) -> Finding | None:
    """Change `spec` if the rule's pages are found again, in another region or at other URLs."""
    rule = _Rule(site, route)
    if not rule.known or 2 * len(rule.taken) >= len(rule.known):
        return None
    problem = f"it finds {len(rule.taken) or 'no'} links, and has matched {len(rule.known)} pages"
    finding = Finding(f"rules.{route.position}", "rule", problem, dict(spec), 0, "pages")
    try:
        mend = rule.new_region if route.restricted and rule.linked - rule.taken else rule.new_urls
        finding.new, finding.agreeing, finding.compared = mend(spec)
    except UnsureError as error:
        finding.reason = str(error)
        # A rule that has lost only some pages, or a few, may be sound on a site that has shrunk.
        is_idle = not rule.taken and site.is_whole and len(rule.known) >= 3
        return finding if is_idle and not site.reader.config.settings.USE_SITEMAP else None
    spec.clear()
    spec.update(finding.new)
    return finding


class _Rule:
    def __init__(self, site: StoredSite, route: Route) -> None:
        self._site, self._route = site, route
        self._visits = [one for one in site.visits if one.task.follow]
        has_links = any(one.links for one in self._visits)
        tasks = (one.task for one in site.known if one.task.kind == "link")
        own = (t for t in tasks if (t.rule, t.callback) == (route.position, route.rule.callback))
        self.known = {task.url for task in own if has_links and route.matches(task.url)}
        """The pages that it has ever led to."""
        self._followed = site.followed()
        self.taken = {task.url for task in self._followed if task.rule == route.position}
        """The links that it finds now."""

    @cached_property
    def _leading(self) -> list[Visit]:
        return [one for one in self._visits if one.links]

    @cached_property
    def _links(self) -> list[str]:
        return list(dict.fromkeys(url for one in self._leading for url in one.links))

    @cached_property
    def linked(self) -> set[str]:
        """Those of its pages that some link still leads to."""
        return self.known.intersection(self._links)

    @cached_property
    def _free(self) -> list[str]:
        """The links that no rule wants."""
        site, has_callback = self._site, self._route.rule.callback
        # A rule that takes any link, only to follow it, does not stand in the way of another.
        wanted = {task.url for task in self._followed if task.callback or not has_callback}
        wanted |= {one.task.url for one in site.visits if one.task.kind == "start"}
        return [url for url in self._links if url not in wanted and site.reader.router.on_site(url)]

    @cached_property
    def _moves(self) -> Moves:
        return Moves(self.known)

    def new_region(self, spec: Spec) -> tuple[Spec, int, int]:
        """The links are still there, but not where `restrict_css` or `restrict_xpaths` looks."""
        scopes = [scope_of(one.page) for one in self._leading]
        having = [
            s for s, one in zip(scopes, self._leading, strict=True) if self.linked & {*one.links}
        ]
        options = [css for s in having[:3] for css in link_selectors(s, self.known, many=True)]
        options = list(dict.fromkeys(options))
        links = [dict(anchors(scope, set(self._links))) for scope in scopes]
        found = [
            {
                url
                for scope, urls in zip(scopes, links, strict=True)
                for element in compile_css(css).elements(scope.node())
                if (url := urls.get(element)) and self._route.matches(url)
            }
            for css in options
        ]
        # A pager links to many of the pages, though only its link to the next one was followed.
        is_pager = all(unpaged(url)[1] for url in self.linked)
        if is_pager and found and found[0] <= self.known:
            best: int | None = 0
        else:
            best = best_fit(found, self.known, self.linked)
        if best is None:
            raise UnsureError("its pages are still linked, but no selector finds just those links")
        kept = {k: v for k, v in spec.items() if self.taken or not k.startswith("restrict_")}
        new = kept | {"restrict_css": [*kept.get("restrict_css", []), options[best]]}
        return new, len(found[best] & self.known), len(found[best])

    def new_urls(self, spec: Spec) -> tuple[Spec, int, int]:
        """Fetch a few of each kind of link that no rule takes, to see which are its pages."""
        proven, tried = self._proven_groups()
        urls = [url for group in proven for url in group]
        others = [url for url in self._links if url not in set(urls) | self.taken]
        patterns = page_patterns(urls, others)
        # Other pages may share the new URLs' shape, as /about/ does with /some-post/.
        strangers = [u for u in self._free if matches(patterns, u) and not self._origin(u, urls)]
        checked = sample_of(strangers, _MOST_STRANGERS)
        unwanted = [url for url in checked if not self._is_alike(url)]
        if unwanted and len(checked) < len(strangers):
            raise UnsureError(
                f"no pattern takes {urls[0]} and leaves out the likes of {unwanted[0]}"
            )
        # The old pattern stays, since `reparse` reads the pages that it led to by it.
        new = spec | {"allow": [*spec.get("allow", []), *patterns]}
        if denied := [f"{SITE}/{literal(url.split('/', 3)[3])}$" for url in unwanted]:
            new["deny"] = [*spec.get("deny", []), *denied]
        return new, len(tried), len(tried)

    def _origin(self, url: str, among: Sequence[str]) -> str | None:
        return self._moves.origin(url) if url in among else None

    def _proven_groups(self) -> tuple[list[list[str]], list[Visit]]:
        scored, reasons = [], []
        for group in self._groups()[:_MOST_GROUPS]:
            paired = [url for url in group if self._moves.origin(url)]
            try:
                visits = [self._visit(url) for url in sample_of(paired or group, _PROOFS)]
            except UnsureError as error:
                reasons.append(str(error))
                continue
            scores = [self._score(one) for one in visits]
            if 2 * sum(map(bool, scores)) > len(scores):
                scored.append((sum(scores) / len(scores), group, visits))
            elif paired:
                reasons.append(f"{paired[0]} looks like one of its pages, but has other values")
            if scored and not paired:
                break
        if not scored:
            raise UnsureError([*reasons, self._why_none()][0])
        proven: list[list[str]] = []
        tried: list[Visit] = []
        covered: set[str | None] = set()
        for _, group, visits in sorted(scored, key=lambda one: (-one[0], -len(one[1]))):
            # A second way to the same pages, such as their print views, would give them twice.
            origins = set(map(self._moves.origin, group)) - {None}
            if not proven or 2 * len(origins - covered) > len(origins):
                proven.append(group)
                tried += visits
                covered |= origins
        # What these pages link to is evidence for the next rule.
        self._site.visits += tried
        return proven, tried

    def _why_none(self) -> str:
        if not self._free:
            return other_pages([scope_of(one.page) for one in self._leading])
        return "none of the links that the rules pass over leads to one of its pages"

    def _groups(self) -> list[list[str]]:
        """The kinds of links that could be its pages, the likeliest first."""
        groups: dict[object, list[str]] = defaultdict(list)
        for url in self._free:
            if not self._route.matches(url):
                address = Address.of(url)
                folder = address.folder
                groups[len(folder), folder[0], address.keys, bool(unpaged(url)[1])].append(url)
        is_paging = all(unpaged(url)[1] for url in self.known)
        ranked = []
        for group in groups.values():
            origins = set(map(self._moves.origin, group)) - {None}
            # While the old URLs are linked too, these are only other views of the same pages.
            moved = (
                len(origins - self.linked) if 2 * len(origins & self.linked) < len(origins) else 0
            )
            if moved or not (origins or self.taken):
                is_like = bool(unpaged(group[0])[1]) == is_paging
                ranked.append(((is_like, moved, len(group), -len(group[0])), group))
        return [group for _, group in sorted(ranked, reverse=True)]

    def _visit(self, url: str) -> Visit:
        return Visit(self._route.task(url, "link", 1), self._site.fetch(url))

    def _score(self, visit: Visit) -> float:
        """How much of what the rule's pages gave is on this one; 0 unless it is one of them."""
        name = self._route.rule.callback
        if name is None or not (rows := self._rows(name, visit.page)):
            return self._lost_links(visit) if name is None or self._leads_on(name) else 0
        origin = self._moves.origin(visit.task.url)
        earlier = self._site.items([origin] if origin else [])
        if not (best := max(_agreement(row, earlier) for row in rows[:5])):
            earlier = self._site.items(sorted(self.known)[:_MOST_COMPARED])
            best = max(_agreement(row, earlier) for row in rows[:5])
        return best

    def _leads_on(self, name: str) -> bool:
        return bool(self._site.reader.config.callback(name).targets())

    def _rows(self, name: str, page: Page) -> list[Values]:
        return [self._site.steady(row, page) for row in self._site.reader.plan(name).run(page).rows]

    def _lost_links(self, visit: Visit) -> int:
        """Count its links to known pages, or to their new URLs, that nothing else leads to."""
        linked = set(self._links)
        others = {one.task.url for one in self._site.known} - self.known - linked
        moves = Moves(others)
        count = sum(url in others or bool(moves.origin(url)) for url in set(visit.links) - linked)
        return count if count >= 2 else 0

    def _is_alike(self, url: str) -> bool:
        """Whether a page that was not known gives what the known ones always did."""
        name = self._route.rule.callback
        if name is None or self._leads_on(name):
            return True
        with suppress(UnsureError):
            earlier = self._site.items(sorted(self.known)[:100])
            return any(
                all(not is_empty(value) or _is_optional(key, earlier) for key, value in row.items())
                for row in self._rows(name, self._site.fetch(url))
            )
        # A link that leads nowhere gives no item.
        return True


def _is_optional(name: str, records: Sequence[Values]) -> bool:
    return sum(is_empty(one.get(name)) for one in records) > len(records) / 10


def _agreement(row: Values, earlier: Sequence[Values]) -> float:
    """The share of an earlier record's values that the row has, if it is surely that record."""
    keys = {name: key_of(value) for name, value in row.items() if not is_empty(value)}
    best = 0.0
    for record in earlier:
        due = [name for name in row if not is_empty(record.get(name))]
        same = [name for name in due if keys.get(name) == key_of(record[name])]
        if 2 * len(same) >= len(due) and sum(len(str(record[name])) for name in same) >= 6:
            best = max(best, len(same) / len(due))
    return best
