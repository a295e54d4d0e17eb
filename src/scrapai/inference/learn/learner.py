"""From a URL and example values to a config."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate, find_candidates, holders
from scrapai.inference.conversions import convert, step
from scrapai.inference.examples import Example, typed_example
from scrapai.inference.learn.detail import draft_detail
from scrapai.inference.learn.draft import CALLBACK, Draft
from scrapai.inference.learn.listing import draft_listing
from scrapai.inference.learn.page_kind import Kind, find_listing
from scrapai.inference.learn.survey import Survey
from scrapai.inference.pages import Fetch
from scrapai.inference.places import scope_of
from scrapai.inference.search import json_leaves
from scrapai.markup.text import UNSEEN, all_text, squish
from scrapai.terminal import shorten


def learn(
    url: str, typed: dict[str, list[str]], fetch: Fetch, name: str | None, kind: Kind | None
) -> tuple[dict[str, Any], Draft]:
    """A valid config, and what is known of how well it does."""
    (fetched,) = fetch([url])
    if fetched.kind == "other" or (fetched.kind == "json" and fetched.json is None):
        raise ScrapaiError(f"{url} is not HTML, XML or JSON.")
    page, survey = scope_of(fetched), Survey(fetched, fetch)
    examples = _read_examples(page, typed)
    listing = None if kind == "detail" else find_listing(page, examples, kind == "listing")
    if kind == "listing" and listing is None:
        raise ScrapaiError("None of the examples lies in a repeated block, as a listing's would.")
    in_row = (
        {one.name: find_candidates(listing.home, one) for one in listing.inner} if listing else {}
    )
    candidates = {one.name: in_row.get(one.name) or find_candidates(page, one) for one in examples}
    candidates = {name: _impersonal(found, examples) for name, found in candidates.items()}
    if listing:
        draft = draft_listing(page, listing, candidates, survey)
    else:
        draft = draft_detail(page, candidates, survey)
    config = {
        "name": name or re.sub(r"[^a-zA-Z0-9-]+", "_", survey.domain).strip("_"),
        "allowed_domains": [survey.domain],
        "start_urls": list(dict.fromkeys(draft.starts)),
        "rules": draft.rules,
        "settings": draft.settings,
        "callbacks": {CALLBACK: draft.callback},
    }
    config = {key: value for key, value in config.items() if value}
    validate(SpiderConfig, config)
    return config, draft


def _impersonal(candidates: list[Candidate], examples: list[Example]) -> list[Candidate]:
    """A label or a pattern that quotes an example is about this page only."""
    texts = (one.value for one in examples if isinstance(one.value, str))
    quotes = [quote for text in texts if len(quote := _letters(text)) >= 4]

    def is_personal(one: Candidate) -> bool:
        labels = re.findall(r':contains\("(.*?)"\)', one.css or "")
        patterns = [
            re.sub(r"\\[a-z]", "", step.get("pattern", "")) for step in one.field.processors
        ]
        return any(quote in _letters(text) for text in labels + patterns for quote in quotes)

    return [one for one in candidates if not is_personal(one)] or candidates


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]+", "", text).casefold()


def _read_examples(page: Scope, typed: dict[str, list[str]]) -> list[Example]:
    examples, problems = [], []
    for name, texts in typed.items():
        found = (one for one in _readings(page, name, texts) if find_candidates(page, one))
        if example := next(found, None):
            examples.append(example)
        else:
            problems.append(_not_found(page, name, texts))
    if problems:
        raise ScrapaiError("\n".join(problems))
    return examples


def _readings(page: Scope, name: str, texts: list[str]) -> Iterator[Example]:
    yield typed_example(name, texts)
    yield Example(name, texts if len(texts) > 1 else texts[0])
    # A date that the page spells in another way than the user.
    dates = convert([step("parse_datetime")], texts, page.context)
    if None not in dates and all(len(text) <= 40 for text in texts):
        yield typed_example(name, [date.removesuffix("T00:00:00") for date in dates])


def _not_found(page: Scope, name: str, texts: list[str]) -> str:
    missing = (
        text
        for text in texts
        if not any(holders(page, one) for one in _readings(page, name, [text]))
    )
    text = next(missing, None)
    if text is None:
        return f"{name}: its values are on the page, but no one selector gives them all."
    problem = f'{name}: "{shorten(text, 80)}" is not on the page.'
    if page.page.kind == "json":
        said = [str(value) for _, value in json_leaves(page.data)]
    else:
        parts = (one for one in page.node().iter_elements() if one.tag not in UNSEEN)
        said = [all_text(one) for one in parts if len(one.text) <= 2 * len(text) + 200]
    with suppress(ValueError):
        nearest = max(dict.fromkeys(filter(None, said)), key=_closeness(text))
        return f'{problem} The nearest text is "{shorten(squish(nearest), 120)}".'
    return f"{problem} It has no text; a script may fill it in later."


def _closeness(text: str) -> Any:
    matcher = SequenceMatcher(b=text[:200].casefold(), autojunk=False)

    def closeness(other: str) -> float:
        matcher.set_seq1(other[:200].casefold())
        shared = sum(block.size for block in matcher.get_matching_blocks() if block.size > 1)
        return shared / len(text[:200]) + matcher.ratio()

    return closeness
