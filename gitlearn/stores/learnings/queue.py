"""The review queue: every change that awaits a verdict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Action, Change, Learning
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import changesets, proposals
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace

if TYPE_CHECKING:
    from gitlearn.core.relate.relation import RelationKind

# Of a change. `branch` is on another ref; `settled` has its verdict, but is still in its proposal.
# Of a rule that a change relates to, also the last four. `in-file` is a line of AGENTS.md or the
# like, and its id is FILE:LINE.
State = Literal[
    "pending",
    "sent",
    "uncommitted",
    "branch",
    "settled",
    "accepted",
    "rejected",
    "retired",
    "in-file",
]
REFUSED_STATES = ("rejected", "retired")
# A change's proposal, if it has one, and its id.
Key = tuple[str | None, str]


@dataclass(frozen=True)
class Related:
    id: str
    relation: RelationKind
    state: State
    text: str


@dataclass(frozen=True)
class Item:
    id: str
    action: Action
    state: State
    proposal: str | None
    before: Learning | None
    learning: Learning
    related: list[Related] = field(default_factory=list)
    evidence: str | None = None
    repeats: int = 0
    flags: list[str] = field(default_factory=list)
    agent: str | None = None
    # What it would refuse, if review offers to enforce it.
    can_block: str | None = None

    @classmethod
    def of(cls, change: Change, state: State, proposal: proposals.Proposal | None = None) -> Item:
        item = cls(change.id, change.action, state, None, change.before, change.learning)
        if proposal is None:
            return item
        evidence = proposal.evidence.get(change.id)
        return replace(item, proposal=proposal.name, evidence=evidence, agent=proposal.agent)

    @property
    def change(self) -> Change:
        return Change(self.before, None if self.action == "remove" else self.learning)

    @property
    def key(self) -> Key:
        return self.proposal, self.id

    @property
    def handle(self) -> str:
        """What names this change and no other."""
        return f"{self.id}@{self.proposal or self.state}"

    @property
    def quotation(self) -> str | None:
        """Its evidence, if that quotes a session or a file which only this person may have seen."""
        is_quoted = (self.proposal or "").startswith(("capture-", "import-"))
        ref = self.learning.ref or ""
        # With a link, it is a comment that the team can read on the forge.
        is_public = self.evidence == ref or ref.startswith(("https://", "http://"))
        return self.evidence if is_quoted and not is_public else None

    @property
    def quotes_more(self) -> bool:
        """Whether it has a quotation that says more than the rule itself."""
        return (
            self.quotation is not None and self.quotation.lower() not in self.learning.text.lower()
        )

    @property
    def is_from_session(self) -> bool:
        """Whether it was drawn from an agent's session, so that nobody may have read it yet."""
        is_captured = (self.proposal or "").startswith("capture-")
        return is_captured and bool(self.quotation and self.learning.run)

    @property
    def holds_persons_words(self) -> bool:
        """Whether it was drawn from what a person said in a session."""
        return self.is_from_session and self.learning.source != "auto"

    @property
    def is_newly_enforced(self) -> bool:
        return self.action != "remove" and self.learning.is_stricter_than(self.before)

    @property
    def is_typed(self) -> bool:
        """Whether a person wrote it here, and no model, import or other repository did."""
        kind = (self.proposal or "edit").partition("-")[0]
        by_hand = self.learning.source == "manual" and not self.learning.model
        return kind == "edit" or (kind == "capture" and by_hand)

    @property
    def is_from_source(self) -> bool:
        """Whether `shared` proposed it."""
        return (self.proposal or "").startswith("shared-")

    @property
    def mutes(self) -> bool:
        """A person's retirement holds in their clone at once; one from `maintain` waits."""
        return (self.proposal or "").startswith("retire-")


def has_landed(change: Change, snapshot: Snapshot) -> bool:
    """Whether an addition or edit is there. A removal may only seem so, on an older branch."""
    present = snapshot.get(change.id)
    if present is None or change.after is None:
        return False
    return change.before is None or (
        present != change.before and present.unreviewed() == change.after.unreviewed()
    )


