"""Proposals: one commit each, under `refs/gitlearn/proposals/`."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from gitlearn.adapters.git import objects, refs
from gitlearn.core import trailers
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import random_id
from gitlearn.core.model import Change
from gitlearn.stores.learnings import changesets
from gitlearn.stores.local.files import PINS
from gitlearn.stores.workspace import Workspace

PREFIX = "refs/gitlearn/proposals/"


class Proposal(NamedTuple):
    name: str
    commit: str
    parent: str | None
    time: int
    changes: list[Change]
    evidence: dict[str, str]
    agent: str | None

    @property
    def kind(self) -> str:
        """The command that made it."""
        return self.name.partition("-")[0]


def load(ws: Workspace) -> list[Proposal]:
    """Every proposal, oldest first. What a commit holds never changes, so it is read once."""
    tips = {name[len(PREFIX) :]: r.commit for name, r in ws.refs.items() if name.startswith(PREFIX)}
    held = {name: ws.db.recall(f"proposal:{name}") for name in tips}
    unread = {name: commit for name, commit in tips.items() if held[name][0] != commit}
    if unread:
        read = _read(ws, list(dict.fromkeys(unread.values())))
        with ws.db.transaction():
            for name, commit in unread.items():
                held[name] = commit, read[commit]
                ws.db.remember(f"proposal:{name}", commit, read[commit])
    proposals = []
    for name, commit in tips.items():
        parent, time, changes, evidence, agent = held[name][1]
        loaded = [Change.load(change) for change in changes]
        proposals.append(Proposal(name, commit, parent, time, loaded, evidence, agent))
    return sorted(proposals, key=lambda proposal: (proposal.time, proposal.name))


def _read(ws: Workspace, commits: list[str]) -> dict[str, list[Any]]:
    """All at once, in three git processes however many there are."""
    contents = objects.read_objects(ws.git, commits)
    files = objects.changed_by(ws.git, commits)
    found = {}
    for commit, changes in zip(commits, changesets.entry_changes(ws.git, files), strict=True):
        parent, time, message = objects.parse_commit(contents[commit])
        # The message keeps the order in which the changes were meant to be taken.
        places = {line: place for place, line in enumerate(message.split("\n"))}
        changes.sort(key=lambda change: places.get(trailers.trailer("Learning-Id", change.id), 0))
        found[commit] = [parent, time, [c.dump() for c in changes], *trailers.read(message)]
    return found


def create(
    ws: Workspace,
    kind: str,
    changes: list[Change],
    evidence: Mapping[str, str],
    agent: str | None = None,
) -> Proposal:
    """Commit changes onto the trusted commit, touching neither HEAD, index nor working tree."""
    # Names sort by age, which a commit's time in whole seconds cannot settle.
    name = f"{kind}-{time.time_ns() // 10**6:x}{random_id(2)}"
    draft = Proposal(name, "", ws.trust.commit, int(time.time()), changes, dict(evidence), agent)
    return _store(ws, draft)


def _store(ws: Workspace, proposal: Proposal) -> Proposal:
    refs.identity(ws.git)
    message = trailers.compose(proposal.changes, proposal.evidence, proposal.agent)
    with ws.writing():
        commit = changesets.replay(ws.git, proposal.parent, proposal.changes, message)
        if commit is None:
            raise GitlearnError("unchanged", "That would change nothing, so nothing was proposed.")
        refs.move(ws.git, PREFIX + proposal.name, commit, proposal.commit or None)
        changes = [change.dump() for change in proposal.changes]
        held = [proposal.parent, proposal.time, changes, *trailers.read(message)]
        ws.db.remember(f"proposal:{proposal.name}", commit, held)
        ws.refresh()
    return proposal._replace(commit=commit)


def amend(ws: Workspace, name: str, *groups: list[Change]) -> Proposal:
    """Put each group of changes in the place of its last one's earlier form."""
    with ws.writing():
        proposal = next((proposal for proposal in load(ws) if proposal.name == name), None)
        if proposal is None:
            raise GitlearnError("unknown-id", f"{groups[0][-1].id} has been settled meanwhile.")
        by_id = {changes[-1].id: changes for changes in groups}
        # An earlier call may have left the same removals there.
        others = {change.id for changes in groups for change in changes[:-1]}
        kept = (old for old in proposal.changes if old.id not in others)
        merged = [change for old in kept for change in by_id.get(old.id, [old])]
        # A replaced rule may be newer than the commit that the proposal began on.
        parent = ws.trust.commit if others else proposal.parent
        return _store(ws, proposal._replace(changes=merged, parent=parent))


def settle(ws: Workspace, settled: Collection[tuple[str | None, str]]) -> None:
    """Drop changes, each named by its proposal and id. A proposal goes with its last change."""
    with ws.writing():
        empty, loaded = [], load(ws)
        for proposal in loaded:
            left = [c for c in proposal.changes if (proposal.name, c.id) not in settled]
            if not left:
                empty.append(proposal.name)
            elif len(left) < len(proposal.changes):
                _store(ws, proposal._replace(changes=left))
        refs.delete(ws.git, [PREFIX + name for name in empty])
        PINS.keep_only(ws.folder, [each.name for each in loaded if each.name not in empty])
        for name in empty:
            ws.db.rows("DELETE FROM memos WHERE slot = ?", f"proposal:{name}")
        ws.refresh()
