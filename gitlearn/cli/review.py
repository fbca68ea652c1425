"""`review`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.editor import open_editor
from gitlearn.cli.remote import report_sent
from gitlearn.cli.render.changes import list_changes, show_change
from gitlearn.cli.review_keys import ask_about_each
from gitlearn.core.decoding import decode
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.text import count
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.enforce import replay
from gitlearn.workflows.remote.pull_request import send
from gitlearn.workflows.review import listing
from gitlearn.workflows.review.batch import ReviewBatch
from gitlearn.workflows.review.markdown_table import change_table
from gitlearn.workflows.review.todo_list import TodoList, with_errors
from gitlearn.workflows.review.verdict import ReviewResult
from gitlearn.workflows.revise import editor_setting


@click.command("review")
@click.argument("ref", required=False)
@click.option("--list", "only_list", is_flag=True, help="List the proposals, and ask nothing.")
@click.option(
    "--edit", "in_editor", is_flag=True, help="Decide them all in one list, in git's editor."
)
@click.option(
    "--base", metavar="REF", help="What REF is compared with (default: the rules in force)."
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "json", "markdown"]),
    default="text",
    help="Markdown suits a pull request comment.",
)
@common.agent_option
@common.semantic_option
@common.json_option
def review_command(
    ref: str | None,
    only_list: bool,
    in_editor: bool,
    base: str | None,
    layout: str,
    as_json: bool,
    **flags: Any,
) -> int:
    """Accept or reject proposals, and choose which block.

    Without a terminal it lists them. With REF it shows what that branch does to the rules.
    """
    layout = "json" if as_json else layout
    only_shows = bool(ref or only_list or layout != "text")
    if in_editor and only_shows:
        raise UsageError("--edit decides proposals, so it takes no REF, --list or format.")
    if in_editor or (common.is_interactive() and not only_shows):
        status = call(_review, in_editor, **flags)
        if status is not None:
            return status
    _show(call(listing.review, ref, base=base, **flags), ref, only_list, layout)
    return 0


def _show(items: list[Item], ref: str | None, only_list: bool, layout: str) -> None:
    if layout == "json":
        common.print_json([listing.masked(item) for item in items])
    elif layout == "markdown":
        say(change_table(items, call(replay.counts, items)))
    elif not items:
        talk(f"{ref} changes no rule." if ref else "Nothing to review.")
    elif ref and not only_list:
        for item in items:
            show_change(item)
            say()
    else:
        list_changes(items)
        if not ref and all(item.state == "sent" for item in items):
            talk("All are sent: `gitlearn sync` finds out what was merged.")
        elif not ref:
            take = "`gitlearn pr`" if call(listing.by_pull_request) else "`gitlearn accept ID`"
            talk(f"Next: {take} or `gitlearn reject ID`.")


def _review(ws: Workspace, in_editor: bool, agent: str | None, semantic: bool | None) -> int | None:
    """The exit code, or None if nothing awaits a verdict."""
    batch = ReviewBatch(ws, agent, semantic)
    if not batch.items:
        return None
    if in_editor:
        return _finish(batch, _edit_list(batch), push="yes")
    try:
        ask_about_each(batch)
    except (KeyboardInterrupt, EOFError, click.Abort):
        say()
        _finish(batch, batch.apply(), push="no")
        raise click.Abort from None
    return _finish(batch, batch.apply(), push="ask")


def _edit_list(batch: ReviewBatch) -> ReviewResult:
    editor, other = editor_setting(batch.ws)
    file = Path(other).with_name("GITLEARN_REVIEW")
    todo = TodoList(batch)
    text = todo.render(decode(file.read_bytes(), str(file)) if file.exists() else "")
    earlier: dict[int, str] = {}
    while True:
        file.write_text(text, encoding="utf-8")
        open_editor(editor, file)
        saved = decode(file.read_bytes(), str(file))
        errors = todo.read(saved)
        if not errors:
            result = batch.apply()
            file.unlink()
            return result
        if list(errors.values()) == list(earlier.values()):
            problem = f"Nothing was applied ({next(iter(errors.values()))})"
            raise GitlearnError("review", problem, "`gitlearn review --edit` reopens your list")
        text, earlier = with_errors(saved, errors), errors


def _finish(batch: ReviewBatch, result: ReviewResult, push: Literal["yes", "no", "ask"]) -> int:
    if result.accepted:
        verb = "Kept" if batch.by_pull_request else "Accepted"
        where = f" in commit {result.commit[:12]}" if result.commit else ""
        say(f"{verb} {count(len(result.accepted), 'change')}{where}.")
    if result.rejected:
        say(f"Rejected {count(len(result.rejected), 'change')}.")
    if result.personal:
        say(f"Made personal {count(len(result.personal), 'change')}.")
    for refusal in result.refused:
        talk(f"Not accepted ({refusal.reason}) {refusal.id}: {refusal.message}")
    if result.to_send:
        question = f"Push {count(len(result.accepted), 'change')} to your pull request?"
        if push == "yes" or (push == "ask" and click.confirm(question, default=True)):
            quoted = [handle for handle, each in batch.verdicts.items() if each.with_quotation]
            report_sent(call(send, result.to_send, with_quotation=quoted))
        else:
            ids = " ".join(item.id for item in result.accepted)
            talk(f"Nothing was pushed. To send them: gitlearn pr {ids}")
    left = len(batch.items) - len(result.accepted) - len(result.rejected) - len(result.personal)
    if left > 0:
        talk(f"{count(left, 'change')} left for another `gitlearn review`.")
    else:
        talk("Nothing left to review.")
    return int(bool(result.refused))
