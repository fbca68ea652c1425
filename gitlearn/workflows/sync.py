"""Exchanging with the remote: fetch, settle what was sent, push the ledger."""

from __future__ import annotations

import random
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace

from gitlearn.adapters import forge
from gitlearn.adapters.git import refs, remote
from gitlearn.adapters.git.runner import GitError
from gitlearn.adapters.github import GitHub, PullRequest
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Change
from gitlearn.stores import ledger, proposals, sendings
from gitlearn.stores.events import Events
from gitlearn.stores.sendings import Sending
from gitlearn.stores.snapshot import Snapshot
from gitlearn.stores.workspace import LEDGER_BRANCH, Workspace
from gitlearn.workflows import queue

PUSH_TRIES = 12


@dataclass
class Synced:
    accepted: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    pushed: bool = False


def require_remote(ws: Workspace) -> str:
    if ws.remote is None:
        message = "This repository has no remote: add one with `git remote add origin URL`."
        raise GitlearnError("no-remote", message)
    return ws.remote


def forge_of(ws: Workspace) -> forge.Forge:
    name = require_remote(ws)
    kind = ws.git.setting("forge")
    # The address as written names the forge even when `insteadOf` sends git elsewhere.
    written = forge.detect(ws.git.config.get(f"remote.{name}.url", ""), kind)
    if written.kind != "other":
        return written
    return forge.detect(ws.git.text("remote", "get-url", "--", name), kind)


def github_of(ws: Workspace) -> GitHub | None:
    found = forge_of(ws)
    return GitHub.connect(found, ws.git.setting("githubApi")) if found.kind == "github" else None


def fetch(ws: Workspace) -> dict[str, str]:
    """Fetch the default branch, the ledger and everyone's proposals. Returns the remote's tips."""
    name = require_remote(ws)
    default, tips = remote.list_branches(ws.git, name, "refs/heads/*")
    default = next((b for b in (default, ws.default_branch, "main", "master") if b in tips), None)
    ours = {
        b: tip
        for b, tip in tips.items()
        if b in (default, LEDGER_BRANCH) or b.startswith("gitlearn/")
    }
    prefix = f"refs/remotes/{name}/"
    with ws.writing():
        gone = [
            r for r in ws.refs if r.startswith(prefix + "gitlearn") and r[len(prefix) :] not in tips
        ]
        refs.delete(ws.git, [ref for ref in gone if ref != prefix + str(ws.default_branch)])
        remote.fetch(ws.git, name, list(ours))
        ws.refresh()
        if default and ws.default_branch != default:
            ws.git.run("symbolic-ref", prefix + "HEAD", prefix + default)
    return {b: ws.refs[prefix + b].commit for b in ours if prefix + b in ws.refs}


def sync(ws: Workspace, *, dry_run: bool = False) -> Synced:
    """With `dry_run` it fetches, and reports what it would settle."""
    tips = fetch(ws)
    result = settle(ws, tips, dry_run=dry_run)
    result.pushed = not dry_run and _push_ledger(ws)
    return result


def _push_ledger(ws: Workspace) -> bool:
    name = require_remote(ws)
    for attempt in range(1, PUSH_TRIES + 1):
        with ws.writing():
            theirs = ws.refs.get(ledger.remote_ref(ws))
            if theirs:
                ledger.merge(ws, theirs.commit)
            ledger.flush(ws)
            ours = ledger.tip(ws)
        if ours is None or (theirs and theirs.commit == ours):
            return False
        try:
            remote.push(ws.git, name, ours, LEDGER_BRANCH, [])
            return True
        except GitError as error:
            if attempt == PUSH_TRIES or not remote.lost_race(error):
                raise GitlearnError(
                    "push", f"{error.message} The events are kept here: run `gitlearn sync` again."
                ) from None
        time.sleep(random.uniform(0, min(0.1 * 2**attempt, 3)))
        remote.fetch(ws.git, name, [LEDGER_BRANCH])
    raise AssertionError("unreachable")


def settle(ws: Workspace, tips: dict[str, str], *, dry_run: bool = False) -> Synced:
    """Give a verdict to each sent change whose pull request has ended."""
    result = Synced()
    by_branch: dict[str, list[tuple[Sending, Change]]] = defaultdict(list)
    for sending in sendings.load(Events(ws)) if ws.default_commit else []:
        if sending.result is None and (change := sendings.unpack(sending.event)):
            by_branch[sending.branch].append((sending, change))

    events = []
    for branch, sent in by_branch.items():
        for sending, change, verdict in _verdicts(ws, branch, tips.get(branch), sent):
            getattr(result, verdict).append(change.id)
            events.append(sending.settled(verdict))
            if verdict == "rejected":
                reason = f"left out of the pull request from {branch}"
                events.append(sendings.rejection(change, reason, None, once=sending.event.id))
    if not dry_run:
        with ws.writing():
            ledger.record(ws, events)
            done = {item.key for item in queue.proposed(ws) if item.state == "settled"}
            if done:
                proposals.settle(ws, done)
    return result


def is_in(change: Change, snapshot: Snapshot) -> bool:
    """Whether a change is there by id, however it was reworded."""
    present = snapshot.get(change.id)
    if change.after is None:
        return present is None
    if present is None or change.before is None:
        return present is not None
    return replace(present, reviewer=None) != replace(change.before, reviewer=None)


def _verdicts(
    ws: Workspace, branch: str, tip: str | None, sent: list[tuple[Sending, Change]]
) -> list[tuple[Sending, Change, str]]:
    default = ws.default_commit or ""
    landed = ws.snapshot(default)
    arrived = [(s, change) for s, change in sent if is_in(change, landed)]
    missing = [(s, change) for s, change in sent if not is_in(change, landed)]
    verdicts = [(s, change, "accepted") for s, change in arrived]
    if not missing:
        return verdicts

    pulls = pulls_of(ws, branch)
    # An edit or a removal that is there may be someone else's doing; a new id can only be ours.
    proof = [
        s
        for s, change in arrived
        if change.before is None or tip is None or _as_sent(change, landed)
    ]
    last_landed = max((s.event.at for s in proof), default="")
    for sending, change in missing:
        commit = sending.event.text("commit") or ""
        pull = next((p for p in reversed(pulls) if p.number > sending.after_pull), None)
        still_there = tip is not None and is_in(change, ws.snapshot(tip))
        if pull and pull.state != "merged":
            verdict = "returned" if pull.state == "closed" else None
        elif pull or proof or refs.is_ancestor(ws.git, commit, default):
            # Pushed just after the merge, it was in no pull request that anyone judged.
            late = pull.head_sha != tip if pull else sending.event.at > last_landed
            unjudged = (
                still_there
                and late
                and not refs.is_ancestor(ws.git, commit, pull.head_sha if pull else default)
            )
            verdict = "returned" if unjudged else "rejected"
        else:
            verdict = None if tip else "returned"
        verdicts += [(sending, change, verdict)] if verdict else []
    return verdicts


def _as_sent(change: Change, snapshot: Snapshot) -> bool:
    return snapshot.get(change.id) == change.after


def pulls_of(ws: Workspace, branch: str) -> list[PullRequest]:
    """What the forge says of a branch, newest first. Settling can do without it."""
    try:
        github = github_of(ws)
        return github.pulls(branch) if github and github.has_token else []
    except GitlearnError as error:
        ws.note(f"{error.message} Only git was consulted.")
        return []
