"""On well-formed pages our selectors match what parsel's match."""

import random

import parsel
import pytest

from scrapai.markup.parsing import parse_html
from scrapai.markup.selectors import compile_css, compile_xpath
from scrapai.markup.text import outer_html

BLOCKS, INLINE = ["div", "section", "article"], ["span", "em", "x-tag"]
TAGS = [*BLOCKS, *INLINE, "ul", "li", "p", "td"]
NAMES = ["a", "b", "A", "a-b", "c"]
TEXTS = ["one", " two ", "Three 3", "\n  ", "4 &amp; 5", "é", "x &lt; y", "a&nbsp;b"]


def element(rng, tag, inner):
    space = rng.choice([" ", "  ", "\n"])
    attributes = {
        "class": space.join(rng.sample(NAMES, rng.randint(1, 3))),
        "id": rng.choice(NAMES),
        "data-v": rng.choice(["", "1", "a b", "a-b"]),
        "type": rng.choice(NAMES),
    }
    written = "".join(f' {k}="{v}"' for k, v in attributes.items() if rng.random() < 0.45)
    return f"<{tag}{written}>{inner}</{tag}>"


def content(rng, depth, tags=BLOCKS + INLINE + ["ul", "p", "table"]):
    parts = []
    for _ in range(rng.randint(0 if depth < 3 else 2, 4)):
        tag = rng.choice(tags)
        if depth == 0 or rng.random() < 0.3:
            parts.append(rng.choice([*TEXTS, "<!-- note -->"]))
        elif tag == "ul":
            # lxml would write an empty one without its end tag.
            items = (element(rng, "li", content(rng, depth - 1) or "i") for _ in range(3))
            parts.append(element(rng, tag, "".join(items)))
        elif tag == "table":
            cells = "".join(element(rng, "td", content(rng, 0)) for _ in range(3))
            parts.append(f"<table><tbody><tr>{cells}</tr></tbody></table>")
        else:
            inner = content(rng, depth - 1) if tag in BLOCKS else content(rng, depth - 1, INLINE)
            parts.append(element(rng, tag, inner))
    return "".join(parts)


def compound(rng):
    name, tag = rng.choice(NAMES), rng.choice(TAGS)
    filters = [
        *[f".{name}"] * 6,
        *[f"#{name}", f".{name}.{rng.choice(NAMES)}", "[data-v]", '[data-v=""]', f"[type={name}]"],
        *[f'[data-v{sign}="a"]' for sign in "^$*~|!"],
        *[":first-child", ":last-child", ":only-child", ":empty", ":nth-child(2)"],
        *[":nth-child(2n+1)", ":nth-last-child(-n+2)", f":not(.{name})", f":is(em, .{name})"],
        *[f":has({tag})", f":has(> .{name})", ":contains('Three')", f'[type="{name}" i]'],
    ]
    typed = [":first-of-type", ":nth-of-type(2)", ":last-of-type"]
    return rng.choice(
        [tag, "*", rng.choice(filters), tag + rng.choice(filters + typed), f"{tag}.{name}"]
    )


def css(rng):
    text = rng.choice(["", "", "", "", ":scope > "]) + compound(rng)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        text += rng.choice([" ", " ", " > ", " + ", " ~ "]) + compound(rng)
    text += rng.choice(["", "", "::text", "::text", " ::text", "::attr(data-v)", " ::attr(id)"])
    return f"{text}, {css(rng)}" if rng.random() < 0.1 else text


def xpath(rng):
    tests = [
        *["", "", "", "[1]", "[last()]", "[position() > 1]", "[@id]", "[not(@class)]", "[em]"],
        *["[has-class('a')]", "[has-class('a', 'b')]", "[contains(., 'one')]", "[@data-v = 1]"],
        *[r"[re:test(., '\d')]", "[re:test(@class, '^A', 'i')]", "[count(*) mod 2 = 0]"],
        *["[normalize-space(text()) = 'two']", "[div or span and (@id)]", "[count(*) * 2 div 2]"],
    ]
    axes = ["", "", "", "", "following-sibling::", "ancestor::", "preceding::", "self::"]
    steps = [
        rng.choice(axes) + rng.choice([*TAGS, "*", "*", "*"]) + rng.choice(tests)
        for _ in range(rng.randint(1, 2))
    ]
    path = rng.choice(["//", ".//", ".//", "./", ""]) + rng.choice(["/", "//"]).join(steps)
    path += rng.choice(["", "", "/text()", "//text()", "/@class", "/@*", "/text()[2]"])
    forms = ["({})[2]", "count({})", "string({})", "boolean({})", "normalize-space({})"]
    forms += ["{} | //p", "re:replace(string({}), '[aeo]', 'g', '_')"]
    return rng.choice(["{}"] * 10 + forms).format(path)


@pytest.mark.parametrize("seed", range(30))
def test_matches_are_parsels(seed):
    rng = random.Random(seed)
    # Without a doctype a browser would ignore the case of classes and ids.
    doctype = "<!doctype html>" * (seed % 2)
    html = f"{doctype}<html><head><title>t</title></head><body>{content(rng, 4)}</body></html>"
    theirs, ours = parsel.Selector(html), parse_html(html)
    inner = list(zip(theirs.css("body *"), compile_css("body *").all(ours), strict=True))
    scopes = [(theirs, ours.root), *rng.sample(inner, min(len(inner), 3))]
    for _ in range(60):
        for write, method, compile_ in ((css, "css", compile_css), (xpath, "xpath", compile_xpath)):
            text = write(rng)
            for their_scope, our_scope in scopes:
                wanted = getattr(their_scope, method)(text).getall()
                selector = compile_(text)
                assert list(map(outer_html, selector.all(our_scope))) == wanted, text
                first = selector.first(our_scope)
                assert ([] if first is None else [outer_html(first)]) == wanted[:1], text
