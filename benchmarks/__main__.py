"""Run scrapai and its peers side by side, and print the figures as Markdown."""

import argparse
from pathlib import Path

from benchmarks import report
from benchmarks.contests import CONTESTS
from benchmarks.features import FEATURES
from benchmarks.solos import SOLOS

NAMES = [workload.__name__ for workload in CONTESTS + SOLOS + FEATURES]

parser = argparse.ArgumentParser("benchmarks/run", description=__doc__)
parser.add_argument("workloads", nargs="*", help=f"default: all of {', '.join(NAMES)}")
parser.add_argument("--rounds", type=int, default=3, help="the median of this many is taken")
parser.add_argument("--scale", type=float, default=1, help="multiplies each size")
parser.add_argument("--articles", type=Path, help="a copy of the article extraction benchmark")
parser.add_argument("--chart", type=Path, help="where to write the chart, as SVG")
options = parser.parse_args()
options.scaled = lambda size: round(size * options.scale)
for unknown in set(options.workloads) - set(NAMES):
    parser.error(f"no workload '{unknown}'")


def run(workloads, header, row):
    results = []
    for workload in workloads:
        for result in (
            workload(options) if workload.__name__ in (options.workloads or NAMES) else ()
        ):
            print(row(result) if results else f"\n{header}\n{row(result)}", flush=True)
            results.append(result)
    return results


contests = run(CONTESTS, report.CONTEST_HEADER, report.contest_row)
if options.chart:
    options.chart.write_text(report.chart(contests))
run(SOLOS, report.SOLO_HEADER, report.solo_row)
run(FEATURES, report.FEATURE_HEADER, report.feature_row)
