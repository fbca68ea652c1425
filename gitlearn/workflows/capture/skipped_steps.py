"""Making a step of an accepted rule, when a person has to say again that it was left out."""

from __future__ import annotations

from dataclasses import replace

from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import queue
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured, propose, propose_changes


def propose_with_steps(
    ws: Workspace, drafts: list[Draft], options: Options, *, strict: bool = False
) -> Captured:
    """Propose the drafts. One that only repeats a rule gives that rule its `needs` instead."""
    if not drafts:
        return Captured()
    result = propose(ws, drafts, options, strict=strict)
    steps = {one_line(d.body): d for d in drafts if d.needs and d.source != "auto"}
    changes: dict[str, Change] = {}
    evidence = {}
    for skipped in list(result.skipped):
        draft = steps.get(one_line(skipped.text))
        if not (draft and skipped.reason == "duplicate" and skipped.related):
            continue
        rule = ws.trusted(ws.agent(options.agent)).get(skipped.related)
        if rule and rule.id not in changes and _can_become_step(ws, rule, draft.needs):
            changes[rule.id] = Change(rule, _as_step(rule, draft))
            evidence[rule.id] = inputs.quotation(draft.evidence or draft.body)
            result.skipped.remove(skipped)
    edits = list(changes.values())
    # A reviewer must see what it will refuse, so `--accept` does not cover it.
    how = options._replace(accept=False)
    result.absorb(propose_changes(ws, edits, how, kind="capture", evidence=evidence))
    return result


def _can_become_step(ws: Workspace, rule: Learning, needs: list[str]) -> bool:
    """Not if it is enforced already, is changed elsewhere, or a reviewer has declined this."""
    if rule.enforce or rule.shared_from or not rule.active:
        return False
    events = Events(ws)
    if any(item.id == rule.id for item in queue.waiting(ws, events)):
        return False
    for event in events.of_type("rejected"):
        change = sendings.unpack(event) if event.subject == rule.id else None
        if change and not set(change.learning.needs).isdisjoint(needs):
            return False
    return True


def _as_step(rule: Learning, draft: Draft) -> Learning:
    return replace(
        rule,
        needs=draft.needs,
        enforce="once",
        # Its reminders would now mean "not before the step has run".
        commands=draft.commands,
        tools=draft.tools,
        adds=[],
        unless=[],
        paths=rule.paths if rule.paths or rule.folder else draft.paths,
        branches=rule.branches or draft.branches,
    )
