"""The many ways to type a digit, a space or a minus, brought down to one each."""

import re
import unicodedata

_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u00a0\u2007\u2008\u2009\u200a\u202f\u3000", " "),
        # Invisible: soft hyphen, zero-width space, word joiner, BOM and direction marks.
        **dict.fromkeys("\u00ad\u200b\u2060\ufeff\u061c\u200e\u200f\u202a\u202b\u202c", ""),
        **dict.fromkeys("\u2066\u2067\u2068\u2069", ""),
        **dict.fromkeys("‐‑‒–﹣－", "-"),
        **dict.fromkeys("’‘ʼ´`٬", "'"),
        **dict(zip("٫，．：／％＋（）＄￥￡￦", ".,.:/%+()$¥£₩", strict=True)),
    }
)
_FOREIGN_DIGIT = re.compile(r"[^\D0-9]")


def plain(text: str) -> str:
    if text.isascii():
        return text
    return _FOREIGN_DIGIT.sub(lambda m: str(unicodedata.decimal(m[0])), text.translate(_PLAIN))
