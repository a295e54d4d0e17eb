"""Whether the crawls reach the site, and the rules and callbacks still find anything."""

from collections.abc import Iterator, Sequence

from scrapai.config.spider import SpiderConfig
from scrapai.monitoring.health.findings import Finding, Kind
from scrapai.monitoring.health.samples import is_whole
from scrapai.records import Verdict
from scrapai.store.runs import Run
from scrapai.wording import plural

# Fewer pages than this come and go on any site.
_SEVERAL = 3
_RECENT = 10
_LOSSES: tuple[tuple[Verdict, Kind, str], ...] = (
    ("failed", "unreachable", "the site is unreachable"),
    ("blocked", "blocked", "the site is blocking"),
)


def site_findings(config: SpiderConfig, runs: Sequence[Run], lacking: bool) -> Iterator[Finding]:
    """`runs` come oldest first. `lacking` tells that some field is broken."""
    crawls = [run for run in runs if run.kind == "crawl" and _met_the_site(run)]
    if not crawls:
        return
    of_access = list(_access(config.name, crawls, lacking))
    yield from of_access
    # Pages that were not read say nothing about the config.
    if not any(finding.broken for finding in of_access):
        yield from _yield(config, crawls, runs)


def _told_to_wait(run: Run) -> bool:
    return "asks for no requests" in (run.note or "")


def _met_the_site(run: Run) -> bool:
    return run.stats.settled > run.stats.counts.known or _told_to_wait(run)


def _commonest(run: Run, verdict: str) -> str:
    reasons = run.stats.reasons.get(verdict, {})
    return max(reasons, key=reasons.__getitem__, default=verdict)


def _access(name: str, crawls: Sequence[Run], lacking: bool) -> Iterator[Finding]:
    run = crawls[-1]
    counts, lost = run.stats.counts, run.stats.lost_pages
    # Pages that were asked for from memory do not show that the site can be crawled.
    probed = run.stats.unlinked.total()
    read, items, missing = counts.done - probed, counts.items - probed, counts.missing
    empty = not read or (run.finished_at is not None and not items and not counts.known)

    def share(verdict: Verdict) -> str:
        return f"{counts.of(verdict):,} of {run.stats.settled:,} pages, {_commonest(run, verdict)}"

    if _told_to_wait(run):
        yield Finding("blocked", f"the site is blocking: {run.note}", run.id)
    severe = 2 * lost >= read and (empty or lost >= _SEVERAL)
    for verdict, kind, meaning in _LOSSES:
        if counts.of(verdict):
            # A page whose download failed was itself reached.
            reached = _commonest(run, verdict).startswith("a download failed")
            broken = severe and 2 * counts.of(verdict) >= lost and not reached
            what = meaning if broken else "some pages were given up on"
            advice = (
                f"Gave up on {plural(lost, 'page')}. "
                f"See `scrapai runs {name} --failed`, and `scrapai crawl {name} --retry-failed`."
            )
            yield Finding(kind, f"{what}: {share(verdict)}", run.id, broken, advice=advice)
    if counts.incomplete:
        message = f"The browser could not load all of {counts.incomplete:,} of the pages."
        yield Finding("incomplete", message, run.id, False)
    if counts.suspect:
        yield Finding(
            "suspect", f"suspect pages replaced nothing: {share('suspect')}", run.id, False
        )
    if empty and counts.skipped >= max(read, 1):
        yield Finding("blocked", f"the site is blocking: {share('skipped')}", run.id)
    # A range of URLs may be mostly holes, so it takes a loss of items or values as well.
    most = max(crawl.stats.counts.items for crawl in crawls[-_RECENT:])
    shrunk = is_whole(run) and 2 * items <= most <= 2 * missing
    if missing >= max(read + counts.suspect, 1) and (empty or shrunk or lacking):
        yield Finding("not_found", f"pages are not found: {share('missing')}", run.id)


def _yield(config: SpiderConfig, crawls: Sequence[Run], runs: Sequence[Run]) -> Iterator[Finding]:
    # With `--only-new`, or before the end, no items is no news.
    judged = [run for run in crawls if run.finished_at and run.state != "abandoned"]
    judged = [run for run in judged if not run.stats.counts.known]
    if not judged:
        return
    last = judged[-1]
    later = [run for run in runs if run.updated_at > last.updated_at]
    found = any(
        run.stats.counts.items > run.stats.unlinked.total() or run.stats.counts.dropped_items
        for run in (last, *later)
    )
    if not found and config.callback_names():
        advice = (
            f"No items were found. `scrapai preview {config.name}` shows what the selectors see."
        )
        pages = last.stats.counts.done + last.stats.counts.suspect - last.stats.unlinked.total()
        yield Finding("no_items", f"no items from {pages:,} pages", last.id, advice=advice)
        yield from _idle_rules(config, last, crawls, empty=True)
    elif whole := [run for run in judged if is_whole(run)]:
        yield from _idle_callbacks(config, whole[-1], runs)
        yield from _idle_rules(config, whole[-1], crawls, empty=False)
        latest = [whole[-1], *(run for run in later if run.kind == "reparse")][-1]
        count = latest.stats.counts.items - latest.stats.unlinked.total()
        if config.expect and not latest.item_limit and count < config.expect.min_items:
            message = f"{count:,} items, where at least {config.expect.min_items:,} are expected"
            yield Finding("volume", message, latest.id)


def _idle_callbacks(config: SpiderConfig, last: Run, runs: Sequence[Run]) -> Iterator[Finding]:
    for name in sorted(config.callback_names()):
        giving = [run for run in runs if run.stats.items[name]]
        # A callback that leads on hands its rows to another.
        if (
            giving
            and giving[-1].updated_at < last.updated_at
            and not config.callback(name).targets()
        ):
            before = giving[-1].stats.items[name]
            message = f"{name} gave no items; in run {giving[-1].id} it gave {before:,}"
            most = max(run.stats.items[name] for run in giving)
            yield Finding("no_items", message, last.id, most >= _SEVERAL, name)


def _idle_rules(
    config: SpiderConfig, last: Run, crawls: Sequence[Run], *, empty: bool
) -> Iterator[Finding]:
    """Rules are counted by position, which means something only within one config."""
    if last.config_digest != config.digest():
        return
    alike = [run for run in crawls if run.config_digest == last.config_digest]
    for position, rule in enumerate(config.rules):
        taken = [(run.updated_at, run.stats.rules[str(position)]) for run in alike]
        if not any(count for at, count in taken if at >= last.updated_at):
            most = max(count for _, count in taken)
            shown = (
                ", ".join([*rule.allow, *rule.restrict_css, *rule.restrict_xpaths]) or "any link"
            )
            message = f"rule {position + 1} ({shown}) matches nothing"
            message += f"; it has matched {most:,} pages" if most else ""
            broken = most >= _SEVERAL or (empty and not last.stats.problems)
            yield Finding("rule", message, last.id, broken)
