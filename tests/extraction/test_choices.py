"""`first_of`, `check`, and the problems that they count."""

import subprocess
import sys

import pytest

from scrapai import extract
from scrapai.errors import ConfigError
from scrapai.extraction.page import Page
from scrapai.extraction.rules import apply_rules, compile_rules

PAGE = "<h1>Lamp</h1><p>$40</p><b> </b><i>0</i><i>7</i><i>90</i><u>n/a</u>"
NUMBERS = {"selector": "i", "get_all": True, "parser": "parse_int"}
IN_STOCK = [{"type": "contains", "text": "in stock"}]


def read(field):
    problems = []
    row = apply_rules(compile_rules({"v": field, "name": "h1"}), Page(PAGE), problems)
    return row["v"], [problem.kind for problem in problems]


@pytest.mark.parametrize(
    ("field", "value", "problems"),
    [
        ({"selector": "p", "parser": "parse_int", "check": {"min": 40, "max": 40}}, 40, []),
        ({"selector": "p", "parser": "parse_price", "check": {"max": 39.5}}, None, ["failure"]),
        ({"selector": "i", "check": {"min": 0}}, "0", []),
        ({"selector": "u", "check": {"min": 0}}, None, ["failure"]),
        ({"selector": "h2", "check": {"min": 0}}, None, ["miss"]),
        ({**NUMBERS, "check": {"min": 1, "max": 10}}, [None, 7, None], ["failure"] * 2),
        ({**NUMBERS, "check": {"one_of": [False, 7.0, "90"]}}, [None, 7, None], ["failure"] * 2),
        ({"selector": "h1", "check": {"pattern": "am"}}, "Lamp", []),
        ({"selector": "h1", "check": {"pattern": "^am"}}, None, ["failure"]),
        ({"first_of": ["h2", "b", "i"], "parser": "parse_int"}, 0, []),
        ({"first_of": [{"selector": "u", "parser": "parse_int"}, {"path": "name"}]}, "Lamp", []),
        ({"first_of": [{"selector": "i", "check": {"min": 1}}, {"first_of": ["p"]}]}, "$40", []),
        ({"first_of": [{"selector": "s", "get_all": True}, NUMBERS]}, [0, 7, 90], []),
        ({"first_of": ["h2", "h3"]}, None, ["miss"]),
        ({"first_of": ["h2", {"selector": "u", "parser": "parse_int"}]}, None, ["failure", "miss"]),
        ({"selector": "h1", "processors": IN_STOCK}, False, []),
        ({"selector": "h2", "processors": IN_STOCK}, False, ["miss"]),
        ({"selector": "b", "processors": IN_STOCK}, False, ["miss"]),
    ],
)
def test_value_and_problems(field, value, problems):
    assert read(field) == (value, problems)


@pytest.mark.parametrize(
    ("field", "problem"),
    [
        ({"css": "a", "check": {}}, "v -> check: needs one of: min, max"),
        ({"css": "a", "check": {"min": 2, "max": 1}}, "v -> check -> max: is less than 'min'"),
        ({"css": "a", "check": {"min": True}}, "v -> check -> min: "),
        ({"css": "a", "check": {"pattern": "("}}, "v -> check -> pattern: invalid regex"),
        ({"css": "a", "check": {"one_of": []}}, "v -> check -> one_of: "),
        ({"css": "a", "check": {"oneof": [1]}}, "did you mean 'one_of'"),
        ({"first_of": []}, "v -> first_of: needs at least one field"),
        ({"first_of": ["a["]}, "v -> first_of -> 0: invalid CSS"),
        ({"first_of": ["a"], "css": "b"}, "v -> first_of: contradicts 'css'"),
        ({"first_of": [{"path": "v"}]}, "v: depends on itself"),
        ({"first_of": [{"path": "w"}]}, "v: there is no field 'w'"),
        ({"first_of": [{"css": "a", "required": True}]}, "belongs beside 'first_of'"),
    ],
)
def test_refusals(field, problem):
    with pytest.raises(ConfigError, match=problem):
        extract("", {"v": field})


@pytest.mark.parametrize(
    ("selectors", "value", "problems"),
    [(("h2", "h1"), True, []), (("p", "h1"), False, []), (("h2", "h3"), False, ["miss"])],
)
def test_contains_that_matched_nothing_yields_to_a_later_choice(selectors, value, problems):
    steps = [{"type": "contains", "text": "lamp"}]
    choices = [{"selector": one, "processors": steps} for one in selectors]
    assert read({"first_of": choices}) == (value, problems)


def test_a_list_stays_a_list_whichever_model_is_built_first():
    program = """
from scrapai import extract
from scrapai.config.fields import Field
Field.model_validate("b")
print(extract("<b>1</b><b>2</b>", {"v": {"selector": "b", "type": "list"}}))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.strip() == "{'v': ['1', '2']}"
