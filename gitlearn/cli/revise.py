"""`edit`, `retire` and `graduate`."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.editor import edit_in_editor
from gitlearn.workflows import revise
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.graduate import graduate


@click.command("edit")
@click.argument("id", shell_complete=common.ids_of("accepted", "pending"))
@click.argument("text", required=False)
@click.option("--title", help="A new title.")
@click.option("--category", metavar="NAME", help="A new category.")
@click.option("--tier", metavar="NAME", help="core gives it to every session; pattern undoes that.")
@click.option("--confidence", metavar="0-1", help="A new confidence.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="PATTERN",
    help="The files it applies to; repeatable; '' for all.",
)
@common.trigger_options
@common.accept_option
@common.dry_run_option
@common.json_option
def edit_command(
    id: str,
    text: str | None,
    paths: tuple[str, ...],
    accept: bool,
    dry_run: bool,
    as_json: bool,
    **fields: Any,
) -> None:
    """Propose a change to a rule, or amend a proposal.

    With no TEXT and no field, it opens git's editor. An empty value clears a list.
    """
    fields |= {"body": common.from_stdin(text), "paths": paths or None}
    if any(value is not None for value in fields.values()):
        result = call(revise.edit_fields, id, accept=accept, dry_run=dry_run, **fields)
    else:
        item = call(revise.editable, id)
        edited = edit_in_editor(item.learning)
        result = Captured()
        if edited:
            result = call(revise.edit, item, edited, accept=accept, dry_run=dry_run)
    _report(result, "an edit of", as_json)


@click.command("retire")
@click.argument("id", shell_complete=common.ids_of("accepted"))
@click.option("--reason", metavar="TEXT", help="Kept in the commit.")
@common.accept_option
@common.dry_run_option
@common.json_option
def retire_command(id: str, reason: str | None, as_json: bool, **flags: Any) -> None:
    """Propose removing a rule, and stop it here at once."""
    result = call(revise.retire, id, reason, **flags)
    if result.proposal:
        talk("It no longer applies in this clone.")
    _report(result, "retiring", as_json)


def _report(result: Captured, what: str, as_json: bool) -> None:
    if as_json:
        common.print_json(result)
    else:
        verb = "Proposed" if result.commit else "Would propose"
        for learning in result.proposed:
            say(f"{'Accepted' if result.accepted else verb} {what} {learning.id} {learning.title}")
        if result.accepted and result.commit:
            say(f"Commit {result.commit[:12]}")
    if result.proposal:
        talk("Next: `gitlearn review` to accept or reject it.")


@click.command("graduate")
@click.argument("id", shell_complete=common.ids_of("accepted"))
@click.option(
    "--to", metavar="FILE", type=click.Path(), help="Default: its agent's file, or AGENTS.md."
)
@common.agent_option
@common.dry_run_option
@common.json_option
def graduate_command(id: str, as_json: bool, **flags: Any) -> None:
    """Move a rule into the agent file or AGENTS.md, uncommitted.

    An enforced rule stays enforced, at its new line.
    """
    result = call(graduate, id, **flags)
    if as_json:
        common.print_json(result)
    else:
        say(f"{'Would move' if flags['dry_run'] else 'Moved'} {result.learning.id} to {result.to}")
    if not flags["dry_run"]:
        talk(
            f"Next: check `git diff`, then commit {result.to} and {result.learning.file} together."
        )
