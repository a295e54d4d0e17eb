"""Fields that give an example's value on its own page. A lower cost is a sturdier field."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

from scrapai.config.base import validate
from scrapai.config.fields import Field
from scrapai.extraction.fields import CompiledField
from scrapai.extraction.scope import Scope, is_empty
from scrapai.inference.conversions import Conversion, Steps, conversions, step
from scrapai.inference.examples import Example, bare
from scrapai.inference.labels import column_fields, label_paths, trail_selectors
from scrapai.inference.memo import remembered
from scrapai.inference.places import Place, Spec, element_cost, places, spread
from scrapai.inference.selectors import escape, position_of, tag_of, ways_to, weak_ways_to
from scrapai.inference.words import TRAIL, words_in
from scrapai.markup import Element
from scrapai.markup.selectors import compile_css, compile_xpath
from scrapai.markup.tree import lineage

Holders = list[tuple[Place, list[Conversion]]]

_BY_POSITION = 6.0
_MOST_HOLDERS = 300
_MOST_PLACES = 12
_MOST_SELECTORS = 9
_MOST_CONVERSIONS = 6
_POSITIONAL = re.compile(r":nth-|:eq\(|^:scope >")
_TEXT_SUFFIX = re.compile(r"::(?:text|attr\([^)]*\))$")


@dataclass(frozen=True, eq=False)
class Candidate:
    spec: Spec
    cost: float
    origin: Any
    """Equal for candidates that read the same place."""

    @cached_property
    def written(self) -> str:
        """Its spec as JSON, which is equal for equal fields."""
        return json.dumps(self.spec)

    @cached_property
    def field(self) -> Field:
        return _compile(self.written)[0]

    @cached_property
    def css(self) -> str | None:
        """What finds its elements, unless it reads JSON."""
        in_json = self.field.json_path is not None or "parse_ldjson" in str(self.field.processors)
        return None if in_json or not self.field.css else _TEXT_SUFFIX.sub("", self.field.css)

    @cached_property
    def source(self) -> str:
        """The path in JSON, the column, the XPath or the attribute that it reads, if any."""
        field = self.field
        paths = [
            field.json_path,
            field.column,
            field.xpath,
            *(one.get("path") for one in self.field.processors),
        ]
        attribute = re.search(r"(?:^@|::attr\()([\w-]+)", self.field.get or self.field.css or "")
        return next(filter(None, paths), attribute[1] if attribute else "")

    @property
    def reads_elements(self) -> bool:
        """Whether it reads the markup, as against JSON or the URL."""
        return bool(self.css or self.field.xpath or self.field.column)

    @property
    def has_label(self) -> bool:
        return ":contains(" in (self.css or "") or "normalize-space" in (self.field.xpath or "")

    @property
    def is_positional(self) -> bool:
        """Whether it counts elements, other than the steps of a breadcrumb trail."""
        if self.field.json_path:
            return self.field.json_path.isdecimal()
        css = self.css or ""
        return bool(_POSITIONAL.search(css)) and not words_in(css) & TRAIL

    @property
    def is_incidental(self) -> bool:
        """Whether it cuts its value out of a text that is about the page as a whole."""
        is_summary = re.match(r"title$|meta\[.*(?:title|description|keywords)", self.css or "")
        is_cut = any(
            one["type"] in ("regex", "parse_int", "parse_float") for one in self.field.processors
        )
        return bool(is_summary or self.field.page) and is_cut

    def read(self, scope: Scope) -> Any:
        """None for any empty value."""
        return remembered(scope, ("value", self.written), lambda: self._read(scope))

    def _read(self, scope: Scope) -> Any:
        value = _compile(self.written)[1].read(scope)[1]
        scope.problems.clear()
        return None if is_empty(value) else value

    def elements(self, scope: Scope) -> list[Element]:
        if not (place := self.field.xpath or self.css):
            return []
        return remembered(scope, ("elements", place), lambda: self._elements(scope.node()))

    def _elements(self, root: Element) -> list[Element]:
        if not self.field.xpath:
            return compile_css(str(self.css)).elements(root)
        found = (node for node, _ in compile_xpath(self.field.xpath).located(root))
        owners = (one if isinstance(one, Element) else one.parent for one in found)
        return [one for one in owners if isinstance(one, Element)]

    def changed(self, cost: float = 0, **keys: Any) -> "Candidate":
        spec = {key: value for key, value in (self.spec | keys).items() if value != []}
        return Candidate(spec, self.cost + cost, self.origin)

    def as_plain_text(self) -> "Candidate":
        """For texts in JSON that hold tags or entities."""
        tidying = [step("strip_html"), step("squish")]
        kept = (one for one in self.spec.get("processors", []) if one not in tidying)
        return self.changed(processors=[*kept, *tidying])

    def with_css(self, css: str, cost: float = 0) -> "Candidate":
        """The same reading of the elements that another selector finds."""
        return self.changed(cost, css=str(self.field.css).replace(str(self.css), css, 1))


@lru_cache(maxsize=2048)
def _compile(written: str) -> tuple[Field, CompiledField]:
    """The pages of a site suggest the same fields over and over."""
    field = validate(Field, json.loads(written))
    return field, CompiledField("", field)


def find_candidates(scope: Scope, example: Example) -> list[Candidate]:
    """The sturdiest first."""
    return remembered(scope, ("candidates", repr(example)), lambda: _candidates(scope, example))


def _candidates(scope: Scope, example: Example) -> list[Candidate]:
    found = [*_singles(scope, example), *_lists(scope, example)]
    distinct = {one.written: one for one in sorted(found, key=lambda one: -one.cost)}
    read = ((one, one.read(scope)) for one in distinct.values())
    working = (
        one if example.accepts(got) else one.changed(0.5)
        for one, got in read
        if example.nearly(got)
    )
    return sorted(working, key=lambda one: one.cost)


def holders(scope: Scope, example: Example) -> Holders:
    """The places that give the value, each with the ways to get it; the likeliest first."""
    return remembered(scope, ("holders", repr(example)), lambda: _holders(scope, example))


def _holders(scope: Scope, example: Example) -> Holders:
    found_at = places(scope, example.first)
    tried = ((one, conversions(one.raw, example, scope.context)) for one in found_at)
    found = []
    for place, ways in islice((pair for pair in tried if pair[1]), _MOST_HOLDERS):
        if place.element is not None:
            attribute = place.spec.get("get", "").partition("@")[2]
            cost = element_cost(place.element, example.name, scope.node(), attribute)
            place = place._replace(cost=place.cost + cost)
        found.append((place, sorted(ways, key=lambda way: way.cost)[:_MOST_CONVERSIONS]))
    return sorted(found, key=lambda pair: pair[0].cost + pair[1][0].cost)


def _singles(scope: Scope, example: Example) -> Iterator[Candidate]:
    for place, ways in islice(_unlike(holders(scope, example)), _MOST_PLACES):
        for spec, cost in _located(place, scope, example.name, many=False):
            for steps, extra in ways:
                yield _candidate(place, spec, steps, cost + extra)


def _unlike(found: Holders) -> Iterator[tuple[Place, list[Conversion]]]:
    """A common value, such as "Hardcover", is in many like rows. Two of them are enough to try."""
    counts: Counter[Any] = Counter()
    for place, ways in found:
        around = lineage(place.element, 4) if place.element else ()
        make = *((one.tag, one.attr("class")) for one in around), str((place.spec, place.steps))
        counts[make] += 1
        if counts[make] <= 2:
            yield place, ways


def _lists(scope: Scope, example: Example) -> Iterator[Candidate]:
    """Several matches: as a list, or joined into one text."""
    wanted = example.value
    plans: list[tuple[Any, Steps]] = [(wanted[0], [])] if isinstance(wanted, list) else []
    if isinstance(wanted, str):
        separators = (one for one in (", ", "; ", " | ", " > ", " / ", "\n") if one in wanted)
        plans += [(wanted.split(one)[0], [step("join", separator=one)]) for one in separators]
    for first, last in plans:
        for place, ways in holders(scope, Example(example.name, first))[:_MOST_PLACES]:
            if (listed := spread(place) if place.element is None else place) is None:
                continue
            for spec, cost in _located(listed, scope, example.name, many=True):
                one = _candidate(listed, spec, ways[0].steps + last, cost + ways[0].cost)
                if place.element is None and re.search(r"<\w|&\w+;", str(one.read(scope))):
                    plain = [step("strip_html"), step("squish"), *last]
                    one = _candidate(listed, spec, plain, cost + ways[0].cost)
                # What the user left out may belong there, but an exact fit is likelier.
                yield one.changed(2.5 * (bare(one.read(scope)) != bare(wanted)))


def _candidate(place: Place, spec: Spec, steps: Steps, cost: float) -> Candidate:
    processors = {"processors": place.steps + steps} if place.steps or steps else {}
    origin = place.element or str((place.spec, place.steps))
    return Candidate(spec | processors, place.cost + cost, origin)


def _located(place: Place, scope: Scope, name: str, many: bool) -> Iterator[tuple[Spec, float]]:
    element, root = place.element, scope.node()
    if element is None:
        yield place.spec, 0
        return
    if many and place.steps:
        return
    get, ending = place.spec.get("get", ""), place.spec.get("css", "")
    rest = {key: value for key, value in place.spec.items() if key != "css"}
    rest |= {"get_all": True} if many else {}
    if not ending and element.tag != "meta":
        for extra, path in enumerate(label_paths(place.text or element, root)):
            # Any short text may stand before a value. Only some are plainly labels.
            is_label = re.search(r""":\W?["']|^\.//(?:th|dt|label|b|strong)\[""", path)
            yield {"xpath": path, **rest}, (2.5 if is_label else 3.6) + extra / 10
    if place.text is not None:
        return
    if not ending and not many:
        for spec in column_fields(element, root, scope.outer):
            if "xpath" in spec or get == "all_text":
                yield spec | rest, 2.6 if "xpath" in spec else 1.7
    trail = () if many else trail_selectors(element, root, name)
    for css, cost in (*selectors(element, root, many, get[1:] * get.startswith("@")), *trail):
        yield {"css": css + ending, **rest}, cost


