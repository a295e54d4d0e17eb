"""The files that a Databrew config names: its base, and its list of start URLs.

A config may be a stranger's. So it reaches only visible files in its own folder, or in one that
the operator allows, and no message quotes a file that turns out to be something else.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrapai.config.dialects.translation import Data
from scrapai.config.files import parse_toml, read_text
from scrapai.errors import ConfigError, ScrapaiError

MAX_BASES = 20


@dataclass(frozen=True)
class Folders:
    allowed: tuple[Path, ...]

    def find(self, written: Any, beside: Path | None, key: str) -> Path:
        if not isinstance(written, str) or "\0" in written:
            raise ConfigError([f"{key}: must be the name of a file"])
        if beside is None:
            raise ConfigError([f"{key}: standard input has no folder; name one with `allow_dir=`"])
        try:
            path = (beside / written.replace("\\", "/")).resolve()
            if not any(_is_visible_in(path, folder) for folder in self.allowed):
                problem = "is hidden, or outside the config's folder; see `allow_dir=`"
            elif path.is_file():
                return path
            else:
                problem = "is not a file"
        except (OSError, RuntimeError, ValueError):
            problem = "is not a file"
        raise ConfigError([f"{key}: '{written}' {problem}"])


def _is_visible_in(path: Path, folder: Path) -> bool:
    return path.is_relative_to(folder) and not any(
        part.startswith(".") for part in path.relative_to(folder).parts
    )


def with_bases(
    document: Data, folder: Path | None, folders: Folders, keys: Collection[str]
) -> tuple[Data, Path | None]:
    """The config over those it extends, and the folder of the one that gives `start_urls`."""
    layers = [(document, folder)]
    seen: list[Path] = []
    while (written := document.get("extends")) is not None:
        path = folders.find(written, folder, "extends")
        if path in seen:
            raise ConfigError([f"extends: '{written}' extends itself"])
        if len(seen) == MAX_BASES:
            raise ConfigError([f"extends: more than {MAX_BASES} files extend one another"])
        seen.append(path)
        document, folder = _base(path, written, keys), path.parent
        layers.append((document, folder))
    merged: Data = {}
    for layer, _ in reversed(layers):
        merged = _over(merged, layer)
    merged.pop("extends", None)
    return merged, next((folder for layer, folder in layers if "start_urls" in layer), None)


def _base(path: Path, name: str, keys: Collection[str]) -> Data:
    text = read_text(str(path), name)
    try:
        base: Data = parse_toml(text, name)
    except ScrapaiError as error:
        place = re.search(r" \(at line \d+, column \d+\)", str(error))
        raise ConfigError([f"extends: '{name}' is not TOML{place[0] if place else ''}"]) from None
    if base.keys() - {"extends", *keys}:
        raise ConfigError([f"extends: '{name}' has top-level keys other than {', '.join(keys)}"])
    return base


def _over(base: Data, child: Data) -> Data:
    """Tables are merged; any other value, a list too, is replaced."""
    merged = dict(base)
    for key, value in child.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _over(base[key], value) if both else value
    return merged


def listed_urls(written: str, folder: Path | None, folders: Folders) -> Iterator[tuple[str, str]]:
    """Each URL, after its place."""
    text = read_text(str(folders.find(written, folder, "start_urls -> file")), written)
    for number, line in enumerate(text.split("\n"), 1):
        # A spreadsheet quotes a URL that holds a comma.
        if url := re.split(r"(?:^|\s)#", line.strip("\ufeff\u200b\x1a"))[0].strip().strip('"'):
            yield f"start_urls -> file: {written}, line {number}", url
