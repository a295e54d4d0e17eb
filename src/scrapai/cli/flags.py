"""The library names its options as Python does. The command line shows them as flags."""

import re

_FLAGS = {
    "allow_dir": "--allow-dir",
    "allow_hosts": "--allow-host",
    "bom": "--bom",
    "broker": "--broker",
    "browser": "--browser",
    "examples": "--example",
    "format": "--format",
    "fresh": "--fresh",
    "ignore": "--ignore",
    "jobs": "--jobs",
    "kind": "--kind",
    "limit": "--limit",
    "name": "--name",
    "older_than": "--older-than",
    "only_new": "--only-new",
    "output": "--output",
    "project": "--project",
    "retry_failed": "--retry-failed",
    "selector": "--test",
    "service": "--from",
    "since": "--since",
    "skip_validation": "--skip-validation",
    "spider": "--spider",
    "text": "--find-text",
    "urls": "--url",
}
_OPTION = re.compile(rf"`({'|'.join(_FLAGS)})=(?:True|([^`]*))`")


def with_flags(message: str) -> str:
    """Turn `project=` into --project, and `service=scrapingbee` into --from scrapingbee."""
    return _OPTION.sub(lambda found: f"{_FLAGS[found[1]]} {found[2] or ''}".rstrip(), message)
