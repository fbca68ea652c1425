"""Carrying out verdicts. Every way of reviewing ends here."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gitlearn.adapters.git import checkout, refs, worktree
from gitlearn.core import trailers
from gitlearn.core.constants import SOURCES
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import PullResult
from gitlearn.core.layout import SHARED, file_for
from gitlearn.core.model import Change, Learning
from gitlearn.stores.learnings import changesets, pins, proposals, queue
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import ledger, sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import QUOTATIONS
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import personal
from gitlearn.workflows.lint import linter
from gitlearn.workflows.review.verdict import Choice, Refusal, ReviewResult, Verdict

# The changes that each accepted item makes. Its own comes last.
Plan = dict[queue.Key, list[Change]]


def apply(
    ws: Workspace,
    verdicts: Sequence[Verdict],
    *,
    commit: bool = True,
    atomic: bool = False,
    dry_run: bool = False,
    sign: bool = True,
) -> ReviewResult:
    """What is accepted goes into one commit or, without `commit`, is made ready for `pr`.

    A change that fails lint stays pending and is reported. With `atomic` it is an error instead,
    and nothing is accepted. Without `sign`, nobody is named as the reviewer.
    """
    chosen: dict[Choice, list[Verdict]] = defaultdict(list)
    for verdict in verdicts:
        chosen[verdict.choice].append(verdict)
    result = ReviewResult()
    with ws.writing():
        if not dry_run:
            _amend_proposals(ws, [verdict for verdict in chosen["skip"] if verdict.edited])
            _make_personal(ws, chosen["personal"], result)
        result.rejected = _reject(ws, chosen["reject"], dry_run)
        rejected = {item.key for item in result.rejected}
        accepted = [verdict for verdict in chosen["accept"] if verdict.item.key not in rejected]
        if accepted and commit:
            _accept(ws, accepted, result, atomic=atomic, dry_run=dry_run, sign=sign)
        elif accepted:
            result.accepted = [replace(each.item, learning=each.learning) for each in accepted]
            result.replaced = [old.id for verdict in accepted for old in verdict.replaces]
            if not dry_run:
                result.to_send = _amend_proposals(ws, accepted)
    return result


def refusals(ws: Workspace, verdicts: Sequence[Verdict]) -> list[Refusal]:
    """The accepted changes that lint would fail. Nothing is applied."""
    base = ws.trust.commit if ws.trust.workflow == "pull-request" else ws.head
    plan = {each.item.key: each.changes() for each in verdicts if each.choice == "accept"}
    _, errors = _passing(ws, plan, base)
    return [Refusal(id, error.code, error.problem) for (_, id), error in errors.items()]


def _accept(
    ws: Workspace,
    verdicts: list[Verdict],
    result: ReviewResult,
    *,
    atomic: bool,
    dry_run: bool,
    sign: bool,
) -> None:
    person = refs.identity(ws.git)
    branch = _branch(ws)
    # An accept that was interrupted may have committed a change, and left it in its proposal.
    done = [verdict.item for verdict in verdicts if verdict.item.state == "settled"]
    verdicts = [verdict for verdict in verdicts if verdict.item.state != "settled"]

    plan: Plan = {}
    errors = pins.lost(ws, [verdict.item for verdict in verdicts])
    for verdict in verdicts:
        item, changes = verdict.item, verdict.changes()
        # Signing a hand edit would rewrite the file that the person has just saved.
        is_as_saved = item.state == "uncommitted" and changes == [item.change]
        if sign and not is_as_saved:
            changes[-1] = changes[-1].amended(reviewer=person.name)
        if item.key not in errors:
            plan[item.key] = changes
    plan, failures = _passing(ws, plan, ws.head)
    for (_, id), error in (errors | failures).items():
        if atomic:
            raise GitlearnError(error.code, f"{id} was not accepted: {error.problem}", error.advice)
        result.refused.append(Refusal(id, error.code, error.message))

    taken = [verdict for verdict in verdicts if verdict.item.key in plan]
    result.accepted += done
    for verdict in taken:
        *retirements, own = plan[verdict.item.key]
        result.accepted.append(replace(verdict.item, learning=own.learning))
        result.replaced += [change.id for change in retirements]
        if verdict.item.state == "sent":
            ws.note(f"{own.id} is in your pull request too, and stays there.")
    if dry_run:
        return
    result.commit = _commit(ws, plan, taken, done, str(person) if sign else None)
    if taken and ws.default_branch not in (None, branch):
        where = "only on this branch" if ws.trust.workflow == "local" else "for no agent"
        ws.note(f"This holds {where} until {branch} is merged into {ws.default_branch}.")


def _branch(ws: Workspace) -> str:
    branch = checkout.writable_branch(ws.git).removeprefix("refs/heads/")
    if ws.trust.workflow == "pull-request" and branch == ws.default_branch:
        raise GitlearnError(
            "pull-request",
            f"Rules reach {branch} by pull request in this repository: run `gitlearn pr`, "
            "which takes ids, --replace and --keep-both too.",
        )
    return branch


def _passing(
    ws: Workspace, plan: Plan, base: str | None
) -> tuple[Plan, dict[queue.Key, GitlearnError]]:
    """The changes that apply to a commit and pass lint there, and why each other does not.

    Of two that clash, the first stays.
    """
    errors: dict[queue.Key, GitlearnError] = {}
    head = ws.snapshot(base)
    plan = {key: changesets.relocated(changes, head) for key, changes in plan.items()}
    files = changesets.committed_files(ws.git, base, _all_changes(plan))
    while plan:
        try:
            overlay = changesets.editor(_all_changes(plan))(files)
            failures = linter.failures(ws, ws.snapshot(base, overlay), _all_changes(plan))
            failed = {(name, id): failures[id] for name, id in plan if id in failures}
        except GitlearnError:
            failed = _inapplicable(plan, files)
            if not failed:
                raise
        if not failed:
            break
        errors |= failed
        plan = {key: changes for key, changes in plan.items() if key not in failed}
    return plan, errors


def _inapplicable(plan: Plan, files: dict[str, bytes]) -> dict[queue.Key, GitlearnError]:
    files = dict(files)
    errors = {}
    for key, changes in plan.items():
        try:
            for path, data in changesets.editor(changes)(files).items():
                files[path] = data or b""
        except GitlearnError as error:
            errors[key] = error
    return errors


def _all_changes(plan: Plan) -> list[Change]:
    return [change for changes in plan.values() for change in changes]


def _commit(
    ws: Workspace, plan: Plan, verdicts: list[Verdict], done: list[Item], reviewer: str | None
) -> str | None:
    items = [verdict.item for verdict in verdicts]

    def settle() -> None:
        _settle_sent(ws, items, "accepted")
        proposals.settle(ws, {item.key for item in items + done})

    changes = _all_changes(plan)
    if not changes:
        settle()
        return None
    evidence = outgoing_evidence(ws, items, {v.item.key for v in verdicts if v.with_quotation})
    agents = {item.agent for item in items}
    agent = agents.pop() if len(agents) == 1 else None
    message = trailers.compose(changes, evidence, agent, reviewer)
    # A person's own title, spacing and spelling go in with their entries.
    by_hand = {item.learning.file for item in items if item.state == "uncommitted"}
    edit = changesets.editor_keeping(changes, worktree.as_committed(ws.git, sorted(by_hand)))
    also = pins.amendments(ws, items, changes)
    paths = [*changesets.paths_of(changes), *also]
    return checkout.commit(ws.git, paths, changesets.amending(edit, also), message, settle)


def outgoing_evidence(ws: Workspace, items: list[Item], seen: set[queue.Key]) -> dict[str, str]:
    """By id, the evidence for a commit's message. A quotation that nobody saw stays here."""
    evidence = {}
    for item in items:
        if item.quotation and item.key not in seen:
            QUOTATIONS.put(ws.folder, item.id, item.quotation)
        elif item.evidence:
            evidence[item.id] = item.evidence
    return evidence