def proposed(ws: Workspace, events: Events | None = None) -> list[Item]:
    """The changes in proposals, oldest first, settled ones included."""
    loaded = proposals.load(ws)
    if not loaded:
        return []
    events = events or Events(ws)
    results = {sending.key: sending.result for sending in sendings.load(events)}
    rejected = {(event.text("proposal"), event.subject) for event in events.of_type("rejected")}
    refused = {id for _, id in rejected}
    trusted = ws.trusted()

    def state(name: str, change: Change) -> State:
        result = results.get((name, change.id), "returned")
        if (name, change.id) in rejected or has_landed(change, trusted):
            return "settled"
        # Every clone distils the same decisions to the same id, so one's rejection holds for all.
        if name.startswith("maintain-") and change.before is None and change.id in refused:
            return "settled"
        if result == "returned":
            return "pending"
        return "settled" if result else "sent"

    return [Item.of(c, state(p.name, c), p) for p in loaded for c in p.changes]


def waiting(ws: Workspace, events: Events | None = None) -> list[Item]:
    return [item for item in proposed(ws, events) if item.state != "settled"]


def uncommitted(ws: Workspace) -> list[Item]:
    """Hand edits to rule files, less those that were rejected as they stand."""
    working, head = ws.working(), ws.snapshot(ws.head)
    if working is head:
        return []
    for path in working.damaged:
        ws.note(f"{path} has errors, so some of its entries may be missing: run `gitlearn lint`.")
    changes = [
        change
        for change in changesets.snapshot_changes(head, working)
        if change.after or change.learning.file not in working.damaged
    ]
    if merged := [c for c in changes if ws.head != ws.trust.commit and has_landed(c, ws.trusted())]:
        # By id, since the same file may hold other edits that are not merged.
        ids = ", ".join(change.id for change in merged)
        ws.note(f"{ws.trust.name} has your edit of {ids} already: discard it here, then pull.")
        changes = [change for change in changes if change not in merged]
    events = Events(ws).of_type("rejected", [change.id for change in changes])
    rejected = [sendings.unpack(event) for event in events if not event.text("proposal")]
    return [Item.of(change, "uncommitted") for change in changes if change not in rejected]


def everything(ws: Workspace) -> list[Item]:
    items = proposed(ws)
    # An interrupted accept leaves its entry in the working tree, still proposed.
    held = {(item.id, item.action, item.learning.body) for item in items if item.state != "settled"}
    return items + [i for i in uncommitted(ws) if (i.id, i.action, i.learning.body) not in held]


def complete_id(prefix: str, ids: Iterable[str]) -> str | None:
    """The one id that starts so. An exact match always wins."""
    wanted = prefix.strip().strip("[]")
    known = set(ids)
    if wanted in known:
        return wanted
    found = sorted(id for id in known if wanted and id.lower().startswith(wanted.lower()))
    if len(found) > 1:
        options = ", ".join(found[:5]) + (f" or {len(found) - 5:,} more" if found[5:] else "")
        raise GitlearnError("ambiguous-id", f"'{prefix}' could be {options}: type more of it.")
    return found[0] if found else None


def in_proposal(items: list[Item], name: str | None) -> list[Item]:
    """All of them, for no name. A name may be cut short."""
    if name is None:
        return items
    found = complete_id(name.removeprefix(proposals.PREFIX), (i.proposal or "" for i in items))
    if not found:
        raise GitlearnError(
            "unknown-id", f"No proposal is called '{name}'", "see `gitlearn review --json`"
        )
    return [item for item in items if item.proposal == found]


def pick(items: list[Item], handles: Iterable[str]) -> list[Item]:
    """The changes that `ID` or `ID@PROPOSAL` name."""
    chosen = {}
    by_id: dict[str | None, list[Item]] = defaultdict(list)
    for item in items:
        by_id[item.id].append(item)
    for handle in handles:
        prefix, _, name = handle.partition("@")
        id = prefix if prefix in by_id else complete_id(prefix, (item.id for item in items))
        name = name.removeprefix(proposals.PREFIX)
        found = [i for i in by_id.get(id, []) if (i.proposal or i.state).startswith(name)]
        found = [item for item in found if item.state != "settled"] or found[:1]
        if not found:
            message = (
                f"No change awaiting review has the id '{handle}': see `gitlearn review --list`."
            )
            raise GitlearnError("unknown-id", message)
        if len(found) > 1:
            options = " or ".join(item.handle for item in found)
            raise GitlearnError("ambiguous-id", f"{id} has competing changes: name {options}.")
        chosen[found[0].key] = found[0]
    return list(chosen.values())
