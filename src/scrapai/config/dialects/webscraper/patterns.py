"""JavaScript's regular expressions, without flags, in the syntax of the `regex` module."""

import re

_TOKEN = re.compile(
    r"""\\u(?P<high>[dD][89abAB]\w\w)\\u(?P<low>[dD][c-fC-F]\w\w)
      | \\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|.)
      | \[\^?\] | \[\^? | \{[0-9]+(?:,[0-9]*)?\} | .""".replace(r"\w\w", "[0-9a-fA-F]{2}"),
    re.VERBOSE | re.DOTALL,
)
# Only `\s` goes beyond ASCII there.
_RANGES = {
    r"\d": "0-9",
    r"\w": "A-Za-z0-9_",
    r"\D": r"\x00-/:-\U0010ffff",
    r"\W": r"\x00-/:-@\[-\^`{-\U0010ffff",
}
_OUTSIDE = {
    **{escape: f"[{ranges}]" for escape, ranges in _RANGES.items()},
    **{escape.upper(): f"[^{_RANGES[escape]}]" for escape in (r"\d", r"\w")},
    **{edge: f"(?a:{edge})" for edge in (r"\b", r"\B")},
    **{"$": r"\Z", "{": r"\{", "[]": "(?!)", "[^]": r"[\s\S]"},
}
_CLASSES = (*_RANGES, r"\s", r"\S")


def from_javascript(pattern: str) -> str:
    pieces: list[str] = []
    in_class, position, previous = False, 0, ""
    while match := _TOKEN.match(pattern, position):
        token = match[0][0] if in_class and match[0][0] in "[{" else match[0]
        position += len(token)
        if match["high"]:
            pair = chr(int(match["high"], 16)) + chr(int(match["low"], 16))
            pieces.append(pair.encode("utf-16", "surrogatepass").decode("utf-16"))
        elif not in_class:
            pieces.append(_OUTSIDE.get(token) or _escape(token))
            in_class = token in ("[", "[^")
        elif token == "[" or (
            token == "-" and (previous in _CLASSES or pattern.startswith(_CLASSES, position))
        ):
            pieces.append(f"\\{token}")
        else:
            pieces.append(_RANGES.get(token) or _escape(token))
            in_class = token != "]"
        previous = token
    return "".join(pieces)


def _escape(token: str) -> str:
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith(r"\c") and len(token) == 3:
        return rf"\x{ord(token[2]) % 32:02x}"
    # An escape that JavaScript does not know is its letter, where Python may know it.
    is_letter = len(token) == 2 and token[0] == "\\" and token[1].isalpha()
    return token[1] if is_letter and token[1] not in "bfnrsStv" else token
