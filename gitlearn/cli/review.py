"""`review`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.editor import open_editor
from gitlearn.cli.render.changes import list_changes, show_change
from gitlearn.cli.review_keys import ask_about_each
from gitlearn.core.decoding import decode
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.text import count
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.enforce import replay
from gitlearn.workflows.review import listing
from gitlearn.workflows.review.markdown_table import change_table
from gitlearn.workflows.revise import editor_setting
from gitlearn.workflows.sitting import todo_list
from gitlearn.workflows.sitting.verdicts import Applied, Sitting


@click.command("review")
@click.argument("ref", required=False)
@click.option("--list", "only_list", is_flag=True, help="List the changes, and ask nothing.")
@click.option("--edit", "in_editor", is_flag=True, help="Give every verdict in git's editor.")
@click.option(
    "--base", metavar="REF", help="What REF is compared with (default: the trusted commit)."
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
    """Accept or reject pending changes, by key or in your editor.

    Without a terminal it lists them. With REF it shows what that branch does to the learnings.
    """
    layout = "json" if as_json else layout
    only_shows = bool(ref or only_list or layout != "text")
    if in_editor and only_shows:
        raise UsageError(
            "--edit gives verdicts on the queue, so it takes no REF, --list or format."
        )
    if in_editor or (common.is_interactive() and not only_shows):
        status = call(_sit, in_editor, **flags)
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
        talk(f"{ref} changes no learning." if ref else "Nothing to review.")
    elif ref and not only_list:
        for item in items:
            show_change(item)
            say()
    else:
        list_changes(items)
        if not ref and all(item.state == "sent" for item in items):
            talk("All are sent: `gitlearn sync` settles them.")
        elif not ref:
            take = "`gitlearn pr`" if call(listing.by_pull_request) else "`gitlearn accept ID`"
            talk(f"Next: {take} or `gitlearn reject ID`.")


def _sit(ws: Workspace, in_editor: bool, agent: str | None, semantic: bool | None) -> int | None:
    """The exit code, or None if nothing awaits a verdict."""
    sitting = Sitting(ws, agent, semantic)
    if not sitting.items:
        return None
    if in_editor:
        return _finish(sitting, _edit_list(sitting), ask=False)
    try:
        ask_about_each(sitting)
    except (KeyboardInterrupt, EOFError, click.Abort):
        say()
        _finish(sitting, sitting.apply(), ask=None)
        raise click.Abort from None
    return _finish(sitting, sitting.apply(), ask=True)


def _edit_list(sitting: Sitting) -> Applied:
    editor, other = editor_setting(sitting.ws)
    file = Path(other).with_name("GITLEARN_REVIEW")
    text = todo_list.render(sitting)
    if file.exists():
        text = todo_list.carried_over(text, decode(file.read_bytes(), str(file)))
    errors: dict[int, str] = {}
    while True:
        file.write_text(text, encoding="utf-8")
        open_editor(editor, file)
        saved, earlier = decode(file.read_bytes(), str(file)), errors
        if not (errors := todo_list.read(sitting, saved)):
            applied = sitting.apply()
            file.unlink()
            return applied
        if list(errors.values()) == list(earlier.values()):
            problem = f"Nothing was applied ({next(iter(errors.values()))})"
            raise GitlearnError("review", problem, "`gitlearn review --edit` reopens your list")
        text = todo_list.with_errors(saved, errors)


def _finish(sitting: Sitting, applied: Applied, ask: bool | None) -> int:
    """`ask` is whether to ask before pushing. With None, nothing is pushed."""
    where = f" in commit {applied.commit[:12]}" if applied.commit else ""
    totals = {
        "Kept" if sitting.by_pull_request else "Accepted": (applied.kept, where),
        "Rejected": (applied.dropped, ""),
        "Made personal": (applied.personal, ""),
    }
    for verb, (ids, ending) in totals.items():
        if ids:
            say(f"{verb} {count(len(ids), 'change')}{ending}.")
    for refusal in applied.refused:
        talk(f"Not accepted ({refusal.reason}) {refusal.id}: {refusal.message}")
    if applied.to_send:
        _send(applied, ask)
    left = len(sitting.items) - sum(len(ids) for ids, _ in totals.values())
    talk(
        f"{count(left, 'change')} left for another `gitlearn review`."
        if left > 0
        else "Nothing left to review."
    )
    return int(bool(applied.refused))


def _send(applied: Applied, ask: bool | None) -> None:
    from gitlearn.cli.remote import report_sent
    from gitlearn.workflows.remote.pull_request import send

    question = f"Push {count(len(applied.kept), 'change')} to your pull request?"
    if ask is False or (ask and click.confirm(question, default=True)):
        report_sent(call(send, applied.to_send))
    else:
        talk(f"Nothing was pushed. To send them: gitlearn pr {' '.join(applied.kept)}")
