"""Sending changes for review on one rolling branch per person."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gitlearn.adapters import forge
from gitlearn.adapters.git import objects, refs, remote
from gitlearn.adapters.git.runner import GitError
from gitlearn.adapters.github import PullRequest
from gitlearn.core import trailers
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import Event, digest, new_event
from gitlearn.core.model import Change
from gitlearn.core.text import count, now, one_line, slug, timestamp
from gitlearn.stores import collections, ledger, sendings
from gitlearn.stores.events import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import queue, review, sync
from gitlearn.workflows.queue import Item
from gitlearn.workflows.table import change_table

PUSH_TRIES = 3
_FOOTER = (
    "To reword a learning, edit its file and keep its id. To reject one, delete its file from this "
    "branch: once this is merged, agents will not propose it again."
)


@dataclass
class Sent:
    branch: str
    url: str | None = None
    sent: list[str] = field(default_factory=list)
    # What the person must still do, where no pull request could be opened for them.
    next_step: str | None = None


def branch_of(ws: Workspace) -> str:
    person = refs.identity(ws.git)
    chosen = ws.git.setting("person", "GITLEARN_PERSON")
    # A name in another script has no slug, and two people may share a name.
    name = slug(chosen or person.name) or slug(person.email.partition("@")[0])
    return f"gitlearn/{name or digest(str(person), digits=8)}"


def send(ws: Workspace, ids: Sequence[str] = (), *, dry_run: bool = False) -> Sent:
    """Replay changes onto the remote's default branch, so that no feature commit rides along."""
    sync.require_remote(ws)
    branch = branch_of(ws)
    if dry_run:
        return Sent(branch, sent=[item.id for item in _chosen(ws, ids)])
    for attempt in range(1, PUSH_TRIES + 1):
        tips = sync.fetch(ws)
        sync.settle(ws, tips)
        try:
            with ws.writing():
                return _send(ws, branch, tips.get(branch), _chosen(ws, ids))
        except GitError as error:
            if attempt == PUSH_TRIES or not remote.lost_race(error):
                advice = "Nothing is lost: fix that and run `gitlearn pr` again."
                raise GitlearnError("push", f"{error.message} {advice}") from None
    raise AssertionError("unreachable")


def _chosen(ws: Workspace, ids: Sequence[str]) -> list[Item]:
    items = queue.proposed(ws)
    return [item for item in (queue.pick(items, ids) if ids else items) if item.state == "pending"]


def _send(ws: Workspace, branch: str, tip: str | None, items: list[Item]) -> Sent:
    default = ws.default_commit
    if default is None:
        raise GitlearnError(
            "missing-ref", f"{ws.remote} has no default branch yet: push yours first."
        )
    result, events = Sent(branch), Events(ws)
    earlier = [sending for sending in sendings.load(events) if sending.branch == branch]
    is_open = any(sending.result is None for sending in earlier)
    pulls = sync.pulls_of(ws, branch)
    withdrawn = _withdrawn(ws, tip, default, earlier)
    if not (items or is_open or (withdrawn and not _has_ended(ws, tip, default, pulls))):
        return result

    fresh = tip is None or (not is_open and _has_ended(ws, tip, default, pulls))
    head = (
        _restarted(ws, tip, default)
        if fresh or tip is None
        else _caught_up(ws, tip, default, items)
    )
    if withdrawn and not fresh:
        message = "Withdraw rejected learnings\n"
        head = collections.replay(ws.git, head, withdrawn, message) or head
    head, sent = _replayed(ws, head, items)
    if head == default:
        return result
    title, body = _description(ws, head, default)
    output = _push(ws, head, branch, title, body) if head != tip else ""

    # Which pull request holds these: the open one, or else the first to be opened from now on.
    after_pull = max((pull.number for pull in pulls if pull.state != "open"), default=0)
    at = timestamp(now())
    ledger.record(ws, [_sent_event(item, branch, head, after_pull, at) for item in sent])
    ledger.flush(ws)
    result.sent = [item.id for item in sent]
    _open_pull(ws, result, title, body, output)
    return result


def _sent_event(item: Item, branch: str, commit: str, after_pull: int, at: str) -> Event:
    place = {
        "branch": branch,
        "commit": commit,
        "proposal": item.proposal,
        "after_pull": after_pull,
    }
    return new_event("sent", item.id, {**sendings.pack(item.change), **place}, at=at)


def _withdrawn(
    ws: Workspace, tip: str | None, default: str, earlier: list[sendings.Sending]
) -> list[Change]:
    """What undoes the changes on the branch that have been rejected here since they were sent."""
    sent_at = {sending.event.subject: sending.event.at for sending in earlier}
    refusals = Events(ws).of_type("rejected", map(str, sent_at))
    rejected = {event.subject for event in refusals if event.at > sent_at[event.subject]}
    on_branch = review.on_ref(ws, tip, default) if tip and rejected else []
    return [Change(item.change.after, item.before) for item in on_branch if item.id in rejected]


