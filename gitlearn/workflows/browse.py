"""Looking at rules and decisions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gitlearn.adapters.git import worktree
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.guards.entry import masked
from gitlearn.core.model import Learning
from gitlearn.core.text import one_line
from gitlearn.core.triggers import in_words
from gitlearn.stores.index import search
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import history, in_force, instructions, links, queue, removals
from gitlearn.stores.learnings.history import Revision
from gitlearn.stores.ledger import decisions, sendings
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.usage import Usage, usage
from gitlearn.stores.local import proposal_notes, stopped_calls
from gitlearn.stores.local.stopped_calls import StoppedCall
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import personal as personal_rules
from gitlearn.workflows.agent.report import SessionReport, report

COMPLETIONS = 200


@dataclass
class Shown(Learning):
    usage: Usage = field(default_factory=Usage)
    history: list[Revision] = field(default_factory=list)
    # accepted, pending, sent, uncommitted, retired, graduated or rejected; or "line", for a
    # passage of an instruction file to which no rule is linked.
    status: str = "accepted"
    evidence: str | None = None
    # The changes to it that await review, as `ID@PROPOSAL`.
    changes: list[str] = field(default_factory=list)
    origin: str | None = None
    # When it is given and what it refuses, in words.
    given: str = ""
    refuses: str | None = None
    # The words in which people in this clone last had to repeat it.
    said_again: list[str] = field(default_factory=list)
    # The last calls that it stopped in this clone.
    stopped_calls: list[StoppedCall] = field(default_factory=list)


def _visible(ws: Workspace, agent: str | None) -> tuple[Snapshot, bytearray]:
    """With no agent, every collection."""
    found = ws.agent(agent)
    snapshot = ws.trusted(found)
    return snapshot, snapshot.mask(snapshot.layout.seen_by(found) if found else None)


def list_learnings(
    ws: Workspace, *, agent: str | None = None, paths: Sequence[str] = (), personal: bool = False
) -> list[Learning]:
    """The team's accepted rules and then the person's own, or with `personal` only those."""
    learnings = ([] if personal else teams(ws, agent)) + personal_rules.rules(ws)
    places = [worktree.file_or_folder(ws.git, path) for path in paths]
    return [
        masked(rule) for rule in learnings if "" in places or scopes.in_scope(rule.scope, places)
    ]


def teams(ws: Workspace, agent: str | None) -> list[Learning]:
    """The core first, then the strongest."""
    ws.note_config_problems()
    snapshot, mask = _visible(ws, agent)
    in_force.note_unreadable(ws, snapshot.unreadable)
    if muted := [item.id for item in queue.waiting(ws) if item.mutes and snapshot.get(item.id)]:
        ws.note(f"Retired in this clone, and so given to no agent here: {' '.join(muted)}.")
    for note in links.load(ws).notes:
        ws.note(note)
    learnings = [snapshot.rows[number] for number in snapshot.strongest(mask)]
    return sorted(learnings, key=lambda learning: learning.tier != "core")


def ended(ws: Workspace) -> set[str]:
    """The accepted rules that are not in force: their line has gone, or they are retired."""
    retired = {item.id for item in queue.waiting(ws) if item.mutes}
    return retired | set(links.load(ws).stale)


def list_decisions(ws: Workspace, *, agent: str | None = None) -> list[Decision]:
    return [d for d in decisions.load(Events(ws)).values() if d.is_by(agent)]


def titles(ws: Workspace, kinds: tuple[str, ...], prefix: str) -> dict[str, str]:
    """For completion: the `accepted`, `pending` or `decision` ids that start so."""
    found: dict[str, str] = {}
    if "accepted" in kinds:
        snapshot = ws.trusted()
        numbers = snapshot.starting(prefix, COMPLETIONS)
        found |= {learning.id: learning.title for learning in snapshot.load(numbers)}
    if "pending" in kinds:
        found |= {
            item.id: item.learning.title for item in queue.waiting(ws) if item.id.startswith(prefix)
        }
    if "decision" in kinds:
        events = Events(ws, quick=True)
        ids = [id for id in decisions.all_ids(events) if id.startswith(prefix)][-COMPLETIONS:]
        found |= {id: one_line(d.text, 60) for id, d in decisions.load(events, ids).items()}
    return found


def _hits(
    ws: Workspace, kind: str, query: str, mask: bytearray, limit: int, semantic: bool | None
) -> list[int]:
    if not query.strip():
        raise UsageError("The query is empty: give some words to search for.")
    if limit < 1:
        raise UsageError(f"The limit must be 1 or more, not {limit}.")
    limit = min(limit, len(mask))
    hits = search.rank(ws.db, kind, query, mask, ws.vectors(semantic), limit, judge=False)
    return [hit.number for hit in hits]


def search_learnings(
    ws: Workspace,
    query: str,
    *,
    limit: int = 10,
    agent: str | None = None,
    semantic: bool | None = None,
) -> list[Learning]:
    snapshot, mask = _visible(ws, agent)
    return list(map(masked, snapshot.load(_hits(ws, "learnings", query, mask, limit, semantic))))


def search_decisions(
    ws: Workspace,
    query: str,
    *,
    limit: int = 10,
    agent: str | None = None,
    semantic: bool | None = None,
    for_agent: bool = False,
) -> list[Decision]:
    """Archived ones too. `for_agent` keeps to what the setting `decisions` lets an agent see."""
    events, own = Events(ws), for_agent and ws.config.decisions == "own"
    mask = decisions.mask(events, events.author.name if own else None)
    numbers = _hits(ws, "decisions", query, mask, limit * (50 if agent else 1), semantic)
    found = decisions.by_number(events, numbers, own_words=own)
    return [decision for decision in found if decision.is_by(agent)][:limit]


def show(ws: Workspace, handle: str) -> Shown | Decision | SessionReport:
    """A rule in any state, with where it came from; or a decision; or a session."""
    events = Events(ws)
    prefix, _, proposal = handle.partition("@")
    if prefix.startswith(decisions.PREFIX) and (
        id := queue.complete_id(prefix, decisions.all_ids(events))
    ):
        return decisions.load(events, [id])[id]

    if personal_rules.owns(ws, prefix):
        mine = personal_rules.inside(ws, lambda own: learning(own, prefix))
        return replace(
            mine,
            file=personal_rules.labelled(mine).file,
            origin="personal",
            stopped_calls=stopped_calls.load(ws.folder, mine.id),
        )
    items = [item for item in queue.everything(ws) if item.state != "settled"]
    known = _ever_known(ws, events, items)
    id = queue.complete_id(prefix, known)
    if id is None and (session := report(ws, events, handle)):
        return session
    if id is None and instructions.is_place(handle):
        linked = links.linked_at(ws, handle)
        return show(ws, linked) if linked else _passage(ws, events, handle)
    if id is None:
        message = (
            f"Nothing has the id '{handle}': see `gitlearn list` and `gitlearn review --list`."
        )
        raise GitlearnError("unknown-id", message)
    rule, status, evidence = known[id]
    if status == "retired" and (removal := removals.explain(ws, events, id)):
        status, evidence = removal
    own = [item for item in items if item.id == id]
    if proposal:
        own = queue.pick(items, [handle])
        rule, status, evidence = own[0].learning, own[0].state, own[0].evidence
    revisions = history.revisions(ws, ws.head if status == "branch" else ws.trust.commit, rule)
    revisions += [history.proposed(ws, item.proposal, item.action) for item in own if item.proposal]
    stopped = links.load(ws).stale.get(id) if status == "accepted" and not ws.is_personal else None
    if stopped:
        ws.note(stopped)
    safe = masked(rule)
    return Shown(
        **vars(safe),
        origin=origin_of(rule),
        usage=usage(events, [rule])[id],
        history=revisions,
        status=status,
        evidence=evidence or history.evidence(ws, revisions, id),
        changes=[item.handle for item in own],
        given="never, since its line has changed or gone" if stopped else in_words.given(safe),
        refuses=None if stopped else in_words.refused(safe),
        said_again=proposal_notes.repeats(ws.folder, id),
        stopped_calls=stopped_calls.load(ws.folder, id),
    )


def _passage(ws: Workspace, events: Events, place: str) -> Shown:
    passage = instructions.passage_at(ws, place)
    title = passage.heading or passage.file
    rule = Learning(place, title, passage.text, source="manual", paths=passage.paths)
    return Shown(
        **vars(masked(replace(rule, file=passage.file, line=passage.line))),
        usage=usage(events, [rule])[place],
        status="line",
        given="by each agent that loads the file; only the judge checks it",
    )


def learning(ws: Workspace, handle: str) -> Shown:
    found = show(ws, handle)
    if not isinstance(found, Shown) or found.status == "line":
        raise GitlearnError("unknown-id", f"'{handle}' is not a rule", "see `gitlearn list`")
    return found


def origin_of(rule: Learning) -> str | None:
    """The layer that a rule comes from, unless that is the repository's own."""
    if rule.shared_from:
        return f"shared from {rule.shared_from}"
    return "personal" if rule.is_personal else rule.folder or None


def _ever_known(
    ws: Workspace, events: Events, items: list[queue.Item]
) -> dict[str, tuple[Learning, str, str | None]]:
    """Later states replace earlier ones."""
    trusted = ws.trusted()
    known: dict[str, tuple[Learning, str, str | None]] = {}
    for event in events.of_type("rejected"):
        if change := sendings.unpack(event):
            known[change.id] = (change.learning, "rejected", event.text("reason"))
    for id, (_, gone) in history.removed(ws, ws.trust.commit, trusted.layout).items():
        known[id] = (gone, "retired", None)
    if ws.head != ws.trust.commit:
        branch = ws.snapshot(ws.head).learnings
        known.update(
            {entry.id: (entry, "branch", None) for entry in branch if entry.id not in known}
        )
    known.update({item.id: (item.learning, item.state, item.evidence) for item in items})
    for entry in trusted.learnings:
        known[entry.id] = (entry, "accepted" if entry.active else entry.state or "", None)
    return known
