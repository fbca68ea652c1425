"""Accepting and rejecting changes."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gitlearn.adapters.git import checkout, refs, worktree
from gitlearn.core import events, trailers
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.model import Change, Learning
from gitlearn.stores.learnings import changesets, pins, proposals, queue
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import ledger, sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import flags_of, storable
from gitlearn.workflows.lint import linter
from gitlearn.workflows.review.listing import Annotator, masked

Plan = dict[queue.Key, list[Change]]


@dataclass(frozen=True)
class Refusal:
    id: str
    reason: str
    message: str


@dataclass(frozen=True)
class Answer:
    """A reviewer's yes: the learning as they would have it, and those that it replaces."""

    learning: Learning
    replaces: list[Learning] = field(default_factory=list)

    def changes(self, item: Item) -> list[Change]:
        own = item.change if item.action == "remove" else Change(item.before, self.learning)
        return [*(Change(old, None) for old in self.replaces), own]


@dataclass
class Verdict:
    commit: str | None = None
    accepted: list[Item] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)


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
    answers: Mapping[str, Answer] | None = None,
) -> Verdict:
    """Commit changes on the current branch. Named ones go together or not at all.

    With `all`, `proposal` or `unattended`, whatever fails lint or is flagged stays pending and is
    reported. So does what fails lint among `answers`, a reviewer's by each change's handle.
    """
    all = all or proposal is not None
    if bool(ids) == all:
        raise UsageError("Name the ids to accept, or give --all or --proposal.")
    check_answer(replace=replace, keep_both=keep_both)
    person = refs.identity(ws.git)
    with ws.writing():
        branch = _branch(ws)
        items = queue.in_proposal(queue.everything(ws), proposal)
        chosen = _chosen(ws, items, ids)
        done = [item for item in chosen if item.state == "settled"]
        chosen = [item for item in chosen if item.state != "settled"]

        verdict = Verdict(accepted=[] if all else done)
        plan: Plan = {}
        for item in chosen:
            if (all or unattended) and (refusal := _needs_reading(item, bulk=all)):
                verdict.refused.append(refusal)
                continue
            if answers:
                changes = answers[item.handle].changes(item)
            else:
                changes = resolved(ws, item, replace=replace, keep_both=keep_both, lenient=all)
            # Signing a hand edit would rewrite the file that the person has just saved.
            if sign and not (item.state == "uncommitted" and changes == [item.change]):
                changes[-1] = changes[-1].amended(reviewer=person.name)
            plan[item.key] = changes
        plan, errors = _passing(ws, plan, ws.head)
        for id, error in errors:
            if not (all or unattended or answers):
                problem = f"{id} was not accepted: {error.problem}"
                raise GitlearnError(error.code, problem, error.advice)
            verdict.refused.append(Refusal(id, error.code, error.message))

        taken = [item for item in chosen if item.key in plan]
        verdict.accepted += [
            dataclasses.replace(item, learning=plan[item.key][-1].learning) for item in taken
        ]
        verdict.replaced = [change.id for changes in plan.values() for change in changes[:-1]]
        if not dry_run:
            verdict.commit = _commit(ws, plan, taken, done, str(person) if sign else None)
        for item in (item for item in taken if item.state == "sent"):
            ws.note(f"{item.id} is in your pull request too, and stays there.")
        if taken and not dry_run and ws.default_branch not in (None, branch):
            holds = "only on this branch" if ws.trust.workflow == "local" else "for no agent"
            ws.note(f"This holds {holds} until {branch} is merged into {ws.default_branch}.")
        return verdict


def refusals(ws: Workspace, items: list[Item], answers: Mapping[str, Answer]) -> list[Refusal]:
    """Those of a reviewer's answers that lint would fail."""
    base = ws.trust.commit if ws.trust.workflow == "pull-request" else ws.head
    plan = {item.key: answers[item.handle].changes(item) for item in items}
    return [Refusal(id, error.code, error.problem) for id, error in _passing(ws, plan, base)[1]]


