"""A page's `<meta>` tags, by name."""

import re
from collections import defaultdict
from collections.abc import Iterator

from scrapai.markup import Document
from scrapai.markup.text import squish

JSON_LD = "script[type*='ld+json' i]"


class Meta:
    def __init__(self, document: Document) -> None:
        self._values: defaultdict[str, list[str]] = defaultdict(list)
        for tag in document.iter_elements("meta"):
            if content := squish(tag.attr("content") or ""):
                for name in {tag.attr("name"), tag.attr("property")}:
                    self._values[(name or "").lower()].append(content)

    def each(self, *names: str) -> Iterator[list[str]]:
        """Yield the values of each of these names that the page has."""
        return (self._values[name] for name in names if name in self._values)

    def matching(self, pattern: re.Pattern[str]) -> Iterator[list[str]]:
        return self.each(*filter(pattern.search, self._values))

    def first(self, *names: str) -> str | None:
        return next(self.each(*names), [None])[0]
