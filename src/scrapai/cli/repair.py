"""`scrapai repair`: new selectors for the fields that broke."""

import json
from typing import TYPE_CHECKING

import click

from scrapai.cli.options import (
    NEEDS_ATTENTION,
    common_options,
    database,
    json_option,
    project_option,
)
from scrapai.cli.output import out, print_json, remark

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig
    from scrapai.inference.learn.mending import Finding
    from scrapai.store.database import Database
    from scrapai.store.spiders import Spider


@click.command("repair")
@click.argument("spider")
@project_option
@click.option("--apply", is_flag=True, help="Store the repairs that it is sure of.")
@json_option
@common_options
def command(spider: str, project: str | None, apply: bool, as_json: bool) -> int:
    """Find new selectors for SPIDER's broken fields, from its stored pages and earlier values."""
    from scrapai.inference.learn.repairer import repair
    from scrapai.store.spiders import find_spider, load_config, save_spider

    db = database()
    found = find_spider(db, spider, project)
    result = repair(db, found.id, load_config(db, found.id))
    mended = sum(finding.new is not None for finding in result.findings)
    if apply and mended:
        save_spider(db, result.config, found.project)
    if as_json:
        print_json([vars(one) | {"applied": apply and bool(one.new)} for one in result.findings])
    else:
        for finding in result.findings:
            out(_described(finding))
    if not result.findings:
        remark("Nothing to repair: on the stored pages, no field has lost its values.")
        return _other_faults(db, found, result.config)
    if mended and apply:
        reference = f"{found.name} --project {project}" if project else spider
        remark(f"✅ Config updated. To restore the items, run: scrapai reparse {reference}")
    elif mended:
        remark("Nothing was changed. To store this, add --apply.")
    return NEEDS_ATTENTION if mended < len(result.findings) else 0


def _other_faults(db: "Database", spider: "Spider", config: "SpiderConfig") -> int:
    from scrapai.monitoring.health import assess

    health = assess(db, spider)
    if health.last_run is None or not health.broken:
        return 0
    if health.last_run.config_digest != config.digest():
        remark("The config has changed since the last run. To rebuild the items, run reparse.")
        return 0
    for fault in health.findings:
        remark(f"⚠️  {fault.message}")
    return NEEDS_ATTENTION


def _described(finding: "Finding") -> str:
    if finding.new is None:
        return f"❌ {finding.path}: not repaired: {finding.reason}"
    lines = [f"✅ {finding.path}: {finding.agreeing} of {finding.compared} {finding.unit} agree"]
    for sign, spec, other in (("-", finding.old, finding.new), ("+", finding.new, finding.old)):
        changed = {key: value for key, value in spec.items() if other.get(key) != value}
        lines += [f'{sign} "{k}": {json.dumps(v, ensure_ascii=False)}' for k, v in changed.items()]
    return "\n".join(lines)
