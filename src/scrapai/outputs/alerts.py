"""Writing alerts, and sending them through Apprise."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from scrapai.outputs.targets import SendError, read_url
from scrapai.store.outbox import Entry
from scrapai.terminal import printable, shorten

# Apprise escapes HTML and Markdown. Chat services also act on mentions and links in plain text.
_CHAT_MARKUP = re.compile(
    r"(?<![\w/])@(?=\S)|@(?=everyone|here|channel|room|all\b)|<(?=[!@#]|\w+:)|\](?=\()", re.I
)
_EVENTS = {"broken": "broke", "recovered": "recovered", "watch": "found changes"}


class TestResult(NamedTuple):
    service: str
    error: str | None


def safe_text(text: str, width: int = 500) -> str:
    """Make scraped text one short line that no terminal or chat service will act on."""
    line = shorten(" ".join(printable(text[: 10 * width]).split()), width)
    return _CHAT_MARKUP.sub("\\g<0>\u200b", line)


def quoted(value: Any) -> str:
    return safe_text(json.dumps(value, ensure_ascii=False), 100)


def send_alerts(variable: str, entries: Sequence[Entry]) -> None:
    """Send alerts as one message to each of a channel's services.

    Each payload's `sent` notes the services that took it, so that a retry skips them.
    """
    failure = None
    for position, service in enumerate(_services(variable)):
        if unsent := [one for one in entries if position not in one.payload.get("sent", ())]:
            try:
                _notify(service, *_compose(unsent, service.body_maxlen))
            except SendError as error:
                failure = error
                continue
            for entry in unsent:
                entry.payload.setdefault("sent", []).append(position)
    if failure:
        raise failure


def send_test(variable: str) -> list[TestResult]:
    results = []
    for service in _services(variable):
        try:
            _notify(service, "scrapai: test alert", f"Alerts for {variable} arrive here.", "info")
            results.append(TestResult(str(service.service_name), None))
        except SendError as error:
            results.append(TestResult(str(service.service_name), str(error)))
    return results


def _services(variable: str) -> list[Any]:
    urls = read_url(variable)
    from apprise import Apprise

    services = Apprise()
    if not services.add(urls) or not len(services):
        raise SendError(f"{variable} holds something that is not an Apprise URL")
    return list(services)


def _notify(service: Any, title: str, body: str, level: str) -> None:
    from apprise import Apprise

    result = Apprise(service).notify(body, title, level, body_format="text")
    if not result:
        # Apprise's own words may hold a part of the URL.
        said = " ".join(line.message for line in result.logs())
        status = re.search(r"error=(\d{3})\b", said)
        raise SendError(
            f"the {service.service_name} service "
            + (f"answered HTTP {status[1]}" if status else "could not be reached, or refused it")
        )


def _compose(entries: Sequence[Entry], room: int) -> tuple[str, str, str]:
    """Return the title, body and level, with as much detail as the service has room for."""
    by_event: dict[str, set[str]] = {event: set() for event in _EVENTS}
    for entry in entries:
        by_event[entry.payload["event"]].add(_name(entry))
    title = "scrapai: " + ", ".join(
        f"{min(names) if len(names) == 1 else f'{len(names)} spiders'} {_EVENTS[event]}"
        for event, names in by_event.items()
        if names
    )
    room = max(room - len(title) - 10, 40)
    for most_lines in (1000, 5, 1, 0):
        sections = [_section(entry, most_lines) for entry in entries]
        if len(body := ("\n\n" if most_lines else "\n").join(sections)) <= room:
            break
    level = "failure" if by_event["broken"] else "info" if by_event["watch"] else "success"
    return title, shorten(body, room), level


def _name(entry: Entry) -> str:
    return entry.spider if entry.project == "default" else f"{entry.project}/{entry.spider}"


def _section(entry: Entry, most_lines: int) -> str:
    payload = entry.payload
    heading = f"{_name(entry)} {payload['summary']}"
    if not most_lines:
        return heading
    lines = payload["lines"][:most_lines]
    if more := payload.get("count", len(payload["lines"])) - len(lines):
        lines.append(f"… and {more:,} more.")
    footer = f"{entry.created_at:%Y-%m-%d %H:%M} UTC, ref {entry.key}"
    return "\n".join([heading, *lines, *payload["advice"], footer])
