"""The rules that agents here are given: the trusted ones, as this person has amended them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.adapters.files import stamps
from gitlearn.adapters.git import worktree
from gitlearn.core import prompt, scopes
from gitlearn.core.constants import PERSONAL
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import SHARED, Agent
from gitlearn.core.text import count
from gitlearn.stores.index.snapshot import Snapshot, Unreadable
from gitlearn.stores.learnings import links, personal
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import USED_LOCALLY
from gitlearn.stores.workspace import Workspace, personal_root

if TYPE_CHECKING:
    from gitlearn.core.model import Learning

MAX_UNREADABLE_NAMED = 3


class InForce(NamedTuple):
    snapshot: Snapshot
    # How many changes await review.
    pending: int
    # The ids that no agent is given, by reason: "muted", "overruled", "flagged" or "outdated".
    withheld: dict[str, list[str]]
    # The label of each rule that the team has not accepted.
    origins: dict[str, str]
    # For the person: each reason why a rule does not apply, with its fix.
    notes: list[str]

    @property
    def muted(self) -> list[str]:
        return [id for ids in self.withheld.values() for id in ids]


def use_locally(ws: Workspace, handles: Iterable[str]) -> None:
    """Give the user's sent rules to their own agents until the pull request merges."""
    known = USED_LOCALLY.get(ws.folder, "all") or []
    proposed = {name.rpartition("/")[2] for name in ws.refs}
    kept = [handle for handle in [*known, *handles] if handle.partition("@")[2] in proposed]
    USED_LOCALLY.put(ws.folder, "all", sorted(set(kept)))


def load(ws: Workspace, events: Events, agent: Agent | None) -> InForce:
    """Whatever cannot be read is noted, and the rest still applies."""
    ws.note_config_problems()
    rules = _with_links(ws, _with_branch(ws, _with_own_changes(ws, events, agent)))
    layout = rules.snapshot.layout
    seen = layout.seen_by(agent)
    errors = [e for e in rules.snapshot.unreadable if layout.location_of(e.path) in seen]
    note_unreadable(ws, errors)
    for note in rules.notes:
        ws.note(note)
    return rules


def agent_of_hook(ws: Workspace, spec: str | None) -> Agent | None:
    """If its file is missing or wrong, the agent still gets the repository's rules."""
    try:
        return ws.agent(spec)
    except GitlearnError as error:
        if error.code not in ("agent", "config"):
            raise
        ws.note(f"{error.message} Until then only the repository's rules apply.")
        return None


def note_unreadable(ws: Workspace, errors: list[Unreadable]) -> None:
    for path, line, message in errors[:MAX_UNREADABLE_NAMED]:
        if path.startswith(PERSONAL):
            path = os.path.join(personal_root(), SHARED, path.removeprefix(PERSONAL))
        ws.note(f"{path}:{line}: {message}. Until that is committed, a rule there may not apply.")
    if more := len(errors[MAX_UNREADABLE_NAMED:]):
        ws.note(f"`gitlearn lint` finds errors in {count(more, 'more rule file')}.")


def _with_own_changes(ws: Workspace, events: Events, agent: Agent | None) -> InForce:
    """The trusted rules, with this person's proposals and personal rules laid over them."""
    trusted = ws.trusted(agent)
    tips = [ref.commit for name, ref in ws.refs.items() if name.startswith("refs/gitlearn/prop")]
    own = stamps(personal.marks()) if personal.exist() and not ws.is_personal else None
    if not (tips or own):
        return InForce(trusted, 0, {}, {}, [])
    used_locally = USED_LOCALLY.get(ws.folder, "all") or []
    verdicts = events.count(("sent", "settled", "rejected"))
    key = json.dumps([trusted.key, verdicts, tips, used_locally, own])

    # Reading the proposals is slow, so it is done again only when one of these changes.
    slot = f"in-force:{agent and agent.name}"
    known_key, known = ws.db.recall(slot)
    if known_key == key and (snapshot := ws.stored_snapshot(known[0])):
        return InForce(snapshot, *known[1:])
    failures: list[str] = []
    rules = _amended(ws, events, agent, set(used_locally), failures)
    # A failure is not remembered, since its repair may change nothing in the key.
    if not failures:
        ws.db.remember(slot, key, [rules.snapshot.key, *rules[1:]])
    return rules._replace(notes=[*failures, *rules.notes])


def _with_branch(ws: Workspace, rules: InForce) -> InForce:
    """Where the rules are HEAD's, label those that have come with someone else's branch."""
    tips = ws.default_tips() if ws.trust.local else {}
    if not tips or ws.trust.commit in tips.values():
        return rules

    def compute() -> tuple[list[str], list[str], list[str]]:
        # Loads the guards, which a prompt does without once this is remembered.
        from gitlearn.stores.learnings import branch_rules

        return branch_rules.compare(ws, tips)

    unmerged, flagged, notes = ws.db.memo("branch", json.dumps([ws.trust.commit, tips]), compute)
    return rules._replace(
        withheld=rules.withheld | {"flagged": flagged},
        origins=rules.origins | dict.fromkeys(unmerged, prompt.UNMERGED),
        notes=[*rules.notes, *notes],
    )


