"""The limits and comparisons that a new rule must pass."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.adapters.instructions import USUAL_PLACES, names_a_line, standing_rules, with_imports
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import Event, corrected, repeated
from gitlearn.core.layout import SHARED, Agent
from gitlearn.core.model import Draft, Learning, ProposalNote
from gitlearn.core.relate.relation import VERBS, Relation, relate, same_text
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import changesets, queue
from gitlearn.stores.learnings.neighbours import Match, Neighbours
from gitlearn.stores.ledger import ledger
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs

if TYPE_CHECKING:
    from gitlearn.workflows.capture.file_lines import FileLines

INSTRUCTION_FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    ".github/copilot-instructions.md",
)


class Options(NamedTuple):
    agent: str | None = None
    run: str | None = None
    accept: bool = False
    no_commit: bool = False
    dry_run: bool = False
    semantic: bool | None = None
    # Whether the answer goes straight to an agent, to which `decisions` limits others' words.
    for_agent: bool = False


@dataclass(frozen=True)
class Skipped:
    text: str
    reason: str
    related: str | None = None
    message: str = ""


def instructions_of(ws: Workspace, agent: Agent | None) -> dict[str, str]:
    """An agent's standing instructions, by file."""
    own = [agent.file] if agent and agent.file else []
    present = [p for p in INSTRUCTION_FILES if os.path.exists(os.path.join(ws.git.root, p))]
    return _with_imports(ws, [*own, *present])


def _with_imports(ws: Workspace, paths: list[str]) -> dict[str, str]:
    def read(path: str) -> str:
        try:
            return (ws.settings_file(path) or b"").decode("utf-8-sig", "replace")
        except GitlearnError:
            return ""  # They only inform, so doing without one is no failure.

    return with_imports(paths, read)


def file_lines(ws: Workspace) -> FileLines:
    # Reading instruction files takes a fifth of a capture's time, so it waits until it is needed.
    from gitlearn.workflows.capture.file_lines import FileLines

    return FileLines(ws)


