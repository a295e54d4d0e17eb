"""What `learn` tells its user: the config, sample values, and what is in doubt."""

import json
from dataclasses import dataclass
from typing import Any

from scrapai.inference.learn.draft import Draft
from scrapai.inference.learn.page_kind import Kind


@dataclass
class Learned:
    config: dict[str, Any]
    kind: Kind
    pages: int
    """How many pages the fields were tried on, besides the example."""
    values: dict[str, list[Any]]
    """Each field's value on every page or row that it was tried on."""
    warnings: list[str]


def report(config: dict[str, Any], draft: Draft) -> Learned:
    warnings = [
        f"{name}: {json.dumps(choice.rival.spec, ensure_ascii=False)} also gives the example, "
        "but other values elsewhere. Check, or learn from another page."
        for name, choice in draft.choices.items()
        if choice.rival
    ]
    if not draft.pages:
        warnings.append("No other page like it was found to check on.")
    if draft.is_mixed:
        warnings.append(
            "Other pages have URLs like this one's, and may give items too. "
            "Make a field `required` that only the right pages have."
        )
    values = {name: choice.values for name, choice in draft.choices.items()}
    return Learned(config, draft.kind, draft.pages, values, warnings)
