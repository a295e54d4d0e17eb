import json
import time

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapai.patterns import compile_pattern
from scrapai.processors import BUILT_IN, Context
from tests.processors.support import NOW, chain_of, run

NEEDED = {
    "append": {"text": "x"},
    "prepend": {"text": "x"},
    "cast": {"to": "int"},
    "contains": {"text": "a"},
    "default": {"default": 0},
    "regex": {"pattern": r"(\d)", "all": True},
    "replace": {"old": "(.)", "new": "$1$1", "regex": True},
}
PIECES = [
    *"0 1 12 999 2021 1e400 . , - − / : ' ( ) $ € kr k M 万 % ½ ٣ T Z + pm May lat lng ago".split(),  # noqa: SIM905
    *[" ", "\n", "\x00", "\ud83d", "\ue003", "{", "}", "[", "]", '"', "\\", "<b>", "&#0;", "İ"],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.text(max_size=20)
VALUES = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=4,
)


def chain_named(name):
    return chain_of({"type": name, **NEEDED.get(name, {})})


@pytest.mark.parametrize("name", BUILT_IN)
def test_any_value_gives_a_storable_one(name):
    chain = chain_named(name)

    @settings(max_examples=60, derandomize=True, deadline=None, database=None)
    @given(TEXTS | VALUES, st.sampled_from([None, "de", "ja", "x-junk", ""]))
    def check(value, locale):
        problems = []
        result = chain(value, Context("https://a.example/", locale, NOW), problems)
        assert json.dumps(orjson.loads(orjson.dumps(result))) == json.dumps(result)
        orjson.dumps([tuple(problem) for problem in problems])
        # A reason that names an exception is a fault of ours that the chain has caught.
        assert not [problem for problem in problems if "Error" in problem.reason]

    check()


@pytest.mark.parametrize("name", sorted(BUILT_IN.keys() - {"replace", "regex"}))
def test_long_texts_take_linear_time(name):
    chain = chain_named(name)
    started = time.process_time()
    for piece in ("1", " ", "1,", "111 ", '"', "\\", "/*", "<", "a", ", ", "1-", "]]>", "lat "):
        chain(f"1{piece * 30_000}x", Context(None, None, NOW), [])
    assert time.process_time() - started < 5


def test_problems_name_the_field_the_step_and_the_value():
    problems = []
    steps = [{"type": "regex", "pattern": r"\d+"}, {"type": "cast", "to": "int"}]
    assert run(["7 kg", "n/a", " "], *steps, problems=problems) == [7, None, None]
    assert [(p.field, p.kind, p.reason.split(":")[0], p.value) for p in problems] == [
        ("field", "miss", "regex", "n/a"),
        ("field", "miss", "regex", " "),
        ("field", "failure", "cast", "n/a"),
        ("field", "miss", "cast", " "),
    ]


def test_trace():
    chain = chain_of("strip", "parse_int", {"type": "default", "default": 0})
    trace = chain.trace(" x ", Context(None, None, NOW))
    assert trace == [("strip", "x"), ("parse_int", None), ("default", 0)]


def test_only_a_leading_parse_ldjson_wants_all_matches():
    chains = [chain_of("ldjson:a", "strip"), chain_of("strip", "ldjson:a"), chain_of()]
    assert [chain.wants_all_matches for chain in chains] == [True, False, False]


def test_a_runaway_regex_is_stopped():
    problems = []
    assert run("a" * 60 + "!", {"type": "regex", "pattern": "(a|aa)+$"}, problems=problems) is None
    assert problems[0].reason == "regex: took more than 1 s on one value"


@pytest.mark.parametrize(
    "pattern",
    ["a{99999999}", "((a{999}){999}){999}", "(?x)(a{999}) {999}", "(" * 40 + "a" + ")+" * 40],
)
def test_a_pattern_that_would_blow_up_is_refused(pattern):
    with pytest.raises(ValueError, match="repeats written out"):
        compile_pattern(pattern)


@pytest.mark.parametrize("pattern", [r".{0,999999}", r"[{999}]{999}\p{L}+", r"(\d{3}[ ,]){1,9}"])
def test_an_ordinary_pattern_is_not(pattern):
    assert compile_pattern(pattern).pattern == pattern