def _amend_proposals(ws: Workspace, verdicts: list[Verdict]) -> list[str]:
    """Write the reviewer's edits into the proposals, and return every change's handle."""
    handles = []
    amended: dict[str, list[list[Change]]] = defaultdict(list)
    for verdict in verdicts:
        item, changes = verdict.item, verdict.changes()
        name = item.proposal or proposals.create(ws, "edit", changes, {}).name
        if item.proposal and changes != [item.change]:
            amended[name].append(changes)
        handles += [f"{change.id}@{name}" for change in changes]
    for name, groups in amended.items():
        proposals.amend(ws, name, *groups)
    return handles


def _settle_sent(ws: Workspace, items: list[Item], result: PullResult) -> None:
    """Record a verdict on sent changes, so that `sync` does not look for one on their branch."""
    keys = {item.key for item in items if item.state == "sent"}
    if keys:
        sent = [s for s in sendings.load(Events(ws)) if s.key in keys and s.result is None]
        ledger.record(ws, [sending.settled(result) for sending in sent])


def _reject(ws: Workspace, verdicts: list[Verdict], dry_run: bool) -> list[Item]:
    """Record each rejection in the ledger, so that agents do not propose the same again."""
    if not verdicts:
        return []
    person = refs.identity(ws.git)
    verdicts = verdicts + _needless_retirements(ws, verdicts)
    items = [verdict.item for verdict in verdicts]
    if dry_run:
        return items
    events = []
    for verdict in verdicts:
        event = sendings.rejection(verdict.item.change, verdict.reason or None, person.name)
        event.data["proposal"] = verdict.item.proposal
        events.append(event)
    ledger.record(ws, events)
    _settle_sent(ws, items, "rejected")
    proposals.settle(ws, {item.key for item in items})
    ledger.flush(ws)
    for item in items:
        if item.state == "uncommitted":
            file = item.learning.file
            ws.note(f"{file} is left as it is: undo the edit there if you want it gone.")
        elif item.state == "sent":
            ws.note(f"{item.id} is still in its pull request: the next `gitlearn pr` takes it out.")
    return items


