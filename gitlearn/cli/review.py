"""`review`."""

from __future__ import annotations

from typing import Any

import click

from gitlearn.cli import common
from gitlearn.cli.common import call, say, talk
from gitlearn.cli.editor import edit_in_editor
from gitlearn.cli.render.changes import list_changes, show_change
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import count
from gitlearn.stores.learnings.queue import Item
from gitlearn.workflows import revise
from gitlearn.workflows.lint.linter import CLASHES
from gitlearn.workflows.review import accept_reject, listing, replay
from gitlearn.workflows.review.markdown_table import change_table

_KEYS = {
    "a": ("[a]ccept", "commit it; under the pull-request workflow, mark it for your pull request"),
    "r": ("[r]eject", "drop it with a reason, so that agents do not propose it again"),
    "e": ("[e]dit", "reword it in git's editor"),
    "p": ("re[p]lace", "accept it and retire the related learning"),
    "k": ("[k]eep both", "accept it and mark it as distinct from the related learning"),
    "s": ("[s]kip", "leave it pending"),
    "q": ("[q]uit", "leave it and the rest pending"),
}
# For fingers that know `git add -p`.
_ALIASES = {"y": "a", "n": "s", "": "q"}


@click.command("review")
@click.argument("ref", required=False)
@click.option("--list", "only_list", is_flag=True, help="List the changes, and ask nothing.")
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
    ref: str | None, only_list: bool, layout: str, as_json: bool, **flags: Any
) -> None:
    """Accept or reject pending changes, one key each.

    Without a terminal it lists them. With REF it shows what that branch does to the learnings.
    """
    items = call(listing.review, ref, **flags)
    waiting = [item for item in items if item.state != "sent"]
    if as_json or layout == "json":
        common.print_json([listing.masked(item) for item in items])
    elif layout == "markdown":
        say(change_table(items, call(replay.counts, items)))
    elif not items:
        talk(f"{ref} changes no learning." if ref else "Nothing to review.")
    elif ref and not only_list:
        for item in items:
            show_change(item)
            say()
    elif only_list or not waiting or not common.is_interactive():
        list_changes(items)
        if not ref:
            take = "`gitlearn pr`" if call(listing.by_pull_request) else "`gitlearn accept ID`"
            talk(
                f"Next: {take} or `gitlearn reject ID`."
                if waiting
                else "All are sent: `gitlearn sync` settles them."
            )
    else:
        _Session(flags["semantic"]).run(waiting)


class _Session:
    def __init__(self, semantic: bool | None) -> None:
        self.semantic = semantic
        self.by_pull_request = call(listing.by_pull_request)
        self.marked: list[str] = []
        self.settled = 0

    def run(self, items: list[Item]) -> None:
        for number, item in enumerate(items, 1):
            if not self._decide(item, f"({number}/{len(items)}) "):
                break
        if self.marked:
            from gitlearn.cli.remote import report_sent
            from gitlearn.workflows.remote.pull_request import send

            report_sent(call(send, self.marked))
        left = len(items) - self.settled
        talk(
            f"{count(left, 'change')} left for another `gitlearn review`."
            if left
            else "Nothing left to review."
        )

    def _decide(self, listed: Item, position: str) -> bool:
        """Whether to go on to the next."""
        # Earlier verdicts change what this one relates to.
        while item := call(listing.refreshed, listed, self.semantic):
            say()
            show_change(item, position)
            key = _ask(item)
            if key in "sq":
                return key == "s"
            try:
                if key != "e":
                    self._settle(item, key)
                    break
                edited = edit_in_editor(item.learning)
                if edited and edited != item.learning:
                    call(revise.edit, item, edited)
            except GitlearnError as error:
                message = error.message
                if error.code in CLASHES:
                    message = f"{error.problem}: replace it or keep both."
                say(message, fg="red", bold=True)
        self.settled += 1
        return True

    def _settle(self, item: Item, key: str) -> None:
        answer = {"replace": key == "p", "keep_both": key == "k"}
        if key == "r":
            reason = click.prompt("Reason (optional)", default="", show_default=False)
            call(accept_reject.reject, [item.handle], reason.strip())
            say(f"Rejected {item.id}.")
        elif self.by_pull_request:
            self.marked += call(revise.prepare, item, **answer)
            say(f"Marked {item.id} for your pull request.")
        else:
            verdict = call(
                accept_reject.accept, [item.handle], replace=key == "p", keep_both=key == "k"
            )
            instead = f" in place of {', '.join(verdict.replaced)}" if verdict.replaced else ""
            say(
                f"Accepted {item.id}{instead}"
                + (f" in commit {verdict.commit[:12]}." if verdict.commit else ".")
            )


def _ask(item: Item) -> str:
    states = {other.state for other in item.related}
    offered = {
        "e": item.action != "remove",
        "p": "accepted" in states,
        "k": bool(states & {"accepted", "pending", "sent"}),
    }
    keys = {key: text for key, text in _KEYS.items() if offered.get(key, True)}
    while True:
        say(", ".join(label for label, _ in keys.values()) + "? ", fg="blue", bold=True, nl=False)
        typed = click.getchar()[:1].lower()
        key = _ALIASES.get(typed, typed)
        say(key if key in keys else "")
        if key in keys:
            return key
        for label, meaning in keys.values() if typed not in "\r\n" else ():
            say(f"  {label:12} {meaning}")
