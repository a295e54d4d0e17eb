"""The processors that turn what a page says into an example's value."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from scrapai.extraction.chain import CompiledChain, compile_chain
from scrapai.inference.examples import RELATIVE_DATE, Example
from scrapai.inference.search import fold
from scrapai.inference.words import MONEY, words_in
from scrapai.processors import Context
from scrapai.processors.values import is_number

Steps = list[dict[str, Any]]

MAX_SURROUNDING = 300
"""How much other text a value may be cut out of."""
CURRENCY = re.compile(r"[$£¥€₠-₿]|\b(?:USD|EUR|GBP|CHF|kr|zł)\b")
SLASHED_DATE = re.compile(r"(?<!\d)(\d\d?)[/-](\d\d?)[/-]\d\d")

_NUMERAL = re.compile(r"\d+(?:[.,'’]\d+|\s\d{3}(?!\d))*")
_SIGNS = "$£¥€₹"
_NUMBER = r"\d+(?:[.,]\d+)*"
_ANY_NUMERAL = f"({_NUMBER})"
_FRACTION = re.compile(r"[.,](?:\d\d?|\d{4,})$")


class Conversion(NamedTuple):
    steps: Steps
    cost: float


def conversions(raw: Any, example: Example, context: Context) -> list[Conversion]:
    """Those that work on `raw`."""
    tried = [(one, convert(one.steps, raw, context)) for one in _proposals(raw, example, context)]
    exact = [one for one, got in tried if example.accepts(got)]
    return exact or [one for one, got in tried if example.nearly(got)]


def convert(steps: Steps, raw: Any, context: Context) -> Any:
    return _chain(json.dumps(steps))(raw, context, [])


@lru_cache(maxsize=1024)
def _chain(written: str) -> CompiledChain:
    return compile_chain(json.loads(written), "")


def step(name: str, **arguments: Any) -> dict[str, Any]:
    return {"type": name, **arguments}


def _regex(pattern: str) -> dict[str, Any]:
    return step("regex", pattern=pattern, no_match="null")


def _proposals(raw: Any, example: Example, context: Context) -> Iterator[Conversion]:
    wanted = example.value
    if not isinstance(raw, str):
        yield Conversion([], 0)
        if example.is_date and is_number(raw):
            yield from _dates(str(raw), example, context)
        elif isinstance(wanted, str) and type(raw) is not int:
            yield Conversion([step("cast", to="str")], 0.5)
    elif isinstance(wanted, list):
        for separator in (",", ";", "|", "/", "·", "\n"):
            if separator in raw:
                yield Conversion([step("split", separator=separator)], 1)
                if ":" in raw.partition(separator)[0]:
                    yield Conversion([_regex(r":\s*(.+)"), step("split", separator=separator)], 1.5)
    elif isinstance(wanted, bool):
        phrase = re.sub(r"^is[_-]", "", example.name).replace("_", " ").replace("-", " ")
        yield Conversion([step("contains", text=phrase)], 1)
    elif is_number(wanted):
        yield from _numbers(raw, example, context) if len(raw) <= MAX_SURROUNDING else ()
    elif example.is_date:
        yield from _dates(raw, example, context)
    elif example.is_url and not re.search(r"\s|\(", raw.strip()):
        yield Conversion([step("absolute_url")], 0)
    elif example.is_url:
        for pattern in (r"url\(['\"]?(.+?)['\"]?\)", r"^\s*(\S+)", r"(https?://\S+)"):
            yield Conversion([_regex(pattern), step("absolute_url")], 1.5)
    else:
        yield from _texts(raw, example)


def _numbers(raw: str, example: Example, context: Context) -> Iterator[Conversion]:
    found = list(islice(_NUMERAL.finditer(raw), 12))
    is_money = bool(words_in(example.name) & MONEY or CURRENCY.search(raw))
    own = [numeral for numeral in found if example.has_digits_of(numeral[0])]
    for numeral in own:
        has_fraction = bool(_FRACTION.search(numeral[0]))
        is_float = is_money or has_fraction or isinstance(example.value, float)
        parser = "parse_float" if is_float else "parse_int"
        before, after = raw[: numeral.start()], raw[numeral.end() :]
        cost = min(len(raw.strip()) - len(numeral[0]), 120) / 40
        cost += 0.8 * any(map(str.isalpha, raw))
        # A number that is part of a code or a path is seldom a quantity.
        cost += 3 * bool(re.search(r"[^\W\d][-_/=]?$|^[./]*/$", before) and not is_money)
        # "129" beside a raised "00" is only a part of the price.
        cost += 1.5 * (isinstance(example.value, float) and is_money and not has_fraction)
        parsers = [step(parser)]
        if not example.accepts(convert(parsers, numeral[0], context)):
            parsers += [step(parser, locale=locale) for locale in ("en", "de")]
        for extra, parse in enumerate(parsers):
            if numeral == found[0]:
                yield Conversion([parse], cost + extra / 2 + 0.4 * (len(found) > 1))
            if len(found) > 1 and example.accepts(convert([parse], numeral[0], context)):
                for pattern in _number_patterns(before, after):
                    yield Conversion([_regex(pattern), parse], cost + extra / 2 + 0.8)
    if is_money and len(found) == len(own) == 1 and len(re.sub(r"\D", "", found[0][0])) > 2:
        in_cents = step(
            "replace", old=r"^\D*(?:(\d+)\D)?(\d*)(\d\d)\D*$", new="$1$2.$3", regex=True
        )
        yield Conversion([in_cents, step("cast", to="float")], 1.2)


def _number_patterns(before: str, after: str) -> Iterator[str]:
    if lead := re.search(r"(?:[^\W\d]+[^\w]{0,4}|[^\w\s]\s?)$", before):
        yield _literal(lead[0]) + _ANY_NUMERAL
    if tail := re.match(r"\s?(?:[^\W\d]{1,12}|[^\w\s])", after):
        # One "review" and two "reviews" must both match.
        yield _ANY_NUMERAL + _literal(re.sub(r"(?<=\w{3})s$", "", tail[0]))


def _dates(raw: str, example: Example, context: Context) -> Iterator[Conversion]:
    try:
        wanted = datetime.fromisoformat(example.value)
    except ValueError:
        yield from _texts(raw, example)
        return
    formats = {10: "%Y-%m-%d", 16: "%Y-%m-%d{}%H:%M", 19: "%Y-%m-%d{}%H:%M:%S"}
    form = formats.get(len(example.value), "").format(example.value[10:11])
    if re.fullmatch(r"\d{10}(?:\d{3})?", raw):
        yield Conversion([step("unix_timestamp", **({"format": form} if form else {}))], 1)
        return
    has_day = any(len(one) >= 6 or int(one) == wanted.day for one in re.findall(r"\d+", raw))
    # Parsing a text that is no date is slow, since it is then tried as a phrase in many languages.
    if raw.isascii() and not has_day and not RELATIVE_DATE.search(raw):
        return
    parse = step("parse_datetime")
    if (slashed := SLASHED_DATE.search(raw)) and slashed[1] != slashed[2]:
        parse["dayfirst"] = int(slashed[1]) == wanted.day
    cost = min(max(len(raw.strip()) - 25, 0), 120) / 40
    leads: list[Steps] = [[]]
    # The second date of a text is known by the word before it.
    if len(re.findall(r"\b\d{4}\b", raw)) > 1:
        leads += [[_regex(rf"{word}\W+(.+)")] for word in re.findall(r"[^\W\d]{4,}", raw)[:8]]
    for lead in leads:
        steps = [*lead, parse]
        if form and not example.accepts(convert(steps, raw, context)):
            steps.append(step("format_datetime", format=form))
        yield Conversion(steps, cost + len(lead))


def _texts(raw: str, example: Example) -> Iterator[Conversion]:
    wanted, text = " ".join(example.value.split()), " ".join(raw.split())
    tidy = [step("squish")] if text != raw and "\n" not in example.value else []
    if example.accepts(raw):
        yield Conversion([] if example.is_start else tidy, 0 if text == wanted else 0.3)
        return
    yield Conversion(tidy, 1)
    if "<" in raw or "&" in raw:
        yield Conversion([step("strip_html"), step("squish")], 0.5)
    if "\n" in raw.strip():
        yield from _lines(raw, wanted)
    if shape := shape_of(wanted):
        # A label tells a phone number from a fax number, which a shape cannot.
        label = re.search(r"(?:[^\W\d]+ ){0,2}[^\W\d]+:(?=\s*$)", text.partition(wanted)[0])
        lead = _literal(label[0]) + r"\s*" if label else ""
        yield Conversion([_regex(lead + shape)], 1.3 if label or wanted[0] not in _SIGNS else 2)
    if len(text) - len(wanted) <= MAX_SURROUNDING:
        # An address spells a name in its own way: in lower case, or without its punctuation.
        extra = 2 * bool(re.fullmatch(r"(?:https?:|[/#?])\S+", text))
        for pattern, cost in _cuts(text, wanted):
            yield Conversion([*tidy, _regex(pattern)], cost + extra)


def shape_of(wanted: str) -> str | None:
    """A pattern for texts like a phone number, `$9.50` or `95 min`, which stand out from others."""
    if re.fullmatch(rf"[{_SIGNS}] ?{_NUMBER}", wanted):
        return rf"({_literal(wanted[0])}\s*{_NUMBER})"
    if re.fullmatch(r"\d[\d.,]* ?[^\W\d]{2,8}\.?", wanted):
        return rf"(?<![\w.,])({_NUMBER}{_literal(wanted.lstrip('0123456789.,'))})(?!\w)"
    if re.fullmatch(r"[-+()./ \d]+", wanted) and len(re.findall(r"\d+", wanted)) > 2:
        return rf"(?<![\w(+])({_literal(wanted)})(?!\w)"
    return None


def _lines(raw: str, wanted: str) -> Iterator[Conversion]:
    """A line ends a value more surely than the words after it, which other pages may lack."""
    lines = raw.split("\n")
    # A street is told from the lines around it by its number.
    if wanted in map(str.strip, lines) and re.match(r"\d+ [^\W\d]", wanted):
        yield Conversion([_regex(r"(?m)^(\d+\S* [^\W\d].*)")], 1.4)
    for index, line in islice(((i, one) for i, one in enumerate(lines) if wanted in one), 2):
        if line.strip() != wanted:
            cuts = (one for one in _cuts(line, wanted) if not one[0].startswith(("^(", ".*")))
            yield from (Conversion([_regex(f"(?m){one}")], cost - 0.3) for one, cost in cuts)
            continue
        if index and re.fullmatch(r"\D{2,40}", label := lines[index - 1].strip()):
            cost = 1.2 if label.endswith(":") else 2
            yield Conversion([_regex(rf"(?m)^{_literal(label)}\s*\n(.*[^:\s])$")], cost)
        if index == len(lines) - 1:
            yield Conversion([_regex(r"(.+)\Z")], 2.5)
        skip = rf"(?:.*\n){{{index}}}" if index else ""
        yield Conversion([_regex(rf"\A{skip}(.+)")], 4 if index else 1.5)


def _cuts(text: str, wanted: str) -> Iterator[tuple[str, float]]:
    """Patterns that cut `wanted` out of `text`, with their costs."""
    found = re.search(rf"(?<![^\W_]){re.escape(wanted)}(?![^\W_])", text, re.IGNORECASE)
    span = found.span() if found else _span(text, wanted)
    if span is None:
        return
    before, after = text[: span[0]], text[span[1] :]
    cost = 1.5 + min(len(before + after), 80) / 40
    # The whole of the surrounding text is the surest, as long as other pages have it too.
    starts = ["^" + _literal(before, _NUMBER)] if len(before) <= 40 else []
    ends = [_literal(after, _NUMBER) + "$"] if len(after) <= 60 else []
    if near := re.search(r"(?:[^\W\d]+\W*|[^\w\s]+\s*)$", before):
        starts.append(_literal(near[0]))
    if sign := re.search(r"[^\w\s]+\s*$", before):
        starts += [_literal(sign[0]), ".*" + _literal(sign[0])]
    # The word before it may say what kind of thing this one is, as in "Class" or "Interface".
    if re.fullmatch(r"\w+\s+", before):
        starts.append(r"^\S+\s+")
    if near := re.match(r"\s*(?:[^\w\s]+\s?|\w+)", after):
        ends.append(_literal(near[0]) + r"\b" * near[0][-1].isalpha())
    for i, start in enumerate(dict.fromkeys(starts)):
        for j, end in enumerate(dict.fromkeys(ends)):
            yield f"{start}(.+?){end}", cost + (i + j) / 5


def _span(text: str, wanted: str) -> tuple[int, int] | None:
    """Where it stands, if with other quotes or dashes, or in a script that has no spaces."""
    if text.isascii():
        return None
    starts = range(min(len(text), MAX_SURROUNDING))
    start = next((i for i in starts if fold(text[i : i + len(wanted)]) == fold(wanted)), None)
    return None if start is None else (start, start + len(wanted))


def _literal(text: str, number: str = "") -> str:
    """A pattern for `text` with any digits for its own or, if given, `number` for each number."""
    parts = re.split(_NUMBER if number else r"\d+", text)
    escaped = (re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", one) for one in parts)
    return re.sub(r"\s+", r"\\s+", (number or r"\d+").join(escaped))