class Gate:
    def __init__(
        self, ws: Workspace, agent: Agent | None, options: Options, importing: bool
    ) -> None:
        self.ws, self.agent, self.config = ws, agent, ws.config
        self.run, self.importing = options.run, importing
        self._quotes_others = not options.for_agent or self.config.decisions == "team"
        self.events = Events(ws)
        self.snapshot = ws.working(agent) if options.no_commit else ws.trusted(agent)
        self.location = self.snapshot.layout.own_locations(agent)[0] if agent else SHARED
        self.known = Neighbours(
            self.snapshot, self.config.duplicate_overlap, ws.vectors(options.semantic)
        )
        self.known.add_queue(queue.waiting(ws, self.events))
        self.known.add_past(ws, self.events)
        if ws.head != ws.trust.commit:
            self._add_other_side(options.no_commit)
        self.admitted: dict[str, Learning] = {}
        self.repeats: list[Event] = []
        # Pending rules that a skipped one repeats.
        self.twins: list[str] = []
        # Admitted rules that conflict with another, which only a person can settle.
        self.disputed: set[str] = set()
        self._notes: dict[str, ProposalNote] = {}
        self._words_again: list[tuple[str, str]] = []

    @cached_property
    def _lines(self) -> FileLines:
        return file_lines(self.ws)

    def _may_concern_a_line(self, rule: Learning | Draft) -> bool:
        if self.importing:
            return False
        if rule.paths or inputs.has_trigger(rule) or names_a_line(rule.body):
            return True
        return any(os.path.exists(os.path.join(self.ws.git.root, name)) for name in USUAL_PLACES)

    def _add_other_side(self, on_branch: bool) -> None:
        """The trusted commit and the current branch may each have what the other lacks."""
        other = self.ws.snapshot(self.ws.trust.commit if on_branch else self.ws.head)
        for change in changesets.snapshot_changes(self.snapshot, other):
            if change.action == "add" and change.id not in self.known.states:
                self.known.add(change.learning, "accepted" if on_branch else "branch")

    def judge(self, learning: Learning, draft: Draft) -> Skipped | None:
        """Why it is skipped. Otherwise it joins `admitted`."""
        matches = self.known.find(learning)
        note = draft.note or ProposalNote()
        again = self._said_again(learning, note, matches)
        if again and learning.source == "approval" and not self.importing:
            self._count_correction(learning, again.learning, draft.evidence or learning.body)
        skipped = (
            self._switched_off(learning)
            or self._unsure(learning)
            or self._repeated(learning, [m for m in matches if m.state not in queue.REFUSED_STATES])
            or self._repeated_by_meaning(learning, again, note)
            or self._refused(learning, [m for m in matches if m.state in queue.REFUSED_STATES])
            or self._instructed(learning)
            or self._over_cap(learning)
        )
        if not skipped:
            self._admit(learning, matches)
            if draft.note:
                self._notes[learning.id] = draft.note
            if opposed := self._named(note.contradicts):
                self.disputed.add(learning.id)
                self.ws.note(
                    f'{learning.id} contradicts {opposed.learning.id} "{opposed.learning.title}"'
                )
        return skipped

    def placed(self, draft: Draft) -> tuple[Draft, str]:
        """A draft whose scope lies in a folder that has its own collection goes there."""
        if self._may_concern_a_line(draft):
            draft = self._lines.linked(draft)
        if self.location != SHARED or not draft.paths:
            return draft, self.location
        parts = draft.paths[0].strip("/").split("/")
        above = ("/".join(parts[:n]) + "/" for n in range(len(parts), 0, -1))
        # One that has only just been made is empty, so git does not know it.
        made = [
            f for f in above if ".." not in f and os.path.isdir(f"{self.ws.git.root}/{f}{SHARED}")
        ]
        for folder in [*made, *self.snapshot.layout.folders]:
            if (own := scopes.inside(folder, draft.paths)) is not None:
                return replace(draft, paths=own), folder + SHARED
        return draft, self.location

    def keep_records(self) -> None:
        ledger.record(self.ws, self.repeats)
        for id, note in self._notes.items():
            proposal_notes.save(self.ws.folder, id, note)
        for id, words in self._words_again:
            proposal_notes.add_repeat(self.ws.folder, id, words)

    def _named(self, id: str | None) -> Match | None:
        """The accepted or waiting rule that a model names."""
        if not id:
            return None
        known = [(self.snapshot.get(id), "accepted", None), *self.known.others]
        for rule, state, _ in known:
            if rule and rule.id == id and state not in queue.REFUSED_STATES:
                return Match(rule, state, Relation("duplicate", 0, False))
        return None

    def _said_again(
        self, learning: Learning, note: ProposalNote, matches: list[Match]
    ) -> Match | None:
        """The rule that it repeats. A model's word counts unless the wording is against it."""
        living = [match for match in matches if match.state not in queue.REFUSED_STATES]
        opposed = [
            m.learning.id for m in living if m.relation.kind == "conflict" and m.relation.sure
        ]
        named = None if note.repeats in (note.contradicts, *opposed) else self._named(note.repeats)
        return named or next((m for m in living if m.relation.kind == "duplicate"), None)

    def _count_correction(self, learning: Learning, rule: Learning, words: str) -> None:
        origin = self.run or learning.ref
        if rule.id not in self.admitted and not (origin and origin in (rule.run, rule.ref)):
            self.repeats.append(corrected(rule.id, run=self.run, once=origin))
            self._words_again.append((rule.id, inputs.quotation(words)))

    def _repeated_by_meaning(
        self, learning: Learning, again: Match | None, note: ProposalNote
    ) -> Skipped | None:
        if again is None or again.learning.id != note.repeats:
            return None
        return Skipped(learning.body, "duplicate", again.learning.id, f"it {_describe(again)}")

    def _admit(self, learning: Learning, matches: list[Match]) -> None:
        if any(
            m.relation.kind == "conflict" and m.state not in queue.REFUSED_STATES for m in matches
        ):
            self.disputed.add(learning.id)
        self.admitted[learning.id] = learning
        self.known.add(learning, "pending")
        if not self.importing:
            for match in matches[:3]:
                self.ws.note(f"{learning.id} {_describe(match)}")
        if learning.link and not self.importing:
            place = (learning.ref or "").replace("#L", ":")
            self.ws.note(f"The rule is linked to {place}, and holds for as long as that line does.")
        elif self._may_concern_a_line(learning):
            for line in self._lines.contradicted_by(learning)[:3]:
                self.disputed.add(learning.id)
                words = inputs.quotation(line.text)
                self.ws.note(f'{learning.id} conflicts with {line.id} "{one_line(words, 120)}"')
        inputs.note_flags(self.ws, learning.id, inputs.flags_of(learning))

    def _is_auto(self, learning: Learning) -> bool:
        """An import is a person's doing, whatever source it carries."""
        return learning.source == "auto" and not self.importing

    def _switched_off(self, learning: Learning) -> Skipped | None:
        if not self.agent or self.agent.capture or learning.source == "manual" or self.importing:
            return None
        why = f"capture is off in {self.agent.file}: set `learning: true`"
        return Skipped(learning.body, "capture-off", None, why)

    def _unsure(self, learning: Learning) -> Skipped | None:
        least = self.config.min_confidence
        if learning.confidence is None or learning.confidence >= least:
            return None
        why = f"{learning.confidence} is under min_confidence ({least})"
        return Skipped(learning.body, "low-confidence", None, why)

    def _repeated(self, learning: Learning, matches: list[Match]) -> Skipped | None:
        state = self.known.states.get(learning.id)
        if self.snapshot.get(learning.id):
            state = "accepted"
        if state:
            return Skipped(learning.body, "duplicate", learning.id, f"its id is {state} already")
        for match in matches:
            other = match.learning
            reworded = self._is_auto(learning) and match.relation.kind == "duplicate"
            same = reworded or same_text(learning.text, other.text)
            if same and not scopes.differ(learning.scope, other.scope):
                self._count_repeat(learning, match)
                why = f"it {_describe(match)}"
                if learning.tier == "core" != other.tier:
                    why += f"; to promote that, run `gitlearn edit {other.id} --tier core`"
                elif learning.enforce or learning.names_an_act or learning.needs:
                    why += f"; give its triggers to `gitlearn edit {other.id}`"
                return Skipped(learning.body, "duplicate", other.id, why)
        return None

    def _count_repeat(self, learning: Learning, match: Match) -> None:
        other = match.learning
        if other.id in self.admitted:
            return
        if match.state == "pending":
            self.twins.append(other.id)
        origin = self.run or learning.ref
        if self.importing or (origin and origin in (other.run, other.ref)):
            return
        # An agent that only echoes a rule from its own context has not found it a second time.
        was_given = self.run is not None and other.id in self.events.applied_in(self.run)
        if not (was_given and self._is_auto(learning)):
            self.repeats.append(repeated(other.id, run=self.run, once=origin))

    def _refused(self, learning: Learning, matches: list[Match]) -> Skipped | None:
        for match in matches:
            other = match.learning
            # Embeddings cannot tell a rewording from its opposite, so they never skip.
            reworded = match.relation.kind != "conflict" and match.relation.overlap > 0
            # A rejected rule returns if a person says it again, but not if its source is reread.
            reread = self.importing or (learning.ref is not None and learning.ref == other.ref)
            if (self._is_auto(learning) and reworded) or (
                reread and same_text(learning.text, other.text)
            ):
                if other.id in self.known.hearsay and not self._quotes_others:
                    return Skipped(learning.body, match.state, other.id, "a teammate rejected it")
                return Skipped(learning.body, match.state, other.id, f"it {_describe(match)}")
        return None

    @cached_property
    def _standing_rules(self) -> list[tuple[str, str]]:
        """What an agent's own file says, with the files that it imports."""
        own = [self.agent.file] if self.agent and self.agent.file else []
        files = _with_imports(self.ws, own)
        return [(path, rule) for path, text in files.items() for rule in standing_rules(text)]

    def _instructed(self, learning: Learning) -> Skipped | None:
        def says_it(rule: str) -> bool:
            if learning.source != "auto":
                return same_text(learning.text, rule)
            relation = relate(learning.text, rule, self.config.duplicate_overlap)
            return relation is not None and relation.kind == "duplicate"

        if self.importing or learning.link:
            return None
        line = self._lines.repeated_by(learning) if self._may_concern_a_line(learning) else None
        if line:
            why = f"{line.id} already says it"
            if learning.source == "manual":
                why += "; to enforce that line, add --enforce and --command, --adds or --needs"
            return Skipped(learning.body, "known", None, why)
        for path, rule in self._standing_rules:
            if says_it(rule):
                return Skipped(learning.body, "known", None, f"{path} already says it")
        return None

    def _over_cap(self, learning: Learning) -> Skipped | None:
        if not self._is_auto(learning):
            return None
        earlier = list(self.admitted.values())
        if self.run:
            numbers = self.snapshot.of_run(self.run)
            earlier += self.snapshot.load(numbers)
            earlier += [other for other, _, _ in self.known.others if other.run == self.run]
        cap = self.config.max_per_run
        if len({other.id for other in earlier if other.source == "auto"}) < cap:
            return None
        return Skipped(learning.body, "run-cap", None, f"this run has reached max_per_run ({cap})")


def _describe(match: Match) -> str:
    state = "on another branch" if match.state == "branch" else match.state
    reason = f": {match.reason}" if match.reason else ""
    other = match.learning
    return f'{VERBS[match.relation.kind]} {other.id} "{other.title}" ({state}{reason})'