def _with_links(ws: Workspace, rules: InForce) -> InForce:
    """Withhold each rule whose line of an instruction file has changed or gone."""
    linked = links.load(ws)
    withheld = rules.withheld | {"outdated": list(linked.stale)}
    return rules._replace(withheld=withheld, notes=[*rules.notes, *linked.notes])


def rows(rules: InForce, agent: Agent | None, snapshot: Snapshot | None = None) -> list[int]:
    """All that an agent may be given, from the rules' own snapshot or another."""
    snapshot = snapshot or rules.snapshot
    mask = snapshot.mask(snapshot.layout.seen_by(agent))
    withheld = {*snapshot.with_ids(mask, rules.muted), *snapshot.secret(mask)}
    return [number for number in snapshot.strongest(mask) if number not in withheld]


def enforced_rows(ws: Workspace, rules: InForce, agent: Agent | None) -> list[int]:
    """Only accepted rules are enforced, and in their accepted form."""
    trusted = ws.trusted(agent)
    enforced = set(trusted.enforced(trusted.everything))
    own = rules.snapshot.enforced(rules.snapshot.mask([PERSONAL]))
    given = set(rows(rules, agent)) if own else set()
    mine = [number for number in own if number in given]
    return [number for number in rows(rules, agent, trusted) if number in enforced] + mine


def sources(ws: Workspace) -> list[str]:
    """Where, outside git's refs, a change may change what is in force."""
    uncommitted = []
    if ws.is_quick_to_index():
        uncommitted = links.absolute_paths(ws, links.load(ws).deciding_files)
    return [USED_LOCALLY.path(ws.folder), *personal.marks(), *uncommitted]


def _amended(
    ws: Workspace, events: Events, agent: Agent | None, used_locally: set[str], failures: list[str]
) -> InForce:
    """Adds to `failures` what it had to do without."""
    # These parse and edit rule files, which a prompt does without once the result is remembered.
    from gitlearn.stores.learnings import changesets, queue

    items = []
    try:
        items = queue.waiting(ws, events)
    except GitlearnError as error:
        failures.append(f"This clone's proposals cannot be read. {error.message}")
    files: dict[str, bytes | None] = {}
    try:
        if not ws.is_personal:
            files.update(personal.files())
    except GitlearnError as error:
        failures.append(error.message)

    trusted = ws.trusted(agent)
    sent = [item.change for item in items if item.state == "sent" and item.handle in used_locally]
    origins = {}
    # If the default branch has changed the same entry since, the review settles it.
    with suppress(GitlearnError):
        sent = changesets.relocated(sent, trusted)
        committed = changesets.committed_files(ws.git, ws.trust.commit, sent)
        files |= changesets.editor(sent)(committed)
        origins = {change.id: prompt.IN_REVIEW for change in sent if change.after}
    snapshot = ws.snapshot(ws.trust.commit, files, agent)
    mine = snapshot.load(snapshot.strongest(snapshot.mask([PERSONAL])))
    origins |= {rule.id: prompt.PERSONAL for rule in mine if trusted.get(rule.id) is None}
    overruled = conflicts(ws, trusted, [rule for rule in mine if rule.id in origins])
    withheld = {"overruled": list(overruled), "muted": [item.id for item in items if item.mutes]}
    pending = sum(item.state == "pending" for item in items)
    return InForce(snapshot, pending, withheld, origins, list(overruled.values()))


def conflicts(ws: Workspace, team: Snapshot, mine: list[Learning]) -> dict[str, str]:
    """For each personal rule that a team's rule overrules, a sentence that says so."""
    if not mine:
        return {}
    # Comparing rules loads word lists, which only personal rules need here.
    from gitlearn.stores.learnings.neighbours import Neighbours

    known = Neighbours(team, ws.config.duplicate_overlap)
    sentences = {}
    for rule in mine:
        for match in known.find(rule):
            other = match.learning
            if match.relation.kind != "conflict" or not _may_meet(ws, rule, other):
                continue
            sentence = (
                f"Your personal rule {rule.id} conflicts with the team's {other.id} "
                f'"{other.title}", which holds here.'
            )
            if other.scope:
                sentence += " To keep yours for other files, give it a `--path`."
            sentences[rule.id] = sentence
    return sentences


def _may_meet(ws: Workspace, one: Learning, other: Learning) -> bool:
    if not scopes.differ(one.scope, other.scope):
        return True
    return scopes.matches(one.scope, scopes.Paths(worktree.list_files(ws.git)).within(other.scope))
