"""`scrapai notify`: test a channel, and look after the outbox."""

from typing import TYPE_CHECKING

import click

from scrapai.cli.options import NEEDS_ATTENTION, client, common_options, json_option, project_option
from scrapai.cli.output import out, print_json, remark, start_logging, table

if TYPE_CHECKING:
    from scrapai.store.outbox import Entry

_SHOWN = ("spider", "project", "kind", "target", "key", "created_at", "attempts", "error")


@click.command("notify")
@click.argument("channel", required=False)
@click.option("--pending", is_flag=True, help="List the alerts and deliveries not yet sent.")
@click.option("--retry", is_flag=True, help="Try to send them now, and list what is left.")
@click.option("--discard", is_flag=True, help="Delete them without sending.")
@click.option("--spider", metavar="NAME", help="Only this spider's.")
@project_option
@json_option
@common_options
def command(
    channel: str | None,
    pending: bool,
    retry: bool,
    discard: bool,
    spider: str | None,
    project: str | None,
    as_json: bool,
) -> int:
    """Send a test alert to SCRAPAI_NOTIFY, or to SCRAPAI_NOTIFY_<CHANNEL>.

    With --pending, --retry or --discard, look after the messages that could not be sent.
    """
    start_logging()
    actions = pending + retry + discard
    if actions > 1 or (actions and channel):
        raise click.UsageError("Give only one of CHANNEL, --pending, --retry and --discard.")
    if not actions:
        if spider or project:
            raise click.UsageError("--spider and --project need --pending, --retry or --discard.")
        return _test(channel, as_json)
    if discard:
        remark(f"Messages discarded: {client().discard_outbox(spider, project):,}")
        return 0
    left = (client().send_outbox if retry else client().outbox)(spider, project)
    _list(left, as_json)
    return NEEDS_ATTENTION if retry and left else 0


def _test(channel: str | None, as_json: bool) -> int:
    results = client().notify(channel)
    if as_json:
        print_json([result._asdict() for result in results])
    else:
        for service, error in results:
            out(f"❌ Not sent: {error}" if error else f"✅ Sent a test alert by {service}")
    return int(any(result.error for result in results))


def _list(entries: list["Entry"], as_json: bool) -> None:
    if as_json:
        print_json([{name: getattr(entry, name) for name in _SHOWN} for entry in entries])
    elif entries:
        rows = [
            (
                e.spider,
                e.kind,
                e.target,
                f"{e.created_at:%Y-%m-%d %H:%M}",
                e.attempts,
                e.error or "",
            )
            for e in entries
        ]
        out(table(("Spider", "Kind", "To", "Since (UTC)", "Attempts", "Last error"), rows))
    else:
        remark("Nothing is waiting to be sent.")
