import sys

import pytest

from scrapai.config.base import Leniency, validate
from scrapai.config.processors import parser_step
from scrapai.errors import ConfigError
from scrapai.processors import BUILT_IN
from tests.processors.support import Field, chain_of, run


def swap(new):
    return {"type": "replace", "old": "(a)", "new": new, "regex": True}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("stirp", "1: unknown processor 'stirp' (did you mean 'strip'?)"),
        (7, "1: a processor is a name"),
        ({"to": "int"}, "1 -> type: required"),
        ("cast", "1 -> to: required"),
        ({"type": "cast", "to": "integer"}, "not 'integer' (did you mean 'int'?)"),
        ({"type": "join", "seperator": ","}, "(did you mean 'separator'?)"),
        ({"type": "regex", "pattern": "(a"}, "1 -> pattern: invalid regex '(a'"),
        ({"type": "regex", "pattern": "(" * 5000}, "nested too deeply"),
        ({"type": "regex", "pattern": "(a)", "group": 2}, "1 -> group: no group '2'"),
        ({"type": "regex", "pattern": "(a)", "group": -1}, "1 -> group: no group '-1'"),
        ({"type": "regex", "pattern": "(?P<size>a)", "group": "sise"}, "did you mean 'size'"),
        (swap("$2"), "1 -> new: no group '2'"),
        (swap(r"\d"), r"1 -> new: unknown escape '\d'"),
        ({"type": "replace", "old": "", "new": "x"}, "1 -> old: cannot be empty"),
        ({"type": "contains", "text": []}, "1 -> text: needs"),
        ({"type": "default", "default": 2**70}, "1 -> default: the integer does not fit"),
        ({"type": "parse_price", "locale": "german"}, "1 -> locale: unknown locale"),
        ({"type": "unix_timestamp", "timezone": "Europe/Olso"}, "did you mean 'Europe/Oslo'"),
        ({"type": "unix_timestamp", "timezone": "../x"}, "1 -> timezone: unknown time zone"),
        ({"type": "format_datetime", "format": "YYYY-MM-DD"}, "1 -> format: 'YYYY-MM-DD' has no %"),
        ({"type": "format_datetime", "format": "%Q"}, "unknown directive '%Q'"),
        ({"type": "parse_datetime", "format": "%d %b"}, "has no year"),
        ({"type": "parse_datetime", "format": "%Y-%m-%m"}, "repeats a directive"),
        ({"type": "parse_ldjson", "path": "a..b"}, "1 -> path: invalid path"),
    ],
)
def test_refusal(step, message):
    with pytest.raises(ConfigError) as caught:
        chain_of("strip", step)
    assert caught.value.problems[0].startswith("processors -> 1")
    assert message in caught.value.problems[0]


def test_every_bad_step_is_reported():
    with pytest.raises(ConfigError) as caught:
        chain_of("one", "strip", "two")
    assert len(caught.value.problems) == 2


def test_a_chain_dumps_as_written():
    written = [{"type": "join", "separator": " "}, {"type": "default", "default": None}]
    dumped = validate(Field, {"processors": ["strip", *written]}).dump()
    assert dumped == {"processors": [{"type": "strip"}, *written]}


def test_leniency_skips_what_is_unknown():
    leniency = Leniency()
    field = validate(Field, {"processors": ["shout", {"type": "strip", "hard": 1}]}, leniency)
    assert field.processors == [{"type": "strip"}]
    assert leniency.warnings == ["unknown processor 'shout'", "skipped unknown key 'hard'"]


def test_the_schema_describes_each_processor():
    bare, *forms = Field.model_json_schema()["$defs"]["Chain"]["items"]["anyOf"]
    assert "strip" in bare["enum"] and "cast" not in bare["enum"]
    by_name = {form["title"]: form for form in forms}
    assert by_name.keys() == BUILT_IN.keys()
    assert by_name["cast"]["required"] == ["type", "to"]
    assert by_name["cast"]["properties"]["to"]["enum"] == ["int", "float", "bool", "str"]


def test_parser_step():
    assert parser_step("parse_int") == {"type": "parse_int"}
    assert parser_step("ldjson:a.b") == {"type": "parse_ldjson", "path": "a.b"}
    for parser, hint in [("parse_it", "parse_int"), ("cast", "needs to"), ("ldjson:a.", "path")]:
        with pytest.raises(ValueError, match=hint):
            parser_step(parser)


PACKAGE = """
from datetime import date
from decimal import Decimal
from scrapai.processors import processor

@processor()
def times(by: int = 2):
    return lambda value, context: value * by

def odd(name):
    loop = []
    loop.append(loop)
    if name == "exit":
        raise SystemExit(1)
    return {
        "plain": (date(2021, 7, 9), Decimal("1.5"), {1: "\\ud83d"}),
        "nan": float("nan"), "huge": 2**64, "set": {1}, "loop": loop,
    }[name]
"""


@pytest.fixture
def installed(install):
    install("acme", PACKAGE, "times=acme:times", "odd=acme:odd", "strip=acme:odd", "lost=acme:lost")


def test_an_installed_processor_is_validated_and_run(installed):
    assert run([1, 2], {"type": "times", "by": 3}) == [3, 6]
    for step, message in [
        ({"type": "times", "by": "x"}, "by: Input should be a valid integer"),
        ("time", "did you mean 'times'"),
        ("lost", "cannot be loaded"),
        ("acme:odd", "unknown processor"),
    ]:
        with pytest.raises(ConfigError, match=message):
            chain_of(step)


def test_a_built_in_name_cannot_be_taken(installed):
    assert run(" a ", "strip") == "a"
    assert "acme" not in sys.modules


def test_what_an_installed_processor_gives_is_storable_or_counted(installed):
    assert run("plain", "odd") == ["2021-07-09", 1.5, {"1": "\ufffd"}]
    problems = []
    bad = ["nan", "huge", "set", "loop", "exit", "missing"]
    assert run(bad, "odd", problems=problems) == [None] * 6
    assert [(problem.kind, problem.value) for problem in problems] == [("failure", b) for b in bad]
