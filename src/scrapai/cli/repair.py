"""`scrapai repair`: mends the config of a spider whose site has changed."""

import json
from typing import TYPE_CHECKING

import click

from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, json_option, project_option
from scrapai.cli.output import out, print_json, remark

if TYPE_CHECKING:
    from scrapai.inference.repair.findings import Finding


@click.command("repair")
@click.argument("spider")
@project_option
@click.option("--apply", is_flag=True, help="Store the repairs that it is sure of.")
@json_option
@common_options
def command(spider: str, project: str | None, apply: bool, as_json: bool) -> int:
    """Mend SPIDER's fields, pagination and rules, from its stored pages and earlier values."""
    result = client().repair(spider, project, apply=apply)
    mended = sum(finding.is_mended for finding in result.findings)
    if as_json:
        print_json([vars(one) | {"applied": apply and one.is_mended} for one in result.findings])
    else:
        for finding in result.findings:
            out(_described(finding))
    if not result.findings:
        remark("Nothing to repair: on the stored pages, the fields and links work as they did.")
    if result.needs_reparse:
        remark("The config has changed since the last run. To rebuild the items, run reparse.")
    for fault in result.faults:
        remark(f"⚠️  {fault}")
    if mended and apply:
        reference = f"{spider} --project {project}" if project else spider
        job = "crawl" if result.needs_crawl else "reparse"
        remark(f"✅ Config updated. To restore the items, run: scrapai {job} {reference}")
    elif mended:
        remark("Nothing was changed. To store this, add --apply.")
    return NEEDS_ATTENTION if result.faults or mended < len(result.findings) else 0


def _described(finding: "Finding") -> str:
    if finding.new is None:
        return f"❌ {finding.path}: {finding.problem}. Not repaired: {finding.reason}."
    proof = f"{finding.agreeing} of {finding.compared} {finding.unit} agree"
    lines = [f"✅ {finding.path}: {finding.problem}. With this change, {proof}:"]
    for sign, spec, other in (("-", finding.old, finding.new), ("+", finding.new, finding.old)):
        changed = {key: value for key, value in spec.items() if other.get(key) != value}
        lines += [f'{sign} "{k}": {json.dumps(v, ensure_ascii=False)}' for k, v in changed.items()]
    return "\n".join(lines + ['+ "paginate": true'] * (not finding.new))
