"""From a spider's stored pages and earlier values to a mended config."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import takewhile

from scrapai.addresses import AddressGuard
from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.fetch import FetchSession
from scrapai.extraction.results import Values
from scrapai.extraction.scope import is_empty
from scrapai.inference.places import Spec
from scrapai.inference.repair.baseline import Alarms, Group, last_good_era, load_groups
from scrapai.inference.repair.containers import find_rows
from scrapai.inference.repair.fields import BROKEN, Level
from scrapai.inference.repair.findings import Finding, UnsureError
from scrapai.inference.repair.links import mend_link
from scrapai.inference.repair.pagination import mend_pagination
from scrapai.inference.repair.rules import mend_rule
from scrapai.inference.repair.stored_site import Known, StoredSite
from scrapai.inference.rows import Rows
from scrapai.monitoring.health import assess
from scrapai.routing.reader import Reader
from scrapai.store.baseline import Hold, load_baseline
from scrapai.store.database import Database
from scrapai.store.runs import Run, list_runs
from scrapai.store.spiders import Spider, load_config, save_spider

_ROW_KEYS = ("selector", "css", "xpath", "json_path")


@dataclass
class Repair:
    config: SpiderConfig
    """The spider's config, with each finding that has something `new`."""
    findings: list[Finding]
    faults: list[str] = field(default_factory=list)
    """What `health` finds wrong, where no part of the config is to blame."""
    needs_reparse: bool = False
    """Whether the faults date from an earlier config, so that `reparse` may clear them."""
    needs_crawl: bool = False
    """Whether a repair leads to pages that the last crawl missed, so `reparse` will not do."""


def repair(db: Database, spider: Spider, apply: bool, guard: AddressGuard | None = None) -> Repair:
    """Without a `guard` it asks the site nothing, so it declines what only a request can prove."""
    config = load_config(db, spider.id)
    data = config.dump()
    findings: list[Finding] = []
    runs = list_runs(db, spider_id=spider.id)
    settled = _settled(runs, config)
    with db.read() as connection, ExitStack() as stack:
        holds = load_baseline(connection, spider.id).holds
        for name, groups, comparable in load_groups(connection, spider.id, config, settled):
            findings += _callback(data, name, groups, _alarms(holds, config, name, comparable))
        session = guard and stack.enter_context(FetchSession(guard, spider=config))
        fetch = session.fetch_each if session else None
        site = StoredSite(connection, spider.id, _reader(data), _last_crawl(runs), fetch)
        has_shrunk = any(hold.kind == "vanished" for hold in holds)
        findings += _navigation(site, data, has_shrunk)
    result = Repair(validate(SpiderConfig, data, STORED), findings)
    mended = {one.kind for one in findings if one.is_mended}
    missed_pages = has_shrunk and not all(one.is_present for one in site.known)
    result.needs_crawl = bool(mended - {"field", "rows"} or (mended and missed_pages))
    if apply and mended:
        save_spider(db, result.config, spider.project)
    if findings:
        result.faults = list(_unexplained(holds, findings))
    elif (health := assess(db, spider)).broken and health.last_run:
        result.needs_reparse = health.last_run.config_digest != config.digest()
        result.faults = [] if result.needs_reparse else [one.message for one in health.findings]
    return result


def _alarms(holds: Sequence[Hold], config: SpiderConfig, name: str, comparable: int) -> Alarms:
    """A row's fields are held under the callback of the page that the row is carried to."""
    owners = {name, *config.callback(name).targets()}
    own = [hold for hold in holds if hold.callback in owners]
    return Alarms(frozenset(hold.field for hold in own if hold.field), comparable, bool(own))


def _callback(data: Spec, name: str, groups: Sequence[Group], alarms: Alarms) -> list[Finding]:
    """Mend a callback in `data`, unless that would end its hold while a field may be wrong."""
    mended = deepcopy(data["callbacks"][name])
    findings = list(_branch(mended, groups, name, alarms))
    if doubt := next((one for one in findings if one.kind == "doubt"), None):
        reason = f"storing a repair would end the hold, so first correct {doubt.path} by hand"
        return [replace(one, new=None, reason=reason) if one.is_mended else one for one in findings]
    data["callbacks"][name] = mended
    return findings


def _unexplained(holds: Sequence[Hold], findings: Sequence[Finding]) -> Iterator[str]:
    """The held fields that no finding is about, such as those of a built-in reader."""
    named = {part for one in findings for part in one.path.split(".")[1:]}
    for hold in holds:
        if hold.field and named.isdisjoint({*hold.field.split("."), "iterate"}):
            yield f"held: {hold.message}"


def _reader(data: Spec) -> Reader:
    return Reader(validate(SpiderConfig, data, STORED))


