import json
import re
from pathlib import Path

import pytest

import scrapai
from scrapai.processors import BUILT_IN
from tests.processors.support import run, same

PAGE = (Path(__file__).parents[2] / "docs" / "processors.md").read_text(encoding="utf-8")
EXAMPLES = [
    [cell.strip(" `") for cell in line.strip("|").split(" | ")]
    for table in re.findall(r"\| Value \| Processors \| Result \|\n.*\n((?:\|.*\n)+)", PAGE)
    for line in table.splitlines()
]


def block(language):
    return re.search(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def reference():
    lines = ["| Processor | Arguments | What it does |", "|---|---|---|"]
    for name, processor in BUILT_IN.items():
        arguments = [
            f"**{key}**"
            if one.default is one.empty
            else key + ("" if one.default is None else f" (`{json.dumps(one.default)}`)")
            for key, one in processor.arguments.items()
        ]
        lines.append(f"| `{name}` | {', '.join(arguments)} | {processor.help} |")
    return "\n".join(lines)


def test_the_reference_is_the_registry():
    assert f"\n\n{reference()}\n\n" in PAGE, f"The table should read:\n{reference()}"


@pytest.mark.parametrize(("value", "steps", "result"), EXAMPLES)
def test_example(value, steps, result):
    got = run(json.loads(value), *json.loads(f"[{steps}]"), url="https://shop.example/lamps/")
    assert same(got, json.loads(result))


def test_the_opening_field():
    rules = {"grams": json.loads(block("json"))}
    assert scrapai.extract('<p class="weight">1.480 g</p>', rules) == {"grams": 1480.0}


def test_the_sample_processor(install):
    install("my_package", block("python"), block("toml").splitlines()[1].replace('"', ""))
    assert run("Brass lamp", {"type": "shorten", "length": 5}) == "Brass"


@pytest.mark.parametrize(
    ("markup", "amount"), re.findall(r"^\| `(.*<.*)` \| ([\d.]+|null) \|", PAGE, re.M)
)
def test_amounts_in_markup(markup, amount):
    rules = {"v": {"selector": "p", "parser": "parse_float"}}
    assert scrapai.extract(f"<p>{markup}</p>", rules) == {"v": json.loads(amount)}
