"""Users' regular expressions, bounded in size when compiled and in time when run."""

import regex

Pattern = regex.Pattern[str]

TIME_LIMIT = 1.0
"""Seconds that a pattern may take on one value: pass it as `timeout=`."""

MAX_SIZE = 100_000
"""Elements in a pattern once its counted repeats are written out, as the compiler does."""

_TOKEN = regex.compile(
    r"\\[pPN]\{[^{}]*\} | \\. | \[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*+\]"
    r"| \{(?P<least>\s*\d[\d\s]*)(?:,[\d\s]*)?\} | .",
    regex.VERBOSE | regex.DOTALL,
)


def compile_pattern(text: str) -> Pattern:
    try:
        if len(text) > MAX_SIZE or _written_out(text) > MAX_SIZE:
            raise ValueError(f"it is over {MAX_SIZE:,} elements long, with its repeats written out")
        return regex.compile(text)
    except RecursionError:
        reason = "its groups are nested too deeply"
    except Exception as error:  # The parser lets KeyError and others out beside regex.error.
        reason = str(error)
    shown = text if len(text) <= 80 else text[:80] + "…"
    raise ValueError(f"invalid regex '{shown}': {reason}")


def _written_out(text: str) -> int:
    """Estimate the compiled size: `(a{999}){999}` is short, yet takes a million nodes."""
    sizes, last = [0], 0
    for token in _TOKEN.finditer(text):
        if token[0] == "(":
            sizes.append(0)
            continue
        if token[0] == ")" and len(sizes) > 1:
            last = sizes.pop()
        elif token["least"] or token[0] == "+":
            last *= int("".join((token["least"] or "1").split()))
        elif token[0].isspace():
            # In verbose mode a repeat may stand apart from what it repeats.
            last = max(last, 1)
            continue
        else:
            last = 1
        sizes[-1] += last
        if sizes[-1] > MAX_SIZE:
            break
    return sum(sizes)
