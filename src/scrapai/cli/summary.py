"""A run, as a person reads it."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from scrapai.cli.flags import with_flags
from scrapai.cli.output import table
from scrapai.terminal import shorten

if TYPE_CHECKING:
    from scrapai.store.runs import Run
    from scrapai.store.stats import Stats

_PAGES = {
    "done": "read",
    "not_modified": "not modified",
    "known": "passed over",
    "incomplete": "incomplete",
    "failed": "failed",
    "blocked": "blocked",
    "missing": "not found",
    "suspect": "suspect",
    "skipped": "skipped",
    "retry": "retries",
    "dropped_links": "links past a limit",
    "files_downloaded": "files downloaded",
    "files_unchanged": "files unchanged",
}
_ITEMS = {
    "items": "stored",
    "added": "new",
    "changed": "changed",
    "gone": "gone",
    "removed": "removed",
    "duplicates": "met again",
    "shared_ids": "with the id of another",
    "rejected": "rejected",
    "dropped_items": "dropped by pipelines",
}
_ALWAYS = ("done", "failed", "items")
_PROBLEMS = {"miss": "missed", "failure": "failed", "rejected": "rejected"}


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, whole = divmod(round(seconds), 60)
    return f"{minutes // 60} h {minutes % 60} min" if minutes >= 60 else f"{minutes} min {whole} s"


def percent(share: float) -> str:
    """Never 100% for nearly all, nor 0% for a few."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def run_summary(name: str, run: "Run") -> str:
    note = f" ({run.note})" if run.note else ""
    state = run.state + ", held" * bool(run.stats.holds)
    heading = f"{name}: run {run.id} {state}{note}, {duration(run.seconds)}"
    return "\n".join([heading, *(f"  {line}".rstrip() for line in _details(run.stats))])


def _details(stats: "Stats") -> Iterator[str]:
    for title, labels in (("Pages", _PAGES), ("Items", _ITEMS)):
        shown = [key for key in labels if getattr(stats.counts, key) or key in _ALWAYS]
        yield f"{title}: " + ", ".join(
            f"{getattr(stats.counts, key):,} {labels[key]}" for key in shown
        )
    for verdict, reasons in stats.reasons.items():
        for reason, count in reasons.items() if verdict != "retry" else ():
            yield f"{_PAGES[verdict].capitalize()}: {count:,} × {with_flags(reason)}"
    yield from (f"Held: {' '.join(message.split())}" for message in stats.holds)
    if stats.actions:
        counted = (f"{count:,} {name}" for name, count in stats.actions.most_common())
        yield f"Not followed, because they act: {', '.join(counted)}"
    for trap in stats.traps.values():
        if trap["links"]:
            yield f"Trap: {trap['shape']} led to no new item; {trap['links']:,} links left unread"
            yield f'  To exclude it, add to its rule: "deny": {json.dumps(trap["deny"])}'
    rates = stats.fill_rates()
    for callback in {**rates, **stats.problems}:
        filled, problems = rates.get(callback, {}), stats.problems.get(callback, {})
        rows = [
            [field or "(row)", percent(filled[field]) if field in filled else "", note]
            if not index
            else ["", "", note]
            for field in {**filled, **problems}
            for index, note in enumerate(_notes(problems.get(field, {})) or [""])
        ]
        yield ""
        yield from table([callback, "filled", "problems" if problems else ""], rows).splitlines()


def _notes(kinds: dict[str, dict[str, Any]]) -> list[str]:
    notes = []
    for kind, found in kinds.items():
        sample = "" if found["value"] is None else f" {shorten(repr(found['value']), 60)}"
        varied = ", not all for this reason" * found.get("varied", False)
        what = f"{found['count']:,} {_PROBLEMS[kind]}{varied}: {found['reason']}"
        notes.append(f"{what}; e.g.{sample} at {found['url']}")
    return notes


def run_as_json(run: "Run") -> dict[str, Any]:
    stats = run.stats
    plain = ("id", "kind", "state", "note", "started_at", "finished_at", "seconds", "workers")
    return {
        **{name: getattr(run, name) for name in plain},
        "counts": {key: getattr(stats.counts, key) for key in ("queued", *_PAGES, *_ITEMS)},
        "reasons": stats.reasons,
        "held": stats.holds,
        "actions": stats.actions,
        "traps": [trap for trap in stats.traps.values() if trap["links"]],
        "fill_rates": stats.fill_rates(),
        "problems": stats.problems,
    }
