"""`accept` and `reject`: verdicts on the changes that their arguments name."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from gitlearn.core.errors import UsageError
from gitlearn.stores.learnings import queue
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import storable
from gitlearn.workflows.review.apply import apply
from gitlearn.workflows.review.listing import Annotator, masked, with_contradicted_lines
from gitlearn.workflows.review.verdict import (
    Refusal,
    ReviewResult,
    Verdict,
    keeping_both,
    needs_reading,
    replacing,
)


def accept(
    ws: Workspace,
    ids: Sequence[str] = (),
    *,
    all: bool = False,
    replace: bool = False,
    keep_both: bool = False,
    dry_run: bool = False,
    unattended: bool = False,
    sign: bool = True,
    proposal: str | None = None,
) -> ReviewResult:
    """Commit changes on the current branch. Named ones go together or not at all.

    With `all`, `proposal` or `unattended`, whatever fails lint or needs reading stays pending and
    is reported.
    """
    in_bulk = all or proposal is not None
    if bool(ids) == in_bulk:
        raise UsageError("Name the ids to accept, or give --all or --proposal.")
    check_flags(replace=replace, keep_both=keep_both)
    is_read = not (in_bulk or unattended)
    with ws.writing():
        items = _chosen(ws, queue.in_proposal(queue.everything(ws), proposal), ids)
        unread = {}
        if not is_read:
            unread = _unread(ws, items, in_bulk=in_bulk or not sign, by_person=sign)
        items = [item for item in items if item.key not in unread]
        verdicts = accepting(ws, items, replace=replace, keep_both=keep_both, in_bulk=in_bulk)
        result = apply(ws, verdicts, atomic=is_read, dry_run=dry_run, sign=sign)
    result.refused[:0] = unread.values()
    if in_bulk:
        result.accepted = [item for item in result.accepted if item.state != "settled"]
    return result


def check_flags(*, replace: bool, keep_both: bool) -> None:
    if replace and keep_both:
        raise UsageError("--replace and --keep-both are opposites: choose one.")


def accepting(
    ws: Workspace, items: list[Item], *, replace: bool, keep_both: bool, in_bulk: bool = False
) -> list[Verdict]:
    """A verdict to accept each change, as `--replace` or `--keep-both` would have it."""
    if not (replace or keep_both):
        return [Verdict(item, "accept") for item in items]
    snapshot = ws.trusted() if ws.trust.workflow == "pull-request" else ws.snapshot(ws.head)
    annotator = Annotator(ws, queue.waiting(ws), snapshot, None)
    verdicts = []
    for item in items:
        verdict = Verdict(item, "accept")
        if item.action != "remove" and item.state != "settled":
            related = annotator.matches(item.learning)
            if keep_both:
                verdict = keeping_both(verdict, related)
            elif not in_bulk or any(match.state == "accepted" for match in related):
                verdict = replacing(verdict, related)
        verdicts.append(verdict)
    return verdicts


def _unread(
    ws: Workspace, items: list[Item], *, in_bulk: bool, by_person: bool
) -> dict[queue.Key, Refusal]:
    refusals = {}
    if in_bulk:
        items = with_contradicted_lines(ws, items)
    for item in items:
        refusal = needs_reading(item, in_bulk=in_bulk)
        # With no model, such a rule is the person's own sentence, and a commit is on its way out.
        if item.holds_persons_words and not (by_person or item.learning.model):
            refusal = refusal or Refusal(
                item.id, "unseen", "it is in your own words from a session"
            )
        if refusal and item.state != "settled":
            refusals[item.key] = _with_advice(item, refusal)
    return refusals


def _with_advice(item: Item, refusal: Refusal) -> Refusal:
    advice = f"read it, then run `gitlearn accept {item.id}`"
    if masked(item).learning != item.learning:
        advice = "remove the credential and revoke it"
    return dataclasses.replace(refusal, message=f"{refusal.message}: {advice}.")


def _chosen(ws: Workspace, items: list[Item], ids: Sequence[str]) -> list[Item]:
    if not ids:
        return [item for item in items if item.state != "sent"]
    # So that a script, or a person after a crash, can safely run the same command again.
    proposed, head = {item.id for item in items}, ws.snapshot(ws.head)
    there = [id for id in ids if id not in proposed and head.get(id)]
    for id in there:
        ws.note(f"{id} is accepted already.")
    return queue.pick(items, [id for id in ids if id not in there])


def reject(
    ws: Workspace,
    ids: Sequence[str],
    reason: str | None = None,
    *,
    all: bool = False,
    proposal: str | None = None,
    dry_run: bool = False,
) -> list[Item]:
    if bool(ids) == (all or proposal is not None):
        raise UsageError("Name the ids to reject, or give --all or --proposal.")
    storable(reason)
    with ws.writing():
        waiting = [item for item in queue.everything(ws) if item.state != "settled"]
        pending = [item for item in queue.in_proposal(waiting, proposal) if item.state == "pending"]
        items = queue.pick(waiting, ids) if ids else pending
        verdicts = [Verdict(item, "reject", reason=reason) for item in items]
        return apply(ws, verdicts, dry_run=dry_run).rejected
