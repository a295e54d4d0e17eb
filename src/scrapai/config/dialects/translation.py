"""What every dialect gives: native config data, and how it relates to the user's file."""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

from scrapai.config.base import MOST_PROBLEMS, Leniency, M, validate
from scrapai.config.start_urls import first_url
from scrapai.errors import ConfigError
from scrapai.urls import host_of

Data = dict[str, Any]

# Keys of ours that may stand in another tool's file, for what that tool has no words for.
OUR_KEYS = ("allowed_domains", "browser", "description", "locale", "login", "schedule", "settings")


@dataclass(frozen=True, slots=True)
class Options:
    """What the operator says beside the file."""

    name: str | None = None
    urls: tuple[str, ...] = ()
    service: str | None = None
    """Whose `extract_rules` they are."""
    allowed_folder: Path | None = None
    """Where a config may name files, besides its own folder."""


@dataclass
class Translation:
    leniency: Leniency | None = None
    data: Any = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    origins: dict[str, str] = field(default_factory=dict)
    """For a path in `data`, the path in the user's file that it came from."""
    _domains: set[str] = field(default_factory=set)

    def note(self, path: str, text: str) -> None:
        self.notes.append(f"{path}: {text}")

    def refuse(self, path: str, text: str) -> None:
        self.problems.append(f"{path}: {text}")

    def check(self) -> None:
        if self.problems:
            raise ConfigError(list(dict.fromkeys(self.problems))[:MOST_PROBLEMS])

    def read(self, model: type[M], data: Any, path: str = "") -> M:
        """Validate a part of the user's file, as a model of its own format."""
        try:
            return validate(model, data, self.leniency)
        except ConfigError as error:
            raise ConfigError([_below(path, problem) for problem in error.problems]) from None

    def start_at(self, urls: Iterable[tuple[str, str]]) -> None:
        """Add start URLs, each given after its path, and allow their sites."""
        starts = self.data.setdefault("start_urls", [])
        for path, url in urls:
            self.origins[f"start_urls -> {len(starts)}"] = path
            starts.append(url)
            self.allow(path, url)

    def allow(self, path: str, url: str) -> None:
        try:
            host = host_of(first_url(url.strip()))
        except ValueError as error:
            self.refuse(path, str(error))
            return
        # Without its `www`, a site takes in its other subdomains.
        domain = re.sub(r"^www\.(?=.*\.)", "", host)
        if domain not in self._domains:
            self._domains.add(domain)
            self.data.setdefault("allowed_domains", []).append(domain)

    def adopt(self, document: Mapping[str, Any]) -> None:
        """Take over those of `OUR_KEYS` that the user's file has."""
        for key in (key for key in OUR_KEYS if key in document):
            given, made = document[key], self.data.get(key)
            if key == "allowed_domains":
                given = [*(given if isinstance(given, list) else [given]), *(made or [])]
            elif key == "settings" and isinstance(given, dict):
                given = (made or {}) | given
            self.data[key] = given

    def relocated(self, problems: list[str]) -> list[str]:
        """Problems with `data`, under the user's own keys."""
        return list(dict.fromkeys(map(self._relocated, problems)))

    def _relocated(self, problem: str) -> str:
        for end in reversed([match.start() for match in re.finditer(" -> |: ", problem)]):
            if (origin := self.origins.get(problem[:end])) is not None:
                rest = problem[end:]
                return origin + rest if origin else re.sub("^(?: -> |: )", "", rest)
        return problem


def _below(path: str, problem: str) -> str:
    if not path:
        return problem
    return (
        f"{path} -> {problem}" if re.match(r"[^\s:]+(?: -> |: )", problem) else f"{path}: {problem}"
    )


def without_our_keys(document: Mapping[str, Any]) -> Data:
    return {key: value for key, value in document.items() if key not in OUR_KEYS}


def slug(text: str) -> str:
    """As much of `text` as a spider's or a callback's name can hold."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_")[:200]


def spider_name(text: str, result: Translation, path: str) -> str:
    """Two titles must not become one name: the second import would replace the first."""
    if re.fullmatch(r"[A-Za-z0-9_-]{0,255}", text):
        return text
    text = unicodedata.normalize("NFC", text)
    name = f"{slug(text) or 'spider'}-{crc32(ascii(text).encode()) >> 8:06x}"
    result.note(path, f"not a valid name, so it becomes '{name}'; choose another with `name=`")
    return name


def unused(name: str, taken: Container[str]) -> str:
    number, candidate = 1, name
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def is_blank(value: Any) -> bool:
    """Whether a key that we do not know asks for nothing."""
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return not value
