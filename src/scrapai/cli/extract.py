"""`scrapai extract`: a field map on one page."""

from collections import Counter
from typing import Any

import click

from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, service_option, verbosity
from scrapai.cli.output import print_json, remark
from scrapai.cli.page_source import page_options, read_page


@click.command("extract")
@click.argument("rules")
@click.argument("page")
@service_option
@page_options
@common_options
def command(rules: str, page: str, service: str | None, **options: Any) -> int:
    """Apply a field map to one page, and print its values as JSON.

    RULES is inline JSON, or a JSON, TOML or YAML file. PAGE is a URL, a file, or - for standard
    input.
    """
    from scrapai.config.files import parse_json, read_document

    if rules == page == "-":
        raise click.UsageError("Standard input can hold RULES or PAGE, not both.")
    inline = rules.lstrip().startswith(("{", "["))
    document = parse_json(rules, "RULES") if inline else read_document(rules)
    jobs = client()
    values, problems, ignored = jobs.extract(
        document, read_page(jobs, page, options), service=service
    )
    if ignored:
        remark(f"⚠️  Only extract_rules is read, not {', '.join(ignored)}.")
    print_json(values)

    shown = [one for one in problems if one.kind != "miss" or verbosity() > 0]
    counts = Counter((one.field, one.kind) for one in shown)
    samples = {(one.field, one.kind): one for one in reversed(shown)}
    for key, count in counts.items():
        name, _, reason, value = samples[key]
        sample = "" if value is None else f" (value: {value!r})"
        remark(f"⚠️  {name}: {reason}{sample}" + (f" ×{count}" if count > 1 else ""))
    return NEEDS_ATTENTION if any(one.kind == "rejected" for one in problems) else 0