def _last_crawl(runs: Sequence[Run]) -> int:
    """The id of the last crawl that went as far as the config let it."""
    whole = (r for r in runs if (r.kind, r.state, r.only_new) == ("crawl", "complete", False))
    answered = (r for r in whole if r.stats.counts.done or r.stats.counts.suspect)
    return max((run.id for run in answered), default=0)


def _navigation(site: StoredSite, data: Spec, has_shrunk: bool) -> Iterator[Finding]:
    """Mend, in `data`, what leads from one page to another."""
    for name, callback in data.get("callbacks", {}).items():
        found = [
            mend_link(site, name, link, None, f"{name}.links.{index}")
            for index, link in enumerate(callback.get("links", []))
        ]
        iterate = callback.get("iterate", {})
        if "follow" in iterate and (rows := _rows(iterate)):
            found.append(mend_link(site, name, iterate["follow"], rows, f"{name}.iterate.follow"))
        if "paginate" in callback:
            site.reader = _reader(data)
            rows = _rows(iterate or callback.get("branches", [{}])[0].get("iterate", {}))
            found.append(mend_pagination(site, name, callback, rows, has_shrunk))
        yield from filter(None, found)
    # A rule's links may be on pages that another rule has lost, so those nearer the start go first.
    depths = {one.task.rule: one.task.depth for one in sorted(site.known, key=_deepest_first)}
    site.reader = _reader(data)
    for position in sorted(range(len(data.get("rules", []))), key=lambda one: depths.get(one, 0)):
        route = next(one for one in site.reader.router.routes if one.position == position)
        if finding := mend_rule(site, route, data["rules"][position]):
            site.reader = _reader(data)
            yield finding


def _deepest_first(one: Known) -> int:
    return -one.task.depth


def _settled(runs: Sequence[Run], config: SpiderConfig) -> datetime:
    """Since when the values have been read as they are now. Older ones may differ on purpose."""
    ordered = sorted(runs, key=lambda run: run.id, reverse=True)
    alike = takewhile(lambda run: run.config_digest == config.digest(), ordered)
    return min((run.started_at for run in alike), default=datetime.now(UTC))


def _branch(branch: Spec, groups: Sequence[Group], path: str, alarms: Alarms) -> Iterator[Finding]:
    iterate, fields = branch.get("iterate", {}), branch.get("extract", {})
    if fields and (finding := _container(iterate, fields, groups, f"{path}.iterate", "selector")):
        yield finding
    level = Level(fields, groups, _rows(iterate), alarms)
    yield from _level(level, fields, path, alarms)
    for index, inner in enumerate(branch.get("branches", [])):
        if inner_groups := level.inner_groups(None):
            yield from _branch(inner, inner_groups, f"{path}.branches.{index}", alarms)


def _level(level: Level, fields: dict[str, Spec], path: str, alarms: Alarms) -> Iterator[Finding]:
    yield from level.mend(path)
    for name, spec in fields.items():
        if "extract" in spec and _rows(spec) and (groups := level.inner_groups(name)):
            inner, where = spec["extract"], f"{path}.{name}"
            if finding := _container(spec, inner, groups, where, "css"):
                yield finding
            own = alarms.within(name, inner)
            yield from _level(Level(inner, groups, _rows(spec), own), inner, where, own)


def _rows(spec: Spec) -> Rows | None:
    """None too for JSON within a selector's match."""
    keys = [key for key in _ROW_KEYS if key in spec]
    return Rows(keys[0].replace("css", "selector"), spec[keys[0]]) if len(keys) == 1 else None


def _container(
    spec: Spec, fields: dict[str, Spec], groups: Sequence[Group], path: str, css_key: str
) -> Finding | None:
    """Mend, in `spec`, the selector that the fields are read within."""

    def is_own(record: Values) -> bool:
        return not all(is_empty(record.get(name)) for name in fields)

    if (rows := _rows(spec)) is None or (era := last_good_era(groups, is_own)) is None:
        return None
    held = [(group.scope, own) for group in groups if (own := [*filter(is_own, group.eras[era])])]
    lost = [one for one in held if not rows.scopes(one[0])]
    if len(lost) < BROKEN * len(held):
        return None
    old = {key: spec[key] for key in _ROW_KEYS if key in spec}
    finding = Finding(path, "rows", "it finds no rows", old, len(lost), "pages")
    try:
        found, finding.agreeing = find_rows(lost, list(fields))
        if found.key == "selector" and len(lost) < len(held):
            if rows.key != "selector" or rows.text.startswith(("/", "./", "(")):
                raise UnsureError("some pages still need the old selector")
            found = Rows("selector", f"{rows.text}, {found.text}")
    except UnsureError as error:
        finding.reason = str(error)
        return finding
    finding.new = {css_key if found.key == "selector" else found.key: found.text}
    for key in old:
        del spec[key]
    spec.update(finding.new)
    return finding