def prepare(ws: Workspace, items: list[Item], answers: Mapping[str, Answer]) -> list[str]:
    """Write a reviewer's answers into the proposals for `pr`, and return what to send."""
    handles = []
    amended: dict[str, list[list[Change]]] = defaultdict(list)
    for item in items:
        changes = answers[item.handle].changes(item)
        name = item.proposal or proposals.create(ws, "edit", changes, {}).name
        if item.proposal and changes != [item.change]:
            amended[name].append(changes)
        handles += [f"{change.id}@{name}" for change in changes]
    for name, groups in amended.items():
        proposals.amend(ws, name, *groups)
    return handles


def check_answer(*, replace: bool, keep_both: bool) -> None:
    if replace and keep_both:
        raise UsageError("--replace and --keep-both are opposite answers: choose one.")


def _needs_reading(item: Item, *, bulk: bool) -> Refusal | None:
    flags = flags_of(item.learning) if item.action != "remove" else []
    if not flags and bulk and item.binds_anew and not item.is_typed:
        why = f"it would refuse an agent's actions: read it, then run `gitlearn accept {item.id}`."
        return Refusal(item.id, "enforce", why)
    if not flags:
        return None
    advice = f"read it, then run `gitlearn accept {item.id}`"
    if masked(item).learning != item.learning:
        advice = "remove the credential and revoke it"
    return Refusal(item.id, "unsafe", f"it {flags[0]}: {advice}.")


def _chosen(ws: Workspace, items: list[Item], ids: Sequence[str]) -> list[Item]:
    if not ids:
        return [item for item in items if item.state != "sent"]
    # So that a script, or a person after a crash, can safely run the same command again.
    proposed, head = {item.id for item in items}, ws.snapshot(ws.head)
    there = [id for id in ids if id not in proposed and head.get(id)]
    for id in there:
        ws.note(f"{id} is accepted already.")
    return queue.pick(items, [id for id in ids if id not in there])


def _branch(ws: Workspace) -> str:
    branch = checkout.writable_branch(ws.git).removeprefix("refs/heads/")
    if ws.trust.workflow == "pull-request" and branch == ws.default_branch:
        raise GitlearnError(
            "pull-request",
            f"Learnings reach {branch} by pull request in this repository: run `gitlearn pr`, "
            "which takes ids, --replace and --keep-both too.",
        )
    return branch


def resolved(
    ws: Workspace, item: Item, *, replace: bool, keep_both: bool, lenient: bool = False
) -> list[Change]:
    """A change together with the reviewer's answer to what it relates to. It comes last."""
    if not (replace or keep_both) or item.action == "remove":
        return [item.change]
    snapshot = ws.trusted() if ws.trust.workflow == "pull-request" else ws.snapshot(ws.head)
    known = Annotator(ws, queue.waiting(ws), snapshot, None).matches(item.learning)
    states = ("accepted", "pending", "sent") if keep_both else ("accepted",)
    matches = [match for match in known if match.state in states]
    if keep_both:
        ids = [match.learning.id for match in matches]
        return [item.change.amended(distinct=list(dict.fromkeys(item.learning.distinct + ids)))]
    if not matches and not lenient:
        message = f"{item.id} relates to no accepted learning: leave out --replace."
        raise GitlearnError("unrelated", message)
    old = [match.learning for match in matches if match.relation.sure or match is matches[0]]
    sources = list(dict.fromkeys(item.learning.derived_from + [learning.id for learning in old]))
    return [
        *(Change(learning, None) for learning in old),
        item.change.amended(derived_from=sources),
    ]


