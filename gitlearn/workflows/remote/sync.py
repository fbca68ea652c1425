"""Exchanging with the remote: fetch, settle what was sent, push the ledger."""

from __future__ import annotations

import random
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

from gitlearn.adapters.forges.forge import PullRequest
from gitlearn.adapters.forges.lookup import forge_of
from gitlearn.adapters.git import refs, remote
from gitlearn.adapters.git.runner import GitError
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import Event, PullResult, parse_events
from gitlearn.core.model import Change
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings import proposals, queue
from gitlearn.stores.ledger import ledger, sendings
from gitlearn.stores.ledger.outgoing import Outgoing
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.sendings import Sending
from gitlearn.stores.local.files import FETCH_LOCK
from gitlearn.stores.local.locks import exclusive
from gitlearn.stores.workspace import LEDGER_BRANCH, Workspace
from gitlearn.workflows import refresh
from gitlearn.workflows.remote.destination import destination
from gitlearn.workflows.remote.rolling_branch import blocked_changes
from gitlearn.workflows.remote.settling import SentBranch

PUSH_TRIES = 12
# Shows a person the decisions that would be sent, and asks. Its second argument is the default.
Agrees = Callable[[list[str], bool], bool]
_LEDGER_REFUSED = (
    "{} refused the ledger, so its events stay in this clone. If you can write there, exempt the "
    f"branch {LEDGER_BRANCH} from the rules on protection and signed commits."
)


@dataclass
class Synced:
    accepted: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    returned: list[str] = field(default_factory=list)
    pushed: bool = False

    def add(self, verdict: PullResult, id: str) -> None:
        lists = {"accepted": self.accepted, "rejected": self.rejected, "returned": self.returned}
        lists[verdict].append(id)


def require_default(ws: Workspace) -> str:
    """Nothing is pushed without one: a forge makes the first branch that it gets the default."""
    if ws.default_commit is None:
        message = f"{ws.remote} has no default branch yet: push yours first."
        raise GitlearnError("missing-ref", message)
    return ws.default_commit


def fetch(ws: Workspace) -> dict[str, str]:
    """Fetch the default branch, the ledger and everyone's proposals, and return their tips."""
    name = remote.require(ws.remote)
    try:
        tips = _fetch(ws, name)
    except GitError as error:
        raise GitlearnError(
            "network",
            f"Could not fetch from {name} ({error.message.rstrip('.')}): "
            "nothing is lost, so fix that and try again.",
        ) from None
    refresh.clear_failure(ws)
    return tips


def _fetch(ws: Workspace, name: str) -> dict[str, str]:
    prefix = f"refs/remotes/{name}/"
    default, tips = remote.list_branches(ws.git, name)
    default = next((b for b in (default, ws.default_branch, "main", "master") if b in tips), None)
    wanted = [branch for branch in tips if branch == default or _is_gitlearns(branch)]
    # Not the lock for writing, which would keep a hook or a capture waiting on the network.
    with exclusive(FETCH_LOCK.path(ws.folder)):
        ws.refresh()
        known = {ref.removeprefix(prefix) for ref in ws.refs}
        refs.delete(ws.git, [prefix + b for b in known - tips.keys() if _is_gitlearns(b)])
        remote.fetch(ws.git, name, wanted)
        ws.refresh()
        if default and ws.default_branch != default:
            refs.point(ws.git, prefix + "HEAD", prefix + default)
            ws.refresh()
    found = {b: ws.refs[prefix + b].commit for b in wanted if prefix + b in ws.refs}
    where = destination(ws)
    if where.fork:
        # What colleagues have under the same names upstream is theirs to settle.
        tips = remote.list_branches(ws.git, where.remote)[1]
        own = [b for b in tips if b.startswith("gitlearn/")]
        remote.fetch(ws.git, where.remote, own)
        found = {b: refs.require(ws.git, f"{where.remote}/{b}") for b in own}
    return found | {name: tips[name] for name in tips.keys() & {"gitlearn"}}


def _is_gitlearns(branch: str) -> bool:
    return branch == LEDGER_BRANCH or branch.startswith("gitlearn/")


def sync(ws: Workspace, *, dry_run: bool = False, agrees: Agrees | None = None) -> Synced:
    """With `dry_run` it fetches, and reports what it would settle."""
    result = settle(ws, fetch(ws), dry_run=dry_run)
    result.pushed = not dry_run and _push_ledger(ws, agrees)
    return result


