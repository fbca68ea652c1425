"""`pr` and `sync`."""

from __future__ import annotations

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.render.changes import all_words
from gitlearn.core.text import count, one_line
from gitlearn.workflows.remote.pull_request import Sent, send, unsent
from gitlearn.workflows.remote.sync import sync
from gitlearn.workflows.review.accept_reject import check_flags
from gitlearn.workflows.review.batch import skipped_in_review


@click.command("pr")
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=common.ids_of("pending"))
@click.option("--to", metavar="NAME", help="Propose these rules to a source of shared rules.")
@common.replace_option
@common.keep_both_option
@common.dry_run_option
@common.json_option
def pr_command(
    ids: tuple[str, ...], to: str | None, dry_run: bool, as_json: bool, **flags: bool
) -> None:
    """Send proposals to your team in a pull request."""
    if to:
        # Imported here, because only this flag needs the code for shared rules.
        from gitlearn.workflows.shared import upstream

        result = call(upstream.send, ids, to, dry_run=dry_run)
    else:
        check_flags(**flags)
        can_ask = common.is_interactive() and not (dry_run or as_json)
        seen, quoted = _show_what_leaves(ids, can_ask)
        result = call(send, ids, dry_run=dry_run, seen=seen, with_quotation=quoted, **flags)
    if as_json:
        common.print_json(result)
    elif dry_run:
        ids_sent = f": {' '.join(result.sent)}" if result.sent else ""
        say(f"Would send {count(len(result.sent), 'change')} on {result.branch}{ids_sent}")
    else:
        report_sent(result, "shared update" if to else "sync")


def _show_what_leaves(ids: tuple[str, ...], can_ask: bool) -> tuple[list[str], list[str]]:
    """Returns the handles of the proposals that the person read, and whose quotations may go."""
    items = call(unsent, ids)
    skipped = [] if ids else [item.id for item in call(skipped_in_review, items)]
    if skipped:
        talk(
            f"This includes {count(len(skipped), 'change')} that you skipped in review: "
            + one_line(" ".join(skipped), 100)
        )
    from_sessions = [item for item in items if item.is_from_session]
    if not (ids or can_ask):
        from_sessions = [item for item in from_sessions if not item.holds_persons_words]
    if from_sessions:
        talk(f"This includes {count(len(from_sessions), 'proposal')} from your sessions:")
    for item in from_sessions:
        talk(f"  {item.id} {all_words(item)}")
    if not can_ask:
        return [], []
    if skipped or from_sessions:
        click.confirm("Send them?", default=bool(ids), abort=True, err=True)

    quoting = [item for item in items if item.quotes_more]
    if quoting:
        talk("These quotations can go with the rules, as evidence for the reviewer:")
        for item in quoting:
            talk(f'  {item.id} "{item.quotation}"')
        if not click.confirm("Send the quotations too?", default=False, err=True):
            quoting = []
    return [item.handle for item in from_sessions], [item.handle for item in quoting]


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
        talk("Nothing was sent: `gitlearn review` shows your proposals.")


@click.command("sync")
@click.option("--dry-run", is_flag=True, help="Fetch, but record and push nothing.")
@common.json_option
def sync_command(dry_run: bool, as_json: bool) -> None:
    """Fetch the team's rules, and share this clone's counts."""
    can_ask = common.is_interactive() and not as_json
    result = call(sync, dry_run=dry_run, agrees=_ask_about_decisions if can_ask else None)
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
    talk(f"Fetched, and {'shared the counts' if result.pushed else 'had nothing to share'}.")
    if result.returned:
        talk("Next: `gitlearn review`, since their pull request was closed without a decision.")


def _ask_about_decisions(lines: list[str], default: bool) -> bool:
    talk("Your agents logged these decisions, which `gitlearn maintain` can pool into rules:")
    for line in lines:
        talk(f"  {line}")
    return click.confirm("Share them with the team?", default=default, err=True)
