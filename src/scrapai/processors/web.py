"""Processors for markup and links."""

import html
from collections.abc import Iterator
from typing import Any

from scrapai.processors.basic import on_text
from scrapai.processors.definition import Context, Step, processor
from scrapai.processors.values import text_to_parse

_BLOCKS = frozenset(
    "address article aside blockquote dd div dt figcaption footer h1 h2 h3 h4 h5 h6"  # noqa: SIM905
    " header hr li ol option p pre section table td th tr ul".split()
)


@processor()
def strip_html(tags: bool = True, entities: bool = True) -> Step:
    """Remove HTML tags, and decode entities."""
    if not tags:
        return on_text(html.unescape if entities else str)
    return on_text(lambda text: "".join(_texts(text if entities else text.replace("&", "&amp;"))))


def _texts(markup: str) -> Iterator[str]:
    from turbohtml import TokenType, tokenize

    is_code = is_broken = False
    last = ""
    for token in tokenize(markup):
        if token.type == TokenType.TEXT:
            if not is_code and (text := token.data):
                # Words in neighbouring blocks must not run together.
                if is_broken and last.strip() and not text[0].isspace():
                    yield "\n"
                yield text
                last, is_broken = text[-1], False
        elif token.type in (TokenType.START_TAG, TokenType.END_TAG):
            is_code = token.type == TokenType.START_TAG and token.tag in ("script", "style")
            is_broken = is_broken or token.tag in _BLOCKS
            if token.tag == "br":
                yield (last := "\n")


@processor()
def absolute_url() -> Step:
    """Resolve a link against the page's address, as a browser does."""
    from ada_url import URL

    def step(value: Any, context: Context) -> str:
        link = text_to_parse(value)
        try:
            return str(URL(link, context.url).href)
        except ValueError:
            reason = "not a URL" if context.url else "not absolute, and the page's URL is unknown"
            raise ValueError(reason) from None

    return step
