"""`scrapai extract`: a field map on one page."""

from collections import Counter

import click

from scrapai.cli.options import NEEDS_ATTENTION, common_options, verbosity
from scrapai.cli.output import print_json, remark
from scrapai.cli.page_source import load_page, page_options


@click.command("extract")
@click.argument("rules")
@click.argument("page")
@page_options
@common_options
def command(rules: str, page: str, url: str | None, encoding: str | None) -> int:
    """Apply a field map to one page, and print its values as JSON.

    RULES is a file or inline JSON. PAGE is a URL, a file, or - for standard input.
    """
    from scrapai.config.files import parse_json, read_document
    from scrapai.extraction.results import Problem
    from scrapai.extraction.rules import apply_rules, compile_rules

    if rules == page == "-":
        raise click.UsageError("Standard input can hold RULES or PAGE, not both.")
    inline = rules.lstrip().startswith(("{", "["))
    plan = compile_rules(parse_json(rules, "RULES") if inline else read_document(rules))
    problems: list[Problem] = []
    print_json(apply_rules(plan, load_page(page, url, encoding), problems))

    shown = [one for one in problems if one.kind != "miss" or verbosity() > 0]
    counts = Counter((one.field, one.kind) for one in shown)
    samples = {(one.field, one.kind): one for one in reversed(shown)}
    for key, count in counts.items():
        name, _, reason, value = samples[key]
        sample = "" if value is None else f" (value: {value!r})"
        remark(f"⚠️  {name}: {reason}{sample}" + (f" ×{count}" if count > 1 else ""))
    return NEEDS_ATTENTION if any(one.kind == "rejected" for one in problems) else 0
