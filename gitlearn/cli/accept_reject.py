"""`accept` and `reject`."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.render.changes import all_words
from gitlearn.workflows.review import accept_reject
from gitlearn.workflows.review.listing import masked, summary

proposal_option = click.option(
    "--proposal", metavar="NAME", help="Like --all, for what one command proposed."
)


@click.command("accept")
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=common.ids_of("pending"))
@click.option("--all", is_flag=True, help="Take everything that passes lint, and report the rest.")
@proposal_option
@common.replace_option
@common.keep_both_option
@common.dry_run_option
@common.json_option
def accept_command(ids: tuple[str, ...], as_json: bool, **flags: Any) -> int:
    """Commit proposals on the current branch.

    Ids may be abbreviated. ID@PROPOSAL picks among competing changes to one rule.
    """
    result = call(accept_reject.accept, ids, **flags)
    if as_json:
        common.print_json(result)
    else:
        verb = "Would accept" if flags["dry_run"] else "Accepted"
        for item in result.accepted:
            words = all_words(item) if item.is_from_session else item.learning.title
            say(f"{verb} {item.id} ({summary(item)}) {words}")
        for id in result.replaced:
            say(f"{'Would retire' if flags['dry_run'] else 'Retired'} {id}")
        if result.commit:
            say(f"Commit {result.commit[:12]}")
    for refusal in result.refused:
        talk(f"Not accepted ({refusal.reason}) {refusal.id}: {refusal.message}")
    if result.refused:
        talk("Next: `gitlearn review` for the rest.")
    elif result.commit:
        talk("Next: `gitlearn context` shows what an agent is given.")
    elif not result.accepted:
        talk("There is no proposal.")
    return 1 if result.refused else 0


@click.command("reject")
@click.argument("ids", nargs=-1, metavar="[ID...]", shell_complete=common.ids_of("pending"))
@click.option("--all", is_flag=True, help="Drop every proposal that is not sent.")
@proposal_option
@click.option("--reason", metavar="TEXT", help="Shown if it is proposed again.")
@common.dry_run_option
@common.json_option
def reject_command(
    ids: tuple[str, ...], reason: str | None, dry_run: bool, as_json: bool, **which: Any
) -> None:
    """Drop proposals, and stop agents making them again."""
    items = [
        masked(item) for item in call(accept_reject.reject, ids, reason, dry_run=dry_run, **which)
    ]
    if as_json:
        common.print_json({"rejected": items})
        return
    for item in items:
        say(
            f"{'Would reject' if dry_run else 'Rejected'} {item.id} ({summary(item)}) "
            f"{item.learning.title}"
        )
    if not items:
        talk("There is no proposal.")
    elif not dry_run:
        talk("Your agents will not propose it again. After `gitlearn sync`, nor will the team's.")
