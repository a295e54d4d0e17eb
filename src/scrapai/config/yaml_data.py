"""YAML as JSON data. A bare word means what it would in JSON, and is otherwise text.

PyYAML's own loader would make `no` false, `010` eight and `1:30` ninety, keep the last of two
equal keys, and expand aliases without limit. So only its parser is used.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 100
MAX_REPEATED = 1_000_000
"""Characters that aliases may add to a document."""

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "false": False}
_SWITCHES = {**_BOOLEANS, "yes": True, "on": True, "no": False, "off": False}
_ONE_PATTERN = {"css", "xpath", "selector", "pattern", "old"}
_NO_SELECTOR = {"name", "description", "callback", "allowed_domains", "type", "get", "parser"}
_TEXT = {
    *_ONE_PATTERN,
    *_NO_SELECTOR,
    *("new", "text", "separator", "format", "timezone", "json_path", "path", "from", "param"),
    *("id", "allow", "deny", "match", "attribute", "USER_AGENT", "SITEMAP_SINCE"),
}
# What stands under these keys is the user's data, whatever its own keys are called.
_DATA = {"json", "default"}
_QUOTE = "put it in quotes"


class YamlError(ValueError):
    def __init__(self, mark: Any, problem: str) -> None:
        super().__init__(f"line {mark.line + 1}, column {mark.column + 1}: {problem}")


def parse_yaml(text: str) -> Any:
    """Raises YamlError, or ValueError for a character that YAML forbids."""
    try:
        return (reader := _Reader(text)).document()
    except yaml.MarkedYAMLError as error:
        hint = "text that starts with # * [ { @ > & ! % or holds ': ' needs 'single quotes'"
        if error.problem_mark and reader.line(error.problem_mark).lstrip(" ").startswith("\t"):
            hint = "indent with spaces, not tabs"
        raise YamlError(error.problem_mark, f"invalid YAML: {error.problem} ({hint})") from None
    except yaml.YAMLError:
        raise ValueError("invalid YAML: it holds a control character") from None


@dataclass
class _Reader:
    text: str
    anchors: dict[str, tuple[Any, int]] = field(default_factory=dict)
    size: int = 0

    def __post_init__(self) -> None:
        self.events = yaml.parse(self.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self.lines = re.split("[\n\x85\u2028\u2029]", self.text)

    def line(self, mark: Any) -> str:
        return "".join(self.lines[mark.line : mark.line + 1])

    def document(self) -> Any:
        found = None
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            value = self.value(event, "", 0)
            if value is not None and found is not None:
                raise YamlError(event.start_mark, "a second document; a file holds one config")
            found = found if value is None else value
        return found

    def value(self, event: Any, key: str | None, depth: int) -> Any:
        """`key` is the one that it stands under, or None inside the user's data."""
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event)
        if depth > MAX_DEPTH:
            raise YamlError(event.start_mark, f"nested more than {MAX_DEPTH} deep")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise YamlError(event.start_mark, f"tags are not read; if this is text, {_QUOTE}")
        before = self.size
        self.size += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self.size += len(event.value)
            value = event.value if event.style or event.tag else self.bare(event, key)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self.mapping(key is None, depth)
        elif event.flow_style and key in _ONE_PATTERN:
            raise YamlError(event.start_mark, f"'{key}' starts with [, so {_QUOTE}")
        else:
            value = [self.value(one, key, depth + 1) for one in self.children()]
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - before
        return value

    def children(self) -> Any:
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            yield event

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise YamlError(event.start_mark, f"no anchor is named so; if this is text, {_QUOTE}")
        value, size = self.anchors[event.anchor]
        self.size += size
        if self.size > 2 * len(self.text) + MAX_REPEATED:
            raise YamlError(event.start_mark, f"aliases repeat over {MAX_REPEATED:,} characters")
        return value

    def mapping(self, is_data: bool, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for event in self.children():
            if not isinstance(event, yaml.ScalarEvent):
                raise YamlError(event.start_mark, f"a key must be text; if this is, {_QUOTE}")
            key = event.value
            if key in own:
                raise YamlError(event.start_mark, f"the key '{key}' is given twice in one object")
            self.size += len(key)
            under = None if is_data or key in _DATA else key
            value = self.value(next(self.events), under, depth + 1)
            if key != "<<" or event.style:
                own[key] = value
                continue
            for base in value if isinstance(value, list) else [value]:
                if not isinstance(base, dict):
                    raise YamlError(event.start_mark, "<< merges objects only")
                merged |= {name: one for name, one in base.items() if name not in merged}
        return merged | own

    def bare(self, event: Any, key: str | None) -> Any:
        text = event.value
        word, number = text.lower(), _NUMBER.fullmatch(text)
        may_select = not (number or word in _SWITCHES or "://" in text or key in _NO_SELECTOR)
        if may_select and key and not key.isupper():
            end = event.end_mark
            if re.match(r"[ \t]+#[^\s#]", self.line(end)[end.column : end.column + 200]):
                advice = f"if it is part of a selector, {_QUOTE}; if not, put a space after the #"
                raise YamlError(end, f"YAML reads from # on as a comment: {advice}")
        if text in _NULLS:
            return None
        if key in _TEXT:
            return text
        if number:
            return float(text) if number[1] else int(text)
        return (_SWITCHES if key in ("browser", "paginate") else _BOOLEANS).get(word, text)
