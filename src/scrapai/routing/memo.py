"""What parsing a page has given, kept with its copy so that an unchanged page needs no parsing.

Each answer depends only on the page, the config, the code and the year. A question that has no
answer yet is answered from the page, so a memo can make reading quicker but never different.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import orjson

from scrapai.extraction.results import ExtractionResult, Follow, Problem
from scrapai.processors import clock
from scrapai.records import digest

T = TypeVar("T")
# Whatever JSON would not give back as it was is refused.
_EXACT = (
    orjson.OPT_PASSTHROUGH_SUBCLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_DATACLASS
)


class Memo:
    def __init__(self, stamp: str = "", earlier: bytes = b"") -> None:
        """`earlier` counts only if it has the same `stamp`. Without a stamp, nothing is kept."""
        self._stamp = stamp.encode()
        first, *lines = earlier.split(b"\n")
        is_valid = stamp and first == self._stamp
        self._earlier = dict(zip(lines[::2], lines[1::2], strict=True)) if is_valid else {}
        self._answers: dict[bytes, bytes] = {}
        self.has_news = False

    def recall(self, question: str, find: Callable[[], T]) -> T:
        """`find` must give only JSON's types, and lists in place of tuples."""
        if (known := self._known(question)) is not None:
            answer: T = orjson.loads(known)
            return answer
        self._note(question, answer := find())
        return answer

    def extraction(self, question: str, find: Callable[[], ExtractionResult]) -> ExtractionResult:
        if (known := self._known(question)) is not None:
            rows, follows, problems, following = orjson.loads(known)
            return ExtractionResult(
                rows, [Follow(*f) for f in follows], [Problem(*p) for p in problems], following
            )
        before, found = clock.uses(), find()
        # A failure may be a time limit's, and so not happen again.
        if clock.uses() == before and all(one.kind != "failure" for one in found.problems):
            lists = ([[*one] for one in some] for some in (found.follows, found.problems))
            self._note(question, [found.rows, *lists, found.next])
        return found

    def dump(self) -> bytes:
        """The answers that this reading has used."""
        return b"\n".join([self._stamp, *(part for one in self._answers.items() for part in one)])

    def _known(self, question: str) -> bytes | None:
        if (known := self._earlier.get(key := question.encode())) is not None:
            self._answers[key] = known
        return known

    def _note(self, question: str, answer: Any) -> None:
        if self._stamp:
            try:
                self._answers[question.encode()] = orjson.dumps(answer, option=_EXACT)
            except TypeError:
                return
            self.has_news = True


NO_MEMO = Memo()


@cache
def code_digest() -> str:
    """It differs once our source has been edited, or any package installed or removed."""
    installed = [path for path in sys.path if path.endswith("-packages")]
    sources = (
        os.path.join(folder, name)  # noqa: PTH118
        for folder, _, names in os.walk(Path(__file__).parents[1])
        for name in names
        if name.endswith(".py")
    )
    states = []
    for path in sorted({*installed, *sources}):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            states.append((status.st_mtime_ns, status.st_size))
    return digest(sys.version, states).hex()
