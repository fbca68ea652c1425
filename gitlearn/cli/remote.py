"""`pr` and `sync`."""

from __future__ import annotations

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.core.text import count, one_line
from gitlearn.workflows.remote.pull_request import Sent, send
from gitlearn.workflows.remote.sync import sync
from gitlearn.workflows.sitting.verdicts import unexpected


@click.command("pr")
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=common.ids_of("pending"))
@click.option("--to", metavar="NAME", help="Propose these rules to a source of shared rules.")
@common.replace_option
@common.keep_both_option
@common.dry_run_option
@common.json_option
def pr_command(
    ids: tuple[str, ...], to: str | None, dry_run: bool, as_json: bool, **answer: bool
) -> None:
    """Send pending changes (by default, all) in your pull request."""
    if (
        not (ids or to)
        and _warn_of_unseen()
        and common.is_interactive()
        and not (dry_run or as_json)
    ):
        click.confirm("Send them too?", abort=True, err=True)
    if to:
        from gitlearn.workflows.shared import upstream

        result = call(upstream.send, ids, to, dry_run=dry_run)
    else:
        result = call(send, ids, dry_run=dry_run, **answer)
    if as_json:
        common.print_json(result)
    elif dry_run:
        ids_sent = f": {' '.join(result.sent)}" if result.sent else ""
        say(f"Would send {count(len(result.sent), 'change')} on {result.branch}{ids_sent}")
    else:
        report_sent(result, "shared update" if to else "sync")


def _warn_of_unseen() -> bool:
    """Name what a bare `pr` would publish, though the person may not expect it."""
    passed, heard = call(unexpected)
    if passed:
        more = " …" * (len(passed) > 10)
        talk(
            f"This includes {count(len(passed), 'change')} that you skipped in review: "
            f"{' '.join(passed[:10])}{more}"
        )
    if heard:
        talk(f"This includes {count(len(heard), 'change')} heard in sessions, quoting your words:")
        for item in heard:
            talk(f'  {item.id} "{one_line(item.evidence or "")}"')
    return bool(passed or heard)


def report_sent(result: Sent, afterwards: str = "sync") -> None:
    if result.sent:
        say(f"Sent {count(len(result.sent), 'change')} on {result.branch}")
    if result.url:
        say(result.url)
    if result.next_step:
        talk(result.next_step)
    if result.url or result.next_step:
        talk(f"Next: once it is merged, `gitlearn {afterwards}`.")
    else:
        talk("Nothing was sent: `gitlearn review` shows what awaits a verdict.")


@click.command("sync")
@click.option("--dry-run", is_flag=True, help="Fetch, but settle and push nothing.")
@common.json_option
def sync_command(dry_run: bool, as_json: bool) -> None:
    """Fetch, settle what was sent, and push the ledger."""
    result = call(sync, dry_run=dry_run)
    if as_json:
        common.print_json(result)
        return
    groups = {
        "Accepted": result.accepted,
        "Rejected": result.rejected,
        "Pending again": result.returned,
    }
    for label, ids in groups.items():
        if ids:
            say(f"{label}: {' '.join(ids)}")
    if dry_run:
        talk("Fetched; nothing was recorded.")
        return
    talk(f"Fetched, and {'pushed the ledger' if result.pushed else 'pushed nothing'}.")
    if result.returned:
        talk("Next: `gitlearn review`, since their pull request ended without judging them.")