def _needless_retirements(ws: Workspace, rejections: list[Verdict]) -> list[Verdict]:
    """A rule that was to make way for a rejected one stays, so its retirement is rejected too."""
    reasons = {}
    for verdict in rejections:
        for id in verdict.item.learning.derived_from:
            reasons[verdict.item.proposal, id] = verdict.reason
    for verdict in rejections:
        reasons.pop(verdict.item.key, None)
    if not reasons:
        return []
    removals = [item for item in queue.waiting(ws) if item.action == "remove"]
    return [Verdict(i, "reject", reason=reasons[i.key]) for i in removals if i.key in reasons]


@dataclass
class _Added:
    proposed: list[Learning]


def _make_personal(ws: Workspace, verdicts: list[Verdict], result: ReviewResult) -> None:
    for verdict in verdicts:
        try:
            _add_personal_rule(ws, verdict.learning)
        except GitlearnError as error:
            result.refused.append(Refusal(verdict.item.id, error.code, error.message))
        else:
            proposals.settle(ws, {verdict.item.key})
            result.personal.append(verdict.item.id)


def _add_personal_rule(ws: Workspace, rule: Learning) -> None:
    mine = replace(
        rule,
        file=file_for(SHARED, rule.title, rule.id),
        paths=rule.scope,
        source="manual",
        confidence=SOURCES["manual"],
        ref=None,
    )

    def add(own: Workspace) -> _Added:
        item = Item.of(Change(None, mine), "pending")
        result = apply(own, [Verdict(item, "accept")])
        for refusal in result.refused:
            if refusal.reason != "duplicate":
                raise personal.not_kept(mine)
        return _Added([item.learning for item in result.accepted])

    personal.change(ws, add)
