"""Says why no field can be found that gives the earlier values."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from scrapai.extraction.scope import Scope
from scrapai.inference.examples import Example
from scrapai.inference.repair.evidence import Sample
from scrapai.inference.rows import sample_of
from scrapai.inference.words import words_in
from scrapai.markup.text import all_text, squish
from scrapai.processors.values import as_list
from scrapai.wording import quoted

_MOST_EXAMINED = 10
_TELLING_CHARACTERS = 4


def still_shown(samples: Sequence[Sample]) -> Any:
    """One of the earlier values, if most of them are still in their pages' text."""
    examined = _examined(samples)
    found = [one for one in examined if _share_in(one.earlier[0], _text(one.scope)) == 1]
    return found[0].earlier[0] if 2 * len(found) > len(examined) else None


def why_absent(samples: Sequence[Sample]) -> str:
    if (value := still_shown(samples)) is not None:
        example = quoted(value)
        return f"values such as {example} are still on the pages, but no field reads them alone"
    examined = _examined(samples)
    if 2 * sum(_share_in(s.earlier[0], _text(s.scope)) > 0 for s in examined) > len(examined):
        return "only parts of its earlier values are still on the pages"
    if 2 * sum(map(_is_reworded, examined)) > len(examined):
        return "the pages still have most of its words, but its values are written differently"
    others = [
        _share_in(then, _text(one.scope))
        for one in examined
        for then, _ in one.others.values()
        if isinstance(then, str) and not Example("", then).is_url and len(then) >= 8
    ]
    if others and not any(others):
        return other_pages([one.scope for one in examined])
    return "its earlier values are no longer on the pages"


def _examined(samples: Sequence[Sample]) -> Sequence[Sample]:
    return sample_of([one for one in samples if one.earlier], _MOST_EXAMINED)


def _is_reworded(sample: Sample) -> bool:
    words = words_in(" ".join(map(str, as_list(sample.earlier[0]))))
    text = _text(sample.scope).lower()
    return len(words) >= 8 and sum(word in text for word in words) >= 0.9 * len(words)


def other_pages(scopes: Sequence[Scope]) -> str:
    """The reason where the pages have nothing of their items, as when the site is down."""
    titles = Counter(map(_title, scopes))
    ((title, count),) = titles.most_common(1)
    sample = f", such as {quoted(title)}" * bool(title and (count > 1 or len(scopes) == 1))
    return f"the site sent pages with none of the items' values{sample}"


def _title(scope: Scope) -> str:
    if scope.page.kind != "html":
        return squish(scope.page.text[:200])
    found = (scope.page.html.select_one(tag) for tag in ("title", "h1", "body"))
    return next((squish(one.text[:200]) for one in found if one is not None), "")


def _text(scope: Scope) -> str:
    return str(scope.data) if scope.page.kind == "json" else all_text(scope.node())


def _share_in(value: Any, text: str) -> float:
    """The share of its parts that stand in the text. Short ones would be there by chance."""
    parts = [one for one in as_list(value) if isinstance(one, str | float)][:20]
    parts = [one for one in parts if len(str(one)) >= _TELLING_CHARACTERS]
    return sum(Example("", one).may_be_in(text) for one in parts) / max(len(parts), 1)
