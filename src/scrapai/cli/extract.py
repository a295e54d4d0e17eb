"""`scrapai extract`: a field map on one page."""

from collections import Counter

import click

from scrapai.cli.options import NEEDS_ATTENTION, common_options, verbosity
from scrapai.cli.output import print_json, remark
from scrapai.cli.page_source import load_page, page_options

service_option = click.option(
    "--from",
    "service",
    type=click.Choice(["scrapingbee", "scrapingfish"], case_sensitive=False),
    help="The service that the extract_rules were written for, where they do not show it.",
)


@click.command("extract")
@click.argument("rules")
@click.argument("page")
@service_option
@page_options
@common_options
def command(
    rules: str, page: str, service: str | None, url: str | None, encoding: str | None
) -> int:
    """Apply a field map to one page, and print its values as JSON.

    RULES is inline JSON, or a JSON, TOML or YAML file. PAGE is a URL, a file, or - for standard
    input.
    """
    from scrapai.config.dialects.extract_rules import unwrap
    from scrapai.config.files import parse_json, read_document
    from scrapai.extraction.results import Problem
    from scrapai.extraction.rules import apply_rules, compile_rules

    if rules == page == "-":
        raise click.UsageError("Standard input can hold RULES or PAGE, not both.")
    inline = rules.lstrip().startswith(("{", "["))
    document = parse_json(rules, "RULES") if inline else read_document(rules)
    plan = compile_rules(document, service)
    if others := unwrap(document)[1]:
        remark(f"⚠️  Only extract_rules is read, not {', '.join(others)}.")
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
