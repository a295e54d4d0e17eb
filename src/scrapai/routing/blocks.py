"""Telling a challenge or block page from content, whatever its status."""

import re

from scrapai.extraction.page import Page
from scrapai.markup.selectors import compile_xpath
from scrapai.markup.text import squish, text
from scrapai.regexes import lazy_regex

# Such a page has next to no links or text, which keeps an article about one from matching.
_MOST_LINKS = 12
_MOST_TEXT = 1500
_TITLE = lazy_regex(
    r"just a moment\W*|attention required!? \| cloudflare|access denied(?: \|.*cloudflare)?"
    r"|access to this page has been denied\W*|pardon our interruption\W*|robot check"
    r"|(?:are you a )(?:robot|human)\??|human verification|security check(?:point)?\W*"
    r"|(?:403 )?forbidden|request (?:rejected|blocked)|(?:429 )?too many requests|ddos-guard"
    r"|captcha(?: challenge)?|checking your browser.*|making sure you.re not a bot!?"
    r"|you have been blocked|vercel security checkpoint|sucuri website firewall.*",
    re.IGNORECASE,
)
_PHRASE = lazy_regex(
    r"verif\w+ (?:that )?you(?: are|.re) (?:a )?human|checking your browser before"
    r"|(?:prove|confirm|sure) (?:that )?you(?: are|.re) not a (?:ro)?bot|you have been blocked"
    r"|enable javascript and cookies to continue|unusual traffic from your|incapsula incident"
    r"|complete the (?:security check|captcha) to (?:access|continue)",
    re.IGNORECASE,
)
# Only those that a vendor puts on its challenge, not on every page that it protects.
_MARKERS = ("_cf_chl_opt", "captcha-delivery.com", "px-captcha", "gokuProps", "anubis_challenge")
_TEXT = "//body//text()[not(ancestor::script or ancestor::style)]"
_PROSE = "body :is(p, pre, dd):not(:is(p, pre, dd) *)"


def block_reason(page: Page) -> str | None:
    if page.kind != "html":
        return None
    if len(page.html.select("a")) > _MOST_LINKS or _has_much_prose(page):
        return None
    shown = squish("".join(map(str, compile_xpath(_TEXT).all(page.html))))
    if len(shown) > _MOST_TEXT:
        return None
    title = str(compile_xpath("normalize-space(//title)").first(page.html))
    if _TITLE.fullmatch(title) or _PHRASE.search(shown) or any(m in page.text for m in _MARKERS):
        return f"challenge or block page ({title[:60]})" if title else "challenge or block page"
    return None


def _has_much_prose(page: Page) -> bool:
    """A lower bound on the page's text, which is much quicker to find than all of it."""
    length = 0
    for element in page.html.select(_PROSE):
        length += sum(map(len, text(element).split()))
        if length > _MOST_TEXT:
            return True
    return False
