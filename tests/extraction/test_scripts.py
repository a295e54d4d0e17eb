"""Data in scripts: JavaScript literals, JSONP, and Next.js and Nuxt payloads."""

import json
import random
import time

import pytest

from scrapai import extract
from scrapai.extraction.page import Page
from scrapai.extraction.rules import apply_rules, compile_rules
from tests.processors.support import run, same


def read(scripts, path, **keys):
    page = "".join(f"<script>{one}</script>" for one in scripts)
    return extract(page, {"v": {"css": "script", "json_path": path, **keys}})["v"]


@pytest.mark.parametrize(
    "member",
    [
        "f: function (a, b) { if (a) { return '}'; } }",
        "f: e => send(e, {stock: 9})",
        "async f(a) { await b }",
        "get f() { return 1 }",
        "f: /[}'\"]+/g",
        "f: `a ${b({stock: 9})}`",
        "f: a ? b : c, g: 1 + x / 2",
        "f: new Date(), ...rest, short, [key]: 1",
        "f: window.a || {}, /* } */ g: 1 // '\n",
    ],
)
def test_code_in_an_object_costs_only_its_own_member(member):
    assert read([f"var shop = {{{member}, stock: 4}};"], "stock") == 4
    assert run(f"{{{member}, stock: 4}}", "parse_json")["stock"] == 4


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("-1.5e2", -150.0),
        (".5", 0.5),
        ("0x1F", 31),
        ("1_000", 1000),
        ("12345678901234567890123n", "12345678901234567890123"),
        ("!1", False),
        ("[1,,2,]", [1, None, 2]),
        (r"'\u{1F600}\ud83d\ude00\x41\'' + `é`", "😀😀A'é"),
        ("JSON.parse(decodeURIComponent('%7B%22a%22:1%7D'))", {"a": 1}),
        ("Object.freeze({1: 'a'})", {"1": "a"}),
        ("10 * 2", None),
        ("'a' + b", None),
        ("price", None),
    ],
)
def test_literals(source, value):
    assert same(read([f"f(); x = {{f() {{}}, v: {source}}}"], "v"), value)


def test_data_inside_code_is_found_too():
    assert read(["app({init: function () { var tea = {sku: 'S1'}; }})"], "sku") == "S1"
    assert read(["{% if x %} oops( {% endif %}\nvar tea = {sku: 'S1'};"], "sku") == "S1"
    assert read(["<!--\nvar tea = {sku: 'S1', f: g};\n//-->"], "sku") == "S1"


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ('cb_7({"a": 1});', {"a": 1}),
        ("/**/ typeof cb === 'function' && cb([1]);\n", [1]),
        ('try { jQuery1.x({a: "(b)"}, 200) } catch (e) {}', {"a": "(b)"}),
        ('window["cb"]({"a": 1})', {"a": 1}),
        ('cb({"a": [{"b": 1}, {"b": "(2)', None),
    ],
)
def test_jsonp(body, value):
    page = Page(body.encode(), content_type="application/javascript")
    assert (page.kind, page.json) == ("json", value)


NOTE = "Grüße\n" * 3
STREAM = (
    '1:I[42,["chunk.js"],"default"]\n:HL["/a.css","style"]\n'
    '0:["$","main",null,{"children":"$L4"}]\n'
    f"5:T{len(NOTE.encode()):x},{NOTE}"
    '4:["$","$L1",null,{"product":{"sku":"S1","note":"$5","price":"$$9","gone":"$undefined",'
    '"added":"$D2024-01-02T00:00:00.000Z","sizes":"$6","maker":{"id":"$n7"},'
    '"seller":"$4:props:product:maker"}}]\n6:[40,41]\n'
)


def pushes(*chunks):
    start = "(self.__next_f=self.__next_f||[]).push([0])"
    return [start, *(f"self.__next_f.push({json.dumps([1, one])})" for one in chunks)]


def test_a_next_stream_reads_the_same_wherever_it_is_cut():
    product = {"sku": "S1", "note": NOTE, "price": "$9", "gone": None, "sizes": [40, 41]}
    product |= {"added": "2024-01-02T00:00:00.000Z", "maker": {"id": 7}, "seller": {"id": 7}}
    for cut in range(0, len(STREAM), 7):
        assert read(pushes(STREAM[:cut], STREAM[cut:]), "$..product", get_all=True) == [product]


def test_nuxt_2():
    script = """window.__NUXT__=(function(a,b,c,d){c.sku="S1";c.self=c;d[0]=b;
    return {data:[{tea:{name:a,stock:b,variant:c,sizes:d,x:void 0}}]}}("Sencha",0,{},Array(1)));"""
    tea = {"name": "Sencha", "stock": 0, "variant": {"sku": "S1", "self": None}, "sizes": [0]}
    assert read([script], "data.0.tea") == tea | {"x": None}


def test_nuxt_3():
    tea = {"name": 5, "stock": 6, "tags": 7, "added": 8, "gone": -1, "self": 4, "sizes": 9}
    table = [["ShallowReactive", 1], {"data": 2}, ["ShallowReactive", 3], {"tea": 4}, tea]
    table += ["Sencha", 3, ["Set", 5], ["Date", "2024-01-02"], [6, 6]]
    wanted = {"name": "Sencha", "stock": 3, "tags": ["Sencha"], "added": "2024-01-02"}
    assert read([json.dumps(table)], "data.tea") == wanted | {
        "gone": None,
        "self": None,
        "sizes": [3, 3],
    }
    assert read([json.dumps(table)], "$..stock", get_all=True) == [3]
    assert extract(json.dumps(table), {"v": {"json_path": "data.tea.stock"}}) == {"v": 3}


@pytest.mark.parametrize(
    "script",
    [
        pushes("".join(f'{n:x}:["${n + 1:x}","${n + 1:x}"]\n' for n in range(60)))[1],
        json.dumps([["Reactive", 1], *([n + 1, n + 1] for n in range(1, 60)), 0]),
        "x=(function(a){" + "a=[a,a];" * 60 + "return a}(1))",
    ],
    ids=["next", "nuxt 3", "nuxt 2"],
)
def test_references_cannot_multiply_without_end(script):
    problems = []
    plan = compile_rules({"v": {"css": "script", "json_path": "$..*"}})
    assert apply_rules(plan, Page(f"<script>{script}</script>"), problems) == {"v": None}
    assert "repeats itself" in problems[0].reason


def test_any_json_reads_the_same_beside_code():
    chance = random.Random(1)

    def value(depth):
        if depth and chance.random() < 0.7:
            items = [value(depth - 1) for _ in range(chance.randint(0, 3))]
            return chance.choice([items, {f"k'{n}": one for n, one in enumerate(items)}])
        return chance.choice([None, True, -3, 2.5e-9, "", 'é"\\\n}', "😀"])

    for _ in range(100):
        data = value(4)
        written = json.dumps(data, ensure_ascii=chance.random() < 0.5)
        assert same(read([f"x = {{f() {{}}, v: {written}}}"], "v"), data)


@pytest.mark.parametrize("opening", ["{", "[", "`${"])
def test_a_script_of_nothing_but_openings_is_passed_over_quickly(opening):
    start = time.process_time()
    assert read(["a=" + opening * 100_000, "y={a: 1}"], "a") == 1
    assert time.process_time() - start < 5


def test_data_beside_callbacks_is_found_from_either_level_and_only_once():
    script = "start({ready: go, tea: {sku: 'S1'}})"
    for path in ("sku", "tea.sku", "$..sku"):
        assert read([script], path, get_all=True) == ["S1"]
