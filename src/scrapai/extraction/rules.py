"""A field map applied to one page, outside any spider."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, RootModel

from scrapai.config.base import suggest, validate
from scrapai.config.callbacks import Callback
from scrapai.config.dialects.extract_rules import field_map, unwrap
from scrapai.config.fields import Field, FieldMap
from scrapai.config.references import unknown_references
from scrapai.errors import ConfigError
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan
from scrapai.extraction.results import Problem, Values


class _Rules(RootModel[FieldMap]):
    model_config = ConfigDict(defer_build=True)


def compile_rules(rules: Any, service: str | None = None) -> Plan:
    """Raises ConfigError. `rules` is a field map, perhaps under the key `extract_rules`."""
    rules = field_map(unwrap(rules)[0], service)
    if not isinstance(rules, Mapping):
        raise ConfigError(['the rules must be an object of fields, such as {"title": "h1"}'])
    fields: dict[str, Field] = validate(_Rules, rules).root
    if problems := [
        f"{name}: there is no field '{unknown}'{suggest(unknown, fields)}"
        for name, unknown in unknown_references(fields)
    ]:
        raise ConfigError(problems)
    return Plan(Callback.model_construct(extract=fields))


def apply_rules(plan: Plan, page: Page, problems: list[Problem]) -> Values:
    """The page's one row, however empty."""
    for row in plan.read(page, problems):
        if row.lacking:
            problems.append(Problem(row.lacking, "rejected", "required, but missing"))
        return row.values
    return dict.fromkeys(plan.columns)


@lru_cache(maxsize=128)
def _compile_text(text: str) -> Plan:
    return compile_rules(json.loads(text))


def extract(html: str | bytes, rules: Mapping[str, Any], url: str | None) -> Values:
    try:
        plan = _compile_text(json.dumps(rules))
    except (TypeError, ValueError, RecursionError):  # Not JSON: validation says what is wrong.
        plan = compile_rules(rules)
    return apply_rules(plan, Page(html, url), [])
