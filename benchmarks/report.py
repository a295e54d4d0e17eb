"""The figures as Markdown rows, and as a chart."""

from html import escape
from math import log10

CONTEST_HEADER = """\
| Workload | Peer | scrapai: wall, CPU, memory | Peer: wall, CPU, memory | Wall | CPU | Memory |
|---|---|---|---|--:|--:|--:|"""
SOLO_HEADER = """\
| Job | Wall, CPU, memory | |
|---|---|---|"""
FEATURE_HEADER = """\
| Job | Size | Command | Client | API | Command's memory | Longest wait for the lock |
|---|---|--:|--:|--:|--:|--:|"""


def _cost(cost):
    memory = f", {cost.megabytes:.0f} MB" if cost.wall > 0.3 else ""
    digits = 2 if cost.wall < 10 else 1
    return f"{cost.wall:.{digits}f} s, {cost.cpu:.{digits}f} s{memory}"


def contest_row(result):
    """The last three columns are the peer's figure over ours."""
    ours, theirs = result.ours, result.theirs
    ratios = (theirs.wall / ours.wall, theirs.cpu / ours.cpu, theirs.megabytes / ours.megabytes)
    cells = [result.workload, result.peer, _cost(ours), _cost(theirs)]
    return f"| {' | '.join(cells + [f'{ratio:.1f}x' for ratio in ratios])} |"


def solo_row(figure):
    return f"| {figure.job} | {_cost(figure.cost)} | {figure.remark} |"


def feature_row(row):
    """Each cell has the figure at the usual size, and at ten times that."""
    size, small, large = row

    def cell(name):
        pair = getattr(small, name), getattr(large, name)
        return "" if pair[0] is None else f"{pair[0]:.2f} → {pair[1]:.2f} s"

    memory = f"{large.megabytes:.0f} MB" if large.command and large.command > 0.3 else ""
    lock = "" if large.lock is None else f"{large.lock:.2f} s"
    cells = [small.job, size, *map(cell, ("command", "client", "api")), memory, lock]
    return f"| {' | '.join(cells)} |"


def chart(results):
    """Bars on a logarithmic scale that starts at parity."""
    left, decade, top, step = 370, 210, 56, 24
    bottom = top + step * len(results)

    def text(x, y, words, anchor="start", weight="normal"):
        place = f'x="{x:.0f}" y="{y}" text-anchor="{anchor}" font-weight="{weight}"'
        return f"<text {place}>{escape(words)}</text>"

    parts = [text(12, 24, "How many times as fast as each peer (wall time)", weight="bold")]
    for tick in (1, 2, 5, 10, 20, 50):
        x = left + decade * log10(tick)
        parts.append(f'<path d="M{x:.0f} {top - 6}V{bottom}" stroke="#ddd"/>')
        parts.append(text(x, top - 12, f"{tick}x", "middle"))
    for row, result in enumerate(results):
        ratio, y = result.theirs.wall / result.ours.wall, top + step * row
        width = decade * log10(ratio)
        parts.append(f'<path d="M{left} {y + 3}h{width:.0f}v16H{left}z" fill="#2a6f97"/>')
        parts.append(text(left - 24, y + 16, f"{result.workload}: {result.peer}", "end"))
        parts.append(text(left + max(width, 0) + 6, y + 16, f"{ratio:.1f}x"))
    size = f'width="800" height="{bottom + 12}"'
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    )
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