def _passing(
    ws: Workspace, plan: Plan, base: str | None
) -> tuple[Plan, list[tuple[str, GitlearnError]]]:
    """The changes that apply to a commit and pass lint there, and by id why each other does not.

    Of two that clash, the first stays.
    """
    refused = []
    head = ws.snapshot(base)
    plan = {key: changesets.relocated(changes, head) for key, changes in plan.items()}
    files = changesets.committed_files(ws.git, base, _flat(plan))
    while plan:
        try:
            overlay = changesets.editor(_flat(plan))(files)
            failures = linter.failures(ws, ws.snapshot(base, overlay), _flat(plan))
            blamed = {key: failures[key[1]] for key in plan if key[1] in failures}
        except GitlearnError:
            blamed = _inapplicable(plan, files)
            if not blamed:
                raise
        if not blamed:
            break
        refused += [(id, error) for (_, id), error in blamed.items()]
        plan = {key: changes for key, changes in plan.items() if key not in blamed}
    return plan, refused


def _inapplicable(plan: Plan, files: dict[str, bytes]) -> dict[queue.Key, GitlearnError]:
    files, blamed = dict(files), {}
    for key, changes in plan.items():
        try:
            files.update({p: data or b"" for p, data in changesets.editor(changes)(files).items()})
        except GitlearnError as error:
            blamed[key] = error
    return blamed


def _flat(plan: Plan) -> list[Change]:
    return [change for changes in plan.values() for change in changes]


def _commit(
    ws: Workspace, plan: Plan, taken: list[Item], done: list[Item], reviewer: str | None
) -> str | None:
    keys = {item.key for item in taken + done}

    def settle() -> None:
        _withdraw(ws, taken, "accepted")
        proposals.settle(ws, keys)

    changes = _flat(plan)
    if not changes:
        settle()
        return None
    evidence = {item.id: item.evidence for item in taken if item.evidence}
    agents = {item.agent for item in taken}
    message = trailers.compose(
        changes, evidence, agents.pop() if len(agents) == 1 else None, reviewer
    )
    # A person's own title, spacing and spelling go in with their entries.
    by_hand = {item.learning.file for item in taken if item.state == "uncommitted"}
    edit = changesets.editor_keeping(changes, worktree.as_committed(ws.git, sorted(by_hand)))
    also = pins.amendments(ws, taken, changes)
    paths = [*changesets.paths_of(changes), *also]
    return checkout.commit(ws.git, paths, changesets.amending(edit, also), message, settle)


def _withdraw(ws: Workspace, items: list[Item], result: events.PullResult) -> None:
    """A verdict given here on something sent is no sign of what its pull request did."""
    if keys := {item.key for item in items if item.state == "sent"}:
        sent = [s for s in sendings.load(Events(ws)) if s.key in keys and s.result is None]
        ledger.record(ws, [sending.settled(result) for sending in sent])


def reject(
    ws: Workspace,
    ids: Sequence[str],
    reason: str | None = None,
    *,
    all: bool = False,
    proposal: str | None = None,
    dry_run: bool = False,
) -> list[Item]:
    """Record a rejection in the ledger, so that `auto` does not propose the same again."""
    if bool(ids) == (all or proposal is not None):
        raise UsageError("Name the ids to reject, or give --all or --proposal.")
    storable(reason)
    person = refs.identity(ws.git)
    with ws.writing():
        waiting = [item for item in queue.everything(ws) if item.state != "settled"]
        pending = [i for i in queue.in_proposal(waiting, proposal) if i.state == "pending"]
        items = queue.pick(waiting, ids) if ids else pending
        # What was to make way for a rejected learning stays.
        replaced = {(i.proposal, id) for i in items if i.proposal for id in i.learning.derived_from}
        replaced -= {item.key for item in items}
        items += [i for i in waiting if i.action == "remove" and i.key in replaced]
        if dry_run:
            return items
        events = [sendings.rejection(item.change, reason or None, person.name) for item in items]
        for event, item in zip(events, items, strict=True):
            event.data["proposal"] = item.proposal
        ledger.record(ws, events)
        _withdraw(ws, items, "rejected")
        proposals.settle(ws, {item.key for item in items})
        ledger.flush(ws)
    for item in items:
        if item.state == "uncommitted":
            ws.note(
                f"{item.learning.file} is left as it is: undo the edit there if you want it gone."
            )
        elif item.state == "sent":
            ws.note(f"{item.id} is still in its pull request: the next `gitlearn pr` takes it out.")
    return items