def _push_ledger(ws: Workspace, agrees: Agrees | None) -> bool:
    name, tries = remote.require(ws.remote), 0
    outgoing = _outgoing(ws)
    agreed = _decisions_to_send(ws, outgoing, agrees)
    while commit := outgoing.commit(agreed):
        tries += 1
        try:
            remote.push(ws.git, name, commit, LEDGER_BRANCH, [])
            return True
        except GitError as error:
            if remote.was_refused(error):
                ws.note(_LEDGER_REFUSED.format(name))
                return False
            if tries == PUSH_TRIES or not remote.lost_race(error):
                advice = "The events are kept here: run `gitlearn sync` again."
                raise GitlearnError("push", f"{error.message.rstrip('.')}. {advice}") from None
        time.sleep(random.uniform(0, min(0.1 * 2**tries, 3)))
        remote.fetch(ws.git, name, [LEDGER_BRANCH])
        outgoing = _outgoing(ws)
    return False


def _outgoing(ws: Workspace) -> Outgoing:
    """Take in the fetched ledger and the spool, and find what the remote lacks."""
    with ws.writing():
        theirs = ws.refs.get(ledger.remote_ref(ws))
        if theirs:
            ledger.merge(ws, theirs.commit)
        ledger.flush(ws)
        return Outgoing(ws, theirs.commit if theirs else None)


def _decisions_to_send(ws: Workspace, outgoing: Outgoing, agrees: Agrees | None) -> list[str]:
    """Nobody has reviewed a decision, so it leaves only once it is shown. Returns chunks' paths."""
    chunks = outgoing.unasked()
    if not chunks:
        return []
    lines = [_in_words(event) for data in chunks.values() for event in parse_events(data)]
    is_for_team = ws.config.decisions == "team"
    if agrees:
        if agrees(lines, is_for_team):
            return list(chunks)
        outgoing.keep(chunks)
    elif is_for_team:
        ws.note("\n  ".join(["Sending these decisions, as `decisions: team` is set:", *lines]))
        return list(chunks)
    else:
        ws.note(
            f"Kept {count(len(lines), 'unreviewed decision')} in this clone. "
            "To read and share them, run `gitlearn sync` in a terminal."
        )
    return []


def _in_words(event: Event) -> str:
    said = [event.text(key) for key in ("text", "why", "result", "reason")]
    return one_line(f"{event.subject} {': '.join(filter(None, said))}")


def settle(ws: Workspace, tips: dict[str, str], *, dry_run: bool = False) -> Synced:
    """Give a verdict to each sent change whose pull request has ended."""
    default = require_default(ws)
    result, events = Synced(), []
    heads = cache(partial(remote.fetch_pull_heads, ws.git, remote.require(ws.remote)))
    for name, sent in _awaited(ws).items():
        branch = SentBranch(ws, default, tips.get(name), sent, partial(pulls_of, ws, name), heads)
        for sending, change in sent:
            verdict = branch.verdict(sending, change)
            if verdict is None:
                continue
            result.add(verdict, change.id)
            events.append(sending.settled(verdict))
            if verdict == "rejected":
                reason = f"left out of the pull request from {name}"
                events.append(sendings.rejection(change, reason, None, once=sending.event.id))
    if not dry_run:
        with ws.writing():
            ledger.record(ws, events)
            if done := {item.key for item in queue.proposed(ws) if item.state == "settled"}:
                proposals.settle(ws, done)
        for sentence in blocked_changes(ws, queue.waiting(ws)):
            ws.note(sentence)
    return result


def _awaited(ws: Workspace) -> dict[str, list[tuple[Sending, Change]]]:
    """What anyone has sent to where this clone sends, and nobody has settled, by branch."""
    by_branch, fork = defaultdict(list), destination(ws).fork
    for sending in sendings.load(Events(ws)):
        if sending.result is not None or sending.fork != fork:
            continue
        if change := sendings.unpack(sending.event):
            by_branch[sending.branch].append((sending, change))
    return by_branch


def pulls_of(ws: Workspace, branch: str) -> list[PullRequest]:
    """What the forge says of a branch, newest first. Settling can do without it."""
    try:
        forge = forge_of(ws.git, ws.remote)
        return forge.pulls(branch, destination(ws).fork) if forge and forge.has_token else []
    except GitlearnError as error:
        ws.note(f"{error.message} Only git was consulted.")
        return []
