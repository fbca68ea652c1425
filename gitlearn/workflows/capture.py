"""Turning drafts into one proposal, and saying why any was skipped."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gitlearn.adapters.git import refs
from gitlearn.adapters.instructions import standing_rules
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import Event, new_event
from gitlearn.core.guards import redact
from gitlearn.core.layout import SHARED, Agent
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.relation import relate, same_text
from gitlearn.core.run import strip_guidelines
from gitlearn.stores import collections, ledger, proposals
from gitlearn.stores.events import Events
from gitlearn.stores.vectors import open_vectors
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import drafts, queue
from gitlearn.workflows.neighbours import Match, Neighbours

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


class Options(NamedTuple):
    agent: str | None = None
    run: str | None = None
    accept: bool = False
    no_commit: bool = False
    dry_run: bool = False
    semantic: bool | None = None


@dataclass(frozen=True)
class Skipped:
    text: str
    reason: str
    related: str | None = None
    message: str = ""


@dataclass
class Captured:
    commit: str | None = None
    proposal: str | None = None
    proposed: list[Learning] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)


def capture_text(ws: Workspace, draft: Draft, options: Options) -> Captured:
    draft = drafts.checked(ws.git, draft)
    drafts.storable(draft.body)
    own = strip_guidelines(draft.body)
    if not own.strip():
        why = "it is gitlearn's own context"
        return Captured(skipped=[Skipped(draft.body, "known", None, why)])
    return propose(ws, [replace(draft, body=own)], options, strict=True)


def propose(
    ws: Workspace,
    batch: list[Draft],
    options: Options,
    *,
    strict: bool = False,
    kind: str = "capture",
) -> Captured:
    """With `strict`, a draft that cannot be stored is an error; otherwise it is skipped."""
    if options.accept and options.no_commit:
        raise UsageError("--accept makes a commit and --no-commit makes none: choose one.")
    agent = ws.agent(options.agent)
    commits = not (options.dry_run or options.no_commit)
    person = refs.identity(ws.git) if commits else refs.find_identity(ws.git)
    result, evidence = Captured(), {}
    with ws.writing() if commits else nullcontext():
        gate = Gate(ws, agent, options, importing=kind == "import")
        for draft in batch:
            try:
                learning = drafts.build(draft, gate.location, options.run, person and person.name)
            except GitlearnError as error:
                if strict:
                    raise
                result.skipped.append(Skipped(redact(draft.body), error.code, None, error.message))
                continue
            if skipped := gate.judge(learning):
                result.skipped.append(skipped)
                continue
            result.proposed.append(learning)
            if quoted := draft.evidence or draft.ref:
                evidence[learning.id] = drafts.quotation(quoted)

        changes = [Change(None, learning) for learning in result.proposed]
        if commits:
            ledger.record(ws, gate.repeats)
        if changes and commits:
            proposal = proposals.create(ws, kind, changes, evidence, agent and agent.name)
            result.commit, result.proposal = proposal.commit, proposal.name
        elif changes and not options.dry_run:
            collections.write_working_files(ws.git, changes)
        if commits and (options.accept or gate.config.auto_accept):
            _accept(ws, result, options, gate.already_proposed)
    if agent and not agent.apply and result.proposed:
        ws.note(f"`apply` is off in {agent.file}, so that agent is given no rules until it is on.")
    return result


def _accept(ws: Workspace, result: Captured, options: Options, earlier: list[str]) -> None:
    sources = ws.config.auto_accept if ws.trust.workflow == "local" else ()
    wanted = [
        learning.id
        for learning in result.proposed
        if options.accept or (learning.source in sources and learning.tier != "core")
    ]
    wanted += earlier if options.accept else []
    if not wanted:
        return
    from gitlearn.workflows.verdicts import accept

    try:
        verdict = accept(ws, wanted, unattended=True, sign=options.accept)
        refusal = verdict.refused[0].message if verdict.refused else None
        result.accepted = [item.id for item in verdict.accepted]
        result.commit = verdict.commit or result.commit
    except GitlearnError as error:
        if options.accept:
            raise GitlearnError(error.code, f"{error.message} It is kept as {wanted[0]}.") from None
        refusal = error.message
    if refusal and options.accept and not result.accepted:
        raise GitlearnError("refused", f"{wanted[0]} is proposed but not accepted: {refusal}")
    if refusal:
        ws.note(f"Left for review: {refusal}")
    if all(learning.id in result.accepted for learning in result.proposed):
        result.proposal = None


class Gate:
    """The limits and comparisons that a new learning must pass."""

    def __init__(
        self, ws: Workspace, agent: Agent | None, options: Options, importing: bool
    ) -> None:
        self.ws, self.agent, self.config, self.importing = ws, agent, ws.config, importing
        self.run = options.run
        self.events = Events(ws)
        self.snapshot = ws.working(agent) if options.no_commit else ws.trusted(agent)
        self.location = self.snapshot.layout.own_locations(agent)[0] if agent else SHARED
        vectors = open_vectors(ws, options.semantic)
        self.known = Neighbours(self.snapshot, self.config.duplicate_overlap, vectors)
        self.known.add_queue(queue.waiting(ws, self.events))
        self.known.add_past(ws, self.events)
        if ws.head != ws.trust.commit and not options.no_commit:
            for change in collections.snapshot_changes(self.snapshot, ws.snapshot(ws.head)):
                if change.after and not change.before:
                    self.known.add(change.after, "branch")
        self.instructions = [] if importing else self._instructions()
        self.admitted: list[Learning] = []
        self.repeats: list[Event] = []
        self.already_proposed: list[str] = []

    def _instructions(self) -> list[tuple[str, str]]:
        names = [*filter(None, [self.agent and self.agent.file]), *INSTRUCTION_FILES]
        return [
            (name, rule)
            for name in names
            for rule in standing_rules(instructions_in(self.ws, name))
        ]

    def judge(self, learning: Learning) -> Skipped | None:
        matches = self.known.find(learning)
        verdict = (
            self._switched_off(learning)
            or self._unsure(learning)
            or self._seen_before(learning, matches)
            or self._instructed(learning)
            or self._over_cap(learning)
        )
        if verdict:
            return Skipped(learning.body, *verdict)
        self.admitted.append(learning)
        self.known.add(learning, "pending")
        for match in [] if self.importing else matches[:3]:
            self.ws.note(f"{learning.id} {describe(match)}")
        for flag in drafts.flags_of(learning):
            self.ws.note(f"{learning.id} {flag}, so it is flagged for the reviewer.")
        return None

    def _switched_off(self, learning: Learning) -> tuple[str, None, str] | None:
        if (
            self.agent
            and not self.agent.capture
            and learning.source != "manual"
            and not self.importing
        ):
            return "capture-off", None, f"capture is off in {self.agent.file}: set `learning: true`"
        return None

    def _unsure(self, learning: Learning) -> tuple[str, None, str] | None:
        least = self.config.min_confidence
        if learning.confidence is not None and learning.confidence < least:
            return (
                "low-confidence",
                None,
                f"{learning.confidence} is under min_confidence ({least})",
            )
        return None

    def _seen_before(self, learning: Learning, matches: list[Match]) -> tuple[str, str, str] | None:
        if self.importing and (state := self._state_of(learning.id)):
            return "duplicate", learning.id, f"its id is {state} already"
        auto = learning.source == "auto" and not self.importing
        refused = ("rejected", "retired")
        for match in sorted(matches, key=lambda match: match.state in refused):
            other, kind = match.learning, match.relation.kind
            same = same_text(learning.text, other.text)
            if match.state in refused:
                # Embeddings cannot tell a rewording from its opposite, so they never skip.
                reworded = kind != "conflict" and match.relation.overlap > 0
                # Reading one comment or file again is not a person asking again.
                reread = same and (self.importing or (learning.ref or "") == other.ref)
                if (auto and reworded) or reread:
                    return match.state, other.id, f"it {describe(match)}"
            elif (same or (auto and kind == "duplicate")) and not scopes.differ(
                learning.paths, other.paths
            ):
                self._count_repeat(learning, match)
                return "duplicate", other.id, f"it {describe(match)}"
        return None

    def _state_of(self, id: str) -> str | None:
        states = (state for other, state, _ in self.known.others if other.id == id)
        return "accepted" if self.snapshot.get(id) else next(states, None)

    def _count_repeat(self, learning: Learning, match: Match) -> None:
        other = match.learning
        if match.state == "pending" and other not in self.admitted:
            self.already_proposed.append(other.id)
        once = self.run or learning.ref
        same_origin = once is not None and once in (other.run, other.ref)
        # An agent that says back what it was just given has learned nothing again.
        echoed = (
            self.run and learning.source == "auto" and other.id in self.events.applied_in(self.run)
        )
        if not (self.importing or same_origin or echoed or other in self.admitted):
            self.repeats.append(new_event("repeated", other.id, run=self.run, once=once))

    def _instructed(self, learning: Learning) -> tuple[str, None, str] | None:
        for name, rule in self.instructions:
            if learning.source == "auto":
                relation = relate(learning.text, rule, self.config.duplicate_overlap)
                known = relation is not None and relation.kind == "duplicate"
            else:
                known = same_text(learning.text, rule)
            if known:
                return "known", None, f"{name} already says it"
        return None

    def _over_cap(self, learning: Learning) -> tuple[str, None, str] | None:
        if learning.source != "auto" or self.importing:
            return None
        earlier = list(self.admitted)
        if self.run:
            numbers = self.snapshot.numbers(self.snapshot.everything, "run = ?", self.run)
            others = [other for other, _, _ in self.known.others if other.run == self.run]
            earlier += self.snapshot.load(numbers) + others
        cap = self.config.max_per_run
        if len({other.id for other in earlier if other.source == "auto"}) >= cap:
            return "run-cap", None, f"this run has reached max_per_run ({cap})"
        return None


def instructions_in(ws: Workspace, path: str) -> str:
    """A file of standing instructions. It only informs a comparison, so none is no failure."""
    try:
        return (ws.settings_file(path) or b"").decode("utf-8-sig", "replace")
    except GitlearnError:
        return ""


def describe(match: Match) -> str:
    verb = {"duplicate": "repeats", "conflict": "conflicts with", "similar": "resembles"}
    state = "on another branch" if match.state == "branch" else match.state
    reason = f": {match.reason}" if match.reason else ""
    return (
        f'{verb[match.relation.kind]} {match.learning.id} "{match.learning.title}" '
        f"({state}{reason})"
    )
