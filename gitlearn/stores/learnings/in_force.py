"""The rules that agents here are given: the trusted ones, as this person has amended them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from gitlearn.adapters.git import worktree
from gitlearn.core import prompt, scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import Agent
from gitlearn.core.model import PERSONAL, Learning
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import personal
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import USED_LOCALLY
from gitlearn.stores.local.trigger_cache import stamps
from gitlearn.stores.workspace import Workspace


class InForce(NamedTuple):
    snapshot: Snapshot
    # How many changes await review.
    pending: int
    # The ids that this clone has retired.
    muted: list[str]
    # The label of each rule that the team has not accepted.
    origins: dict[str, str]
    # For each personal rule that is withheld, a sentence naming the team's that it conflicts with.
    overruled: dict[str, str]


def vouch(ws: Workspace, handles: Iterable[str]) -> None:
    """Have changes that this person stands by hold in this clone while they are in review."""
    known = USED_LOCALLY.get(ws.folder, "all") or []
    proposed = {name.rpartition("/")[2] for name in ws.refs}
    kept = [handle for handle in [*known, *handles] if handle.partition("@")[2] in proposed]
    USED_LOCALLY.put(ws.folder, "all", sorted(set(kept)))


def load(ws: Workspace, events: Events, agent: Agent | None) -> InForce:
    trusted = ws.trusted(agent)
    tips = [ref.commit for name, ref in ws.refs.items() if name.startswith("refs/gitlearn/prop")]
    own = stamps(personal.marks()) if personal.exist() and not ws.is_personal else None
    if not (tips or own):
        return InForce(trusted, 0, [], {}, {})
    vouched = USED_LOCALLY.get(ws.folder, "all") or []
    key = json.dumps(
        [trusted.key, events.count(("sent", "settled", "rejected")), tips, vouched, own]
    )

    def compute() -> list[Any]:
        return _amended(ws, events, agent, set(vouched))

    # Reading the proposals is slow, so it is done again only when one of these changes.
    name, *rest = ws.db.memo(f"in-force:{agent and agent.name}", key, compute)
    if ws.stored_snapshot(name) is None:
        name, *rest = compute()
    rules = InForce(ws.stored_snapshot(name) or trusted, *rest)
    for sentence in rules.overruled.values():
        ws.note(sentence)
    return rules


def rows(rules: InForce, agent: Agent | None, snapshot: Snapshot | None = None) -> list[int]:
    """All that an agent may be given, from the rules' own snapshot or another."""
    snapshot = snapshot or rules.snapshot
    mask = snapshot.mask(snapshot.layout.seen_by(agent))
    withheld = {*snapshot.with_ids(mask, rules.muted), *snapshot.secret(mask)}
    return [number for number in snapshot.strongest(mask) if number not in withheld]


def binding_rows(ws: Workspace, rules: InForce, agent: Agent | None) -> list[int]:
    """Only accepted rules bind, and as they were accepted."""
    trusted = ws.trusted(agent)
    enforced = set(trusted.enforced(trusted.everything))
    own = rules.snapshot.enforced(rules.snapshot.mask([PERSONAL]))
    given = set(rows(rules, agent)) if own else set()
    mine = [number for number in own if number in given]
    return [number for number in rows(rules, agent, trusted) if number in enforced] + mine


def sources(ws: Workspace) -> list[str]:
    """Where, outside git's refs, a change may change what is in force."""
    return [USED_LOCALLY.path(ws.folder), *personal.marks()]


def _amended(ws: Workspace, events: Events, agent: Agent | None, vouched: set[str]) -> list[Any]:
    from gitlearn.stores.learnings import changesets, queue

    items = queue.waiting(ws, events)
    trusted = ws.trusted(agent)
    fresh = [item.change for item in items if item.state == "sent" and item.handle in vouched]
    files: dict[str, bytes | None] = {} if ws.is_personal else {**personal.files()}
    origins = {}
    # If the default branch has changed the same entry since, the review settles it.
    with suppress(GitlearnError):
        fresh = changesets.relocated(fresh, trusted)
        files |= changesets.editor(fresh)(
            changesets.committed_files(ws.git, ws.trust.commit, fresh)
        )
        origins = {change.id: prompt.IN_REVIEW for change in fresh if change.after}
    snapshot = ws.snapshot(ws.trust.commit, files, agent)
    mine = snapshot.load(snapshot.strongest(snapshot.mask([PERSONAL])))
    origins |= {rule.id: prompt.PERSONAL for rule in mine if trusted.get(rule.id) is None}
    overruled = conflicts(ws, trusted, [rule for rule in mine if rule.id in origins])
    muted = [*(item.id for item in items if item.mutes), *overruled]
    return [snapshot.key, sum(item.state == "pending" for item in items), muted, origins, overruled]


def conflicts(ws: Workspace, team: Snapshot, mine: list[Learning]) -> dict[str, str]:
    if not mine:
        return {}
    from gitlearn.stores.learnings.neighbours import Neighbours

    known = Neighbours(team, ws.config.duplicate_overlap)
    return {
        rule.id: f"Your personal rule {rule.id} conflicts with the team's {match.learning.id} "
        f'"{match.learning.title}", which holds here.'
        + " To keep yours for other files, give it a `--path`."
        * bool(match.learning.scope)
        for rule in mine
        for match in known.find(rule)
        if match.relation.kind == "conflict" and _may_meet(ws, rule, match.learning)
    }


def _may_meet(ws: Workspace, one: Learning, other: Learning) -> bool:
    if not scopes.differ(one.scope, other.scope):
        return True
    return scopes.matches(one.scope, scopes.Paths(worktree.list_files(ws.git)).within(other.scope))