def selectors(
    element: Element, root: Element, many: bool, attribute: str = ""
) -> list[tuple[str, float]]:
    """With their costs. Each finds `element` first or, with `many`, among others."""
    if element == root:
        return [(":scope", 2.5)]
    ways = [*islice(ways_to(element, root), 60), *weak_ways_to(element)]
    ways.append(position_of(element, root))
    if attribute.startswith("data-"):
        ways.append(f"{tag_of(element)}[{escape(attribute)}]")
    if many:
        ways += _list_positions(element, root)
    found = []
    for css in dict.fromkeys(ways):
        matches = compile_css(css).elements(root)
        if element in (matches if many else matches[:1]):
            found.append((css, selector_cost(css), not many and len(matches) > 1))
    found.sort(key=lambda one: one[1] + 2 * one[2])
    kept = found[: _MOST_SELECTORS - 1] + found[_MOST_SELECTORS - 1 :][-1:]
    return [(css, cost) for css, cost, _ in kept]


def _list_positions(element: Element, root: Element) -> Iterator[str]:
    """By the position of the list, with that of the item left open."""
    tags: list[str] = []
    for one in lineage(element, 4):
        if tags:
            yield " > ".join([":scope" if one == root else position_of(one, root), *tags])
        if one == root or not one.tag.isalnum():
            return
        tags.insert(0, one.tag)


def selector_cost(css: str) -> float:
    if _POSITIONAL.search(css):
        # A table keeps its columns.
        return 4 if css.startswith(":scope > td") else _BY_POSITION + css.count(">") / 10
    parts = re.sub(r'"(?:[^"\\]|\\.)*"', '""', css).replace(" > ", " ").split()
    last, longer = parts[-1], 0.3 * (len(parts) > 1)
    if re.search(r"\[(?:itemprop|property)=|^meta\[name=", last):
        return 0.5 + longer
    if "[href*=" in last:
        return 2.9
    if re.search(r"\[(?:style|color|size|width|align|colspan)=", last):
        return 4.2
    if ":contains(" in css:
        return 2.2 + 0.2 * css.count('""') + 0.2 * ("+" not in parts)
    if re.search(r"#|\[", last):
        return 1.6 + longer + 0.8 * ("=" not in last and "#" not in last)
    if "." in last:
        return 2 + longer + 0.1 * (last.count(".") - 1)
    if last in ("h1", "title"):
        return 2.2 + longer
    if re.fullmatch("h[1-4]", parts[0]):
        return 3
    return 3 - 0.1 * (">" in css) if re.search(r"[#.\[]", css) else 3.8
