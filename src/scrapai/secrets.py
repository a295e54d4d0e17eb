"""Secrets: references to them, their values at sending time, and taking them out of replies."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from html.entities import html5

from scrapai.errors import ScrapaiError

NAME = r"SCRAPAI_SECRET_[A-Za-z0-9_]+"
# As it is written, or as it stands once a URL or a form has been encoded.
REFERENCE = re.compile(rf"(?:\$|%24)(?:\{{|%7[Bb])({NAME})(?:\}}|%7[Dd])")
_PERSON = re.compile(r"user|login|name|account", re.IGNORECASE)
_WORD_OR_NUMBER = re.compile(r"[A-Z]?[a-z]+(?:[ -][A-Z]?[a-z]+)?|[A-Z]+|[\d.,-]+")
# Between a name and its value in a query, a header, JSON or a form's input.
_BETWEEN = rb"""(?:\\?["']|&quot;)?\s{0,2}(?:[=:]|%3[Dd]|value=)\s{0,2}(?:\\?["']|&quot;)?"""
_SCHEME = rb"(?:(?:Bearer|Basic|Token) )?"
_EDGE = rb"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{2})|(?<=\\[nrt]))"
# A letter or digit that is escaped, though it need not be. Sites do this to hide addresses.
_NEEDLESS_ESCAPE = re.compile(
    rb"&#0*(4[89]|5[0-7]|6[5-9]|[78]\d|9[07-9]|1[01]\d|12[0-2]);"
    rb"|(?:%|\\x|\\u00|&#[xX]0*)(3\d|[46][1-9a-fA-F]|[57][\daA]);?"
)
# Sites let a long value wrap with these, which show as nothing.
_BREAK = rb"<wbr ?/?>|&shy;|&#(?:173|8203|x200[bB]);|\xc2\xad|\xe2\x80\x8b"
_OLD_TOKENS_KEPT = 8


def reference(name: str) -> str:
    return f"${{{name}}}"


def names_in(text: str) -> list[str]:
    return REFERENCE.findall(text)


class Secrets:
    def __init__(self, uses: Iterable[tuple[str, str]]) -> None:
        """`uses` pairs each text of a config with its label, such as a header's name."""
        labels: dict[str, set[str]] = {}
        for label, text in uses:
            for name in names_in(text):
                labels.setdefault(name, set()).add(label)
        self.values = _read(labels)
        self._echoes = [
            _Echo(name, part, labels[name])
            for name in labels
            for part in _parts(self.values[name], labels[name])
        ]
        # Longest first, since one may hold another.
        self._echoes.sort(key=lambda echo: -len(echo.value))

    def add_token(self, label: str, value: str) -> None:
        """Makes a secret of a token that the site gave out. It replaces the last of that label."""
        name = "SCRAPAI_SECRET_LOGIN_" + re.sub(r"[^A-Za-z0-9]", "_", label).upper()
        if value not in self.values.values():
            self.values[name] = value
            # Pages that are on their way may still hold the tokens before it.
            old = [echo for echo in self._echoes if echo.name == name]
            if len(old) >= _OLD_TOKENS_KEPT:
                self._echoes.remove(old[-1])
            self._echoes.insert(0, _Echo(name, value, {label}))

    def fill(
        self, text: str, encode: Callable[[str], str] = str, withheld: frozenset[str] = frozenset()
    ) -> str:
        """A name that the config does not use stays as it is, like one that is withheld."""

        def value(match: re.Match[str]) -> str:
            known = match[1] in self.values and match[1] not in withheld
            return encode(self.values[match[1]]) if known else match[0]

        return REFERENCE.sub(value, text)

    def scrub(self, data: bytes) -> bytes:
        """Put the reference back wherever a value shows."""
        if not self._echoes:
            return data
        plain = re.sub(_BREAK, b"", _NEEDLESS_ESCAPE.sub(_unescape, data))
        for echo in self._echoes:
            if echo.clue in data or echo.clue in plain:
                data = _replace(echo.pattern, reference(echo.name).encode(), data)
        return data

    def scrub_text(self, text: str) -> str:
        return self.scrub(text.encode(errors="replace")).decode()


def _unescape(match: re.Match[bytes]) -> bytes:
    return bytes([int(match[1]) if match[1] else int(match[2], 16)])


def _replace(pattern: re.Pattern[bytes], stand_in: bytes, data: bytes) -> bytes:
    def replacement(match: re.Match[bytes]) -> bytes:
        start, end = match.span("value")
        # JSON must stay JSON where the value was a bare number.
        bare = data[max(0, start - 4) : start].rstrip().endswith(b'":') and match["value"].isdigit()
        ends = data[end : end + 1] in (b",", b"}", b"\n", b"\r", b" ")
        return data[match.start() : start] + (b'"%s"' % stand_in if bare and ends else stand_in)

    return pattern.sub(replacement, data)


def _read(names: Mapping[str, object]) -> dict[str, str]:
    # A value read from a file often brings its line ending along.
    values = {name: os.environ.get(name, "").strip("\r\n") for name in names}
    if unset := sorted(name for name, value in values.items() if not value):
        raise ScrapaiError(
            f"The spider needs {', '.join(unset)}, which the environment does not set. "
            f"Set it with:\n  export {unset[0]}=..."
        )
    for name, value in values.items():
        if not value.isprintable():
            raise ScrapaiError(f"{name} holds a line break or another unprintable character.")
    return values


def _parts(value: str, labels: set[str]) -> list[str]:
    """A whole header is seldom echoed, but the token or the cookie in it may be."""
    if not {"authorization", "cookie"} & {label.lower() for label in labels}:
        return [value]
    return [value, *re.findall(r"[ =]([^ ;]{12,})(?=;|$)", re.sub(r"; *[^=;]*=", ";=", value))]


@dataclass(eq=False)
class _Echo:
    """How a value, or a part of one, is recognized in a response."""

    name: str
    value: str
    labels: set[str]

    @cached_property
    def clue(self) -> bytes:
        """Every echo holds this, and it is much quicker to look for than the pattern."""
        longest: str = max(re.findall(r"[A-Za-z0-9]*", self.value), key=len)
        return longest.encode()

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        """A value that a page could hold by chance, such as `admin`, must follow its label."""
        value, labels = self.value, self.labels
        spelled = b"(?P<value>%s)" % (b"(?:%s)?" % _BREAK).join(map(_spellings, value))
        names_someone = all(_PERSON.search(one) and "pass" not in one.lower() for one in labels)
        enough = (16 if names_someone else 9) if _WORD_OR_NUMBER.fullmatch(value) else 6
        if len(value) >= 16:
            return re.compile(spelled)
        before = _EDGE
        if len(value) < enough:
            named = b"|".join(re.escape(label.encode()) for label in sorted(labels))
            before += b"(?i:%s)%s%s" % (named, _BETWEEN, _SCHEME)
        return re.compile(before + spelled + rb"(?![A-Za-z0-9])")


@cache
def _spellings(character: str) -> bytes:
    """As itself, or escaped for a URL, HTML or JSON."""
    code, units = ord(character), character.encode("utf-16-be").hex(" ", 2).split()
    forms = [
        "".join(f"%(?:25)?{byte:02x}" for byte in character.encode()),
        "".join(rf"\\u{unit}" for unit in units),
        rf"&#0*{code};|&#x0*{code:x};|\\x{code:02x}",
        *(f"&{name}" for name, text in html5.items() if text == character and name[-1] == ";"),
        *([r"\+"] if character == " " else []),
    ]
    plain = {character.encode(), character.encode("cp1252", "ignore")} - {b""}
    literal = b"|".join(map(re.escape, sorted(plain, key=len, reverse=True)))
    return rb"(?:(?i:%s)|\\?(?:%s))" % ("|".join(forms).encode(), literal)
