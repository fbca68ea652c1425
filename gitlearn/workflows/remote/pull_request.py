"""Sending changes for review on one rolling branch per person."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from gitlearn.adapters.forges import detect
from gitlearn.adapters.forges.forge import PullRequest
from gitlearn.adapters.forges.lookup import forge_of
from gitlearn.adapters.git import refs, remote
from gitlearn.adapters.git.runner import GitError
from gitlearn.core import events
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.model import Change
from gitlearn.core.text import count, now, timestamp
from gitlearn.stores.learnings import in_force, queue
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import ledger, sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.sendings import Sending
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.remote import description, sync
from gitlearn.workflows.remote.destination import branch_of, destination, fall_back_to_origin
from gitlearn.workflows.remote.rolling_branch import WITHDRAWAL, RollingBranch
from gitlearn.workflows.remote.settling import is_in
from gitlearn.workflows.review import accept_reject, listing
from gitlearn.workflows.review.apply import apply, outgoing_evidence

PUSH_TRIES = 3


@dataclass
class Sent:
    branch: str
    url: str | None = None
    sent: list[str] = field(default_factory=list)
    # What the person must still do, where no pull request could be opened for them.
    next_step: str | None = None


def send(
    ws: Workspace,
    ids: Sequence[str] = (),
    *,
    replace: bool = False,
    keep_both: bool = False,
    dry_run: bool = False,
    seen: Collection[str] = (),
    with_quotation: Collection[str] = (),
) -> Sent:
    """Replay changes onto the remote's default branch, so that no feature commit rides along.

    Without `ids`, what a person said in a session goes only if its handle is in `seen`. A
    proposal's quotation goes only if its handle is in `with_quotation`.
    """
    name = remote.require(ws.remote)
    branch = branch_of(ws)
    accept_reject.check_flags(replace=replace, keep_both=keep_both)
    named = _named(ws, ids, has_flag=replace or keep_both)
    verdicts = accept_reject.accepting(ws, named, replace=replace, keep_both=keep_both)
    prepared = apply(ws, verdicts, commit=False, dry_run=dry_run)
    if dry_run and ids:
        return Sent(branch, sent=prepared.replaced + [item.id for item in prepared.accepted])
    handles = set(prepared.to_send) if ids else None
    if dry_run:
        return Sent(branch, sent=[item.id for item in _chosen(ws, None, seen)])
    tries_left = PUSH_TRIES
    while True:
        tips = sync.fetch(ws)
        if "gitlearn" in tips:
            problem = f"A branch called gitlearn on the remote keeps git from making {branch}"
            raise GitlearnError("push", problem, "rename or delete that branch")
        if branch in tips:
            remote.deepen_to_fork(ws.git, name, sync.require_default(ws), tips[branch])
        sync.settle(ws, tips)
        tries_left -= 1
        try:
            with ws.writing():
                items = _chosen(ws, handles, seen)
                sent = _send(ws, branch, tips.get(branch), items, with_quotation)
                in_force.use_locally(ws, [item.handle for item in items if ids or item.is_typed])
                return sent
        except GitError as error:
            if remote.was_refused(error) and fall_back_to_origin(ws):
                continue
            if tries_left <= 0 or not remote.lost_race(error):
                advice = "Nothing is lost: fix that and run `gitlearn pr` again."
                raise GitlearnError("push", f"{error.message.rstrip('.')}. {advice}") from None


def _named(ws: Workspace, ids: Sequence[str], *, has_flag: bool) -> list[Item]:
    """Those of the named changes that are still to be sent."""
    if has_flag and not ids:
        raise UsageError("--replace and --keep-both are for particular changes: name their ids.")
    items = queue.everything(ws)
    edits = sum(item.state == "uncommitted" for item in items)
    if edits and not ids:
        ws.note(f"{count(edits, 'uncommitted change')} left out: `gitlearn pr ID` sends one.")
    named = queue.pick(items, ids)
    sent = next((item.id for item in named if item.state == "sent"), None)
    if has_flag and sent:
        raise GitlearnError(
            "sent",
            f"{sent} is in your pull request already: `gitlearn retire` the other rule and "
            f"run `gitlearn pr`, or add `distinct:ID` to {sent} on your branch.",
        )
    return [item for item in named if item.state in ("pending", "uncommitted")]


def unsent(ws: Workspace, ids: Sequence[str]) -> list[Item]:
    """The pending proposals that `ids` name, or all of them."""
    items = queue.pick(queue.everything(ws), ids) if ids else queue.proposed(ws)
    return [item for item in items if item.state == "pending"]


def _chosen(ws: Workspace, handles: set[str] | None, seen: Collection[str]) -> list[Item]:
    pending = unsent(ws, ())
    if handles is not None:
        return [item for item in pending if item.handle in handles]
    unseen = {i.handle for i in pending if i.holds_persons_words and i.handle not in seen}
    if unseen:
        ws.note(
            f"Left out {count(len(unseen), 'proposal')} made of your words in a session. "
            "To read and send them, run `gitlearn review` in a terminal."
        )
    return [item for item in pending if item.handle not in unseen]


def _send(
    ws: Workspace, branch: str, tip: str | None, items: list[Item], with_quotation: Collection[str]
) -> Sent:
    default, pulls = sync.require_default(ws), sync.pulls_of(ws, branch)
    place = branch, destination(ws).fork
    earlier = [s for s in sendings.load(Events(ws)) if (s.branch, s.fork) == place]
    awaited = any(sending.result is None for sending in earlier)
    rolling = RollingBranch(ws, default, tip)
    if tip and (awaited or not _has_ended(ws, tip, default, pulls)):
        rolling.leave_dropped_history(earlier)
        withdrawn = _withdrawn(ws, rolling.head, default, earlier)
        if withdrawn:
            rolling.commit(withdrawn, WITHDRAWAL)
            ws.note(f"Taking {count(len(withdrawn), 'rejected change')} out of {branch}.")
        rolling.catch_up(items)
        # With nothing new to push, the pull request may still need opening.
        unfinished = awaited or bool(withdrawn)
    else:
        rolling.restart(earlier, pulls)
        unfinished = False
    seen = {item.key for item in items if item.handle in with_quotation}
    sent = rolling.replay(items, outgoing_evidence(ws, items, seen))
    if not (sent or unfinished) or rolling.head == default:
        return Sent(branch)

    on_branch = description.changes_on(ws, rolling.head, default)
    description.note_doubts(ws, on_branch, {item.id for item in sent})
    title, body = description.title_and_body(ws, on_branch)
    try:
        output = _push(ws, rolling.head, branch, tip, title, body) if rolling.head != tip else ""
    except GitError as error:
        if not (tip and remote.forbids_force(error) and rolling.build_on(tip, earlier)):
            raise
        output = _push(ws, rolling.head, branch, tip, title, body)
    _record(ws, sent, branch, rolling.head, pulls)
    result = Sent(branch, sent=[item.id for item in sent])
    _open_pull(ws, result, title, body, output)
    return result


def _record(
    ws: Workspace, items: list[Item], branch: str, commit: str, pulls: list[PullRequest]
) -> None:
    # Which pull request holds these: the open one, or else the first to be opened from now on.
    after_pull = max((pull.number for pull in pulls if pull.state != "open"), default=0)
    at, fork = timestamp(now()), destination(ws).fork
    sent = [
        events.sent(
            item.id,
            sendings.pack(item.change),
            proposal=item.proposal,
            branch=branch,
            commit=commit,
            after_pull=after_pull,
            at=at,
            base=ws.default_commit,
            fork=fork,
        )
        for item in items
    ]
    ledger.record(ws, sent)
    ledger.flush(ws)


def _withdrawn(ws: Workspace, tip: str, default: str, earlier: list[Sending]) -> list[Change]:
    """What undoes the changes on the branch that have been rejected here since they were sent."""
    rejected = {sending.event.subject for sending in earlier if sending.result == "rejected"}
    rejected -= {sending.event.subject for sending in earlier if sending.result is None}
    on_branch = listing.on_ref(ws, tip, default) if rejected else []
    return [Change(item.change.after, item.before) for item in on_branch if item.id in rejected]


def _has_ended(ws: Workspace, tip: str, default: str, pulls: list[PullRequest]) -> bool:
    """Whether a branch that still exists is what a merged or closed pull request left behind."""
    if refs.is_ancestor(ws.git, tip, default):
        return True
    if pulls and (pulls[0].state == "open" or pulls[0].head_sha == tip):
        return pulls[0].state != "open"
    landed = ws.snapshot(default)
    return any(is_in(item.change, landed) for item in listing.on_ref(ws, tip, default))


def _push(ws: Workspace, head: str, branch: str, tip: str | None, title: str, body: str) -> str:
    where, forge = destination(ws), forge_of(ws.git, ws.remote)
    replacing = tip if tip and not refs.is_ancestor(ws.git, tip, head) else None
    if forge and forge.address.kind == "gitlab" and not forge.has_token:
        options = detect.gitlab_push_options(ws.default_branch or "", title, body)
        if where.fork:
            options.append(f"merge_request.target_project={forge.address.path}")
        try:
            return remote.push(ws.git, where.remote, head, branch, options, replacing)
        except GitError as error:
            if "push options" not in error.stderr:
                raise
    return remote.push(ws.git, where.remote, head, branch, [], replacing)


def _open_pull(ws: Workspace, result: Sent, title: str, body: str, push_output: str) -> None:
    base, fork = ws.default_branch or "", destination(ws).fork
    forge = forge_of(ws.git, ws.remote)
    if forge and forge.has_token:
        try:
            result.url = forge.publish(result.branch, base, title, body, fork).url
        except GitlearnError as error:
            advice = f"{result.branch} is pushed: run `gitlearn pr` again to finish."
            raise GitlearnError(error.code, f"{error.message} {advice}") from None
    elif forge and (page := forge.page_to_open(result.branch, base, fork)):
        otherwise = f"{forge.dialect.log_in} and run `gitlearn pr` again"
        result.next_step = f"Open the pull request at {page}, or {otherwise}."
    elif url := re.search(r"https?://\S+/merge_requests/\d+", push_output):
        result.url = url[0]
    else:
        result.next_step = f"If none is open, open a pull request from {result.branch} into {base}."
        if not forge:
            name_it = "`git config gitlearn.forge github` (or gitlab, or gitea)"
            result.next_step += f" {name_it} lets `pr` open it."