def _has_ended(ws: Workspace, tip: str | None, default: str, pulls: list[PullRequest]) -> bool:
    """Whether a branch that still exists is what a merged or closed pull request left behind."""
    if tip is None or refs.is_ancestor(ws.git, tip, default):
        return True
    if pulls and (pulls[0].state == "open" or pulls[0].head_sha == tip):
        return pulls[0].state != "open"
    landed = ws.snapshot(default)
    return any(sync.is_in(item.change, landed) for item in review.on_ref(ws, tip, default))


def _restarted(ws: Workspace, tip: str | None, default: str) -> str:
    """The default branch's content, as a descendant of the old tip: nothing is ever overwritten."""
    if tip is None or refs.is_ancestor(ws.git, tip, default):
        return default
    message = f"Start again from {ws.default_branch}\n"
    return objects.write_commit(ws.git, f"{default}^{{tree}}", [default, tip], message)


def _caught_up(ws: Workspace, tip: str, default: str, items: list[Item]) -> str:
    """An edit or removal may be of a learning that arrived after the branch began."""
    there = ws.snapshot(tip)
    if all(item.before is None or there.get(item.id) == item.before for item in items):
        return tip
    if refs.is_ancestor(ws.git, default, tip):
        return tip
    try:
        tree = ws.git.text("merge-tree", "--write-tree", tip, default)
    except GitError:
        # A conflict, or git before 2.38. What then cannot be replayed is reported, and waits.
        return tip
    return objects.write_commit(ws.git, tree, [tip, default], f"Merge {ws.default_branch}\n")


def _replayed(ws: Workspace, head: str, items: list[Item]) -> tuple[str, list[Item]]:
    """One commit for each proposal. A change that does not apply stays pending."""
    sent = []
    there, landed = ws.snapshot(head), ws.snapshot(ws.default_commit)
    for name in dict.fromkeys(item.proposal for item in items):
        group, changes = [], []
        for item in (item for item in items if item.proposal == name):
            present = there.get(item.id)
            if item.before is None and present:
                # An earlier push carried it, and a reviewer may have reworded it since.
                sent.append(item)
            elif item.before and (
                present not in (item.before, item.change.after)
                or not (present or landed.get(item.id))
            ):
                ws.note(
                    f"{item.id} stays pending: "
                    f"it is different on {ws.default_branch} or your branch."
                )
            elif (
                item.before
                and not present
                and not refs.is_ancestor(ws.git, ws.default_commit or "", head)
            ):
                ws.note(f"{item.id} stays pending until your open pull request is merged.")
            else:
                group.append(item)
                changes += collections.relocated([item.change], there)
        if not group:
            continue
        evidence = {item.id: item.evidence for item in group if item.evidence}
        message = trailers.compose(changes, evidence, group[0].agent)
        try:
            head = collections.replay(ws.git, head, changes, message) or head
            sent += group
        except GitlearnError as error:
            if isinstance(error, GitError):
                raise
            ws.note(f"{count(len(group), 'change')} left pending: {error.message}")
    return head, sent


def _description(ws: Workspace, head: str, default: str) -> tuple[str, str]:
    evidence = {item.id: item.evidence for item in queue.proposed(ws)}
    items = [
        replace(item, evidence=evidence.get(item.id)) for item in review.on_ref(ws, head, default)
    ]
    items = review.annotated(ws, items, ws.snapshot(default))
    subject = (
        one_line(items[0].learning.title, 80) if len(items) == 1 else count(len(items), "change")
    )
    return f"Learnings: {subject}", f"{change_table(items)}\n\n{_FOOTER}"


def _push(ws: Workspace, head: str, branch: str, title: str, body: str) -> str:
    name = sync.require_remote(ws)
    if sync.forge_of(ws).kind == "gitlab":
        options = forge.gitlab_push_options(ws.default_branch or "", title, body)
        try:
            return remote.push(ws.git, name, head, branch, [f"--push-option={o}" for o in options])
        except GitError as error:
            if "push options" not in error.stderr:
                raise
    return remote.push(ws.git, name, head, branch, [])


def _open_pull(ws: Workspace, result: Sent, title: str, body: str, push_output: str) -> None:
    base, found = ws.default_branch or "", sync.forge_of(ws)
    github = sync.github_of(ws)
    if github and github.has_token:
        try:
            result.url = github.publish(result.branch, base, title, body).url
        except GitlearnError as error:
            advice = f"{result.branch} is pushed: run `gitlearn pr` again to finish."
            raise GitlearnError(error.code, f"{error.message} {advice}") from None
    elif github:
        page = f"https://{found.host}/{found.path}/compare/{base}...{result.branch}"
        result.next_step = (
            f"Open the pull request at {page}, or set GH_TOKEN and run `gitlearn pr` again."
        )
    elif url := re.search(r"https?://\S+/merge_requests/\d+", push_output):
        result.url = url[0]
    else:
        result.next_step = f"If none is open, open a pull request from {result.branch} into {base}."
