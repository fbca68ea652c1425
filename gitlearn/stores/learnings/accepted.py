"""The rules that work is checked against: the team's, as accepted, and this person's own."""

from __future__ import annotations

from gitlearn.core.constants import PERSONAL
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Learning
from gitlearn.stores.index.snapshot import Snapshot, Unreadable
from gitlearn.stores.learnings import in_force, personal
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace

__all__ = ["Unreadable", "enforced", "rules", "trusted_commit", "unreadable"]


def enforced(ws: Workspace, base: str | None = None) -> list[Learning]:
    """What the hook enforces. With `base`, the team's rules are that commit's."""
    if base in (None, trusted_commit(ws)):
        known = in_force.load(ws, Events(ws, quick=True), None)
        return known.snapshot.load(in_force.enforced_rows(ws, known, None))
    snapshot = ws.snapshot(base)
    teams = _current(ws, base, snapshot.load(snapshot.enforced(_for_every_agent(snapshot))))
    return teams + [rule for rule in _personal(ws) if rule.enforce]


def rules(ws: Workspace, base: str | None = None, agent: str | None = None) -> list[Learning]:
    """Enforced or not. With `base`, the team's rules are that commit's."""
    if base in (None, trusted_commit(ws)):
        found = ws.agent(agent)
        known = in_force.load(ws, Events(ws, quick=True), found)
        trusted = ws.trusted(found)
        return trusted.load(in_force.rows(known, found, trusted)) + _personal(ws)
    snapshot = ws.snapshot(base)
    teams = snapshot.load(snapshot.strongest(_for_every_agent(snapshot)))
    return _current(ws, base, teams) + _personal(ws)


def unreadable(ws: Workspace, base: str | None = None) -> list[Unreadable]:
    snapshot = ws.snapshot(base) if base else ws.trusted()
    seen = snapshot.layout.seen_by(None)
    return [e for e in snapshot.unreadable if snapshot.layout.location_of(e.path) in seen]


def _current(ws: Workspace, commit: str, teams: list[Learning]) -> list[Learning]:
    """Without the rules whose line of an instruction file has changed or gone in that commit."""
    if not any(rule.original for rule in teams):
        return teams
    # The parsers of instruction files would double the time of each commit's check.
    from gitlearn.stores.learnings import instructions, link_check

    stale = link_check.check(teams, instructions.at(ws, commit)).stale
    outdated = {each.rule.id for each in stale}
    return [rule for rule in teams if rule.id not in outdated]


def trusted_commit(ws: Workspace) -> str | None:
    """None where the default branch is not fetched, which a check against a base does not need."""
    try:
        return ws.trust.commit
    except GitlearnError:
        return None


def _for_every_agent(snapshot: Snapshot) -> bytearray:
    return snapshot.mask(snapshot.layout.seen_by(None))


def _personal(ws: Workspace) -> list[Learning]:
    if not personal.exist():
        return []
    known = in_force.load(ws, Events(ws, quick=True), None)
    mine = known.snapshot.load(known.snapshot.strongest(known.snapshot.mask([PERSONAL])))
    return [rule for rule in mine if rule.id not in known.muted]
