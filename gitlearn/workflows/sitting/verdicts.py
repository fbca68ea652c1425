"""One sitting of review: verdicts are gathered, can be taken back, and are applied together."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from gitlearn.core.errors import GitlearnError
from gitlearn.core.fields import ATTRIBUTES
from gitlearn.core.model import Draft, Learning
from gitlearn.core.prompt import rule_tokens
from gitlearn.core.triggers import in_words
from gitlearn.stores.learnings import proposals, queue
from gitlearn.stores.learnings.neighbours import Match
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.local.files import REVIEW
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import personal
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import propose
from gitlearn.workflows.inputs import flags_of
from gitlearn.workflows.review import accept_reject, listing
from gitlearn.workflows.review.accept_reject import Answer, Refusal

Verb = Literal["keep", "drop", "skip", "mine"]


class Ruling(NamedTuple):
    verb: Verb
    # What differs from the change as it was proposed.
    values: Mapping[str, Any] = MappingProxyType({})
    replaces: tuple[str, ...] = ()
    reason: str = ""


@dataclass
class Applied:
    commit: str | None = None
    kept: list[str] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    personal: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    # Under the pull-request workflow, what is ready for `pr`.
    to_send: list[str] = field(default_factory=list)


def own_look(item: Item) -> str | None:
    """Why a change cannot be kept along with others."""
    flags = flags_of(item.learning) if item.action != "remove" else []
    if flags or item.binds_anew:
        return f"it {flags[0]}" if flags else f"it refuses {in_words.refused(item.learning)}"
    return None


class Sitting:
    def __init__(self, ws: Workspace, agent: str | None, semantic: bool | None) -> None:
        self.ws, self._semantic = ws, semantic
        self.by_pull_request = listing.by_pull_request(ws)
        self._all = [item for item in queue.everything(ws) if item.state != "settled"]
        waiting = listing.seen_by(ws, [item for item in self._all if item.state != "sent"], agent)
        self.items = listing.in_order(waiting, Events(ws).runs_with(("repeated", "corrected")))
        self._by_handle = {item.handle: item for item in self.items}
        self.rulings: dict[str, Ruling] = {}

    @cached_property
    def _annotator(self) -> listing.Annotator:
        ws = self.ws
        snapshot = ws.trusted() if self.by_pull_request else ws.snapshot(ws.head)
        return listing.Annotator(ws, self._all, snapshot, self._semantic)

    def section(self, item: Item) -> str:
        """The source and heading that a change came from."""
        learning = item.learning
        made_by = (item.proposal or "uncommitted").partition("-")[0]
        origin = learning.shared_from or (learning.run and f"session {learning.run}")
        return proposal_notes.load(
            self.ws.folder, item.id
        ).section or f"{made_by}: {origin}".removesuffix(": None")

    def resume(self) -> None:
        """Take up the verdicts of a sitting that was killed, where the changes are the same."""
        for handle, text, ruling in REVIEW.get(self.ws.folder, "journal") or []:
            if handle in self._by_handle and self._by_handle[handle].learning.text == text:
                self.rulings[handle] = Ruling(*ruling)

    def save(self) -> None:
        rows = [
            (
                handle,
                self._by_handle[handle].learning.text,
                ruling._replace(values={**ruling.values}),
            )
            for handle, ruling in self.rulings.items()
        ]
        REVIEW.put(self.ws.folder, "journal", rows)

    def matches(self, learning: Learning) -> list[Match]:
        """What a learning relates to, as the verdicts so far would leave it."""
        states: dict[str, queue.State] = {}
        for handle, ruling in self.rulings.items():
            item = self._by_handle[handle]
            states.update(dict.fromkeys(ruling.replaces, "retired"))
            if ruling.verb == "keep":
                states.setdefault(item.id, "retired" if item.action == "remove" else "accepted")
            elif ruling.verb != "skip" and item.action == "add":
                states[item.id] = "rejected"
        found = self._annotator.matches(learning)
        return [m._replace(state=states.get(m.learning.id, m.state)) for m in found]

    def annotated(self, item: Item) -> Item:
        return self._annotator.complete(item, self.matches(item.learning))

    def kept(self, item: Item) -> Learning:
        return replace(item.learning, **self.rulings[item.handle].values)

    def has_room_in_core(self, learning: Learning) -> bool:
        snapshot, config = self._annotator.snapshot, self.ws.config
        core = {rule.id: rule for rule in snapshot.load(snapshot.core(snapshot.everything))}
        kept = (self.kept(self._by_handle[h]) for h, r in self.rulings.items() if r.verb == "keep")
        core |= {rule.id: rule for rule in [*kept, learning] if rule.tier == "core"}
        return (
            len(core) <= config.core_rules
            and sum(map(rule_tokens, core.values())) <= config.core_tokens
        )

    def _with(self, verb: Verb) -> list[Item]:
        # What is replaced before it was ever accepted is simply dropped.
        replaced = {id for ruling in self.rulings.values() for id in ruling.replaces}
        ruled = [(self._by_handle[handle], ruling.verb) for handle, ruling in self.rulings.items()]
        return [
            i
            for i, its in ruled
            if verb == ("drop" if i.id in replaced and i.action == "add" else its)
        ]

    def _answers(self) -> dict[str, Answer]:
        answers = {}
        for item in self._with("keep"):
            old = [self._annotator.snapshot.get(id) for id in self.rulings[item.handle].replaces]
            answers[item.handle] = Answer(self.kept(item), list(filter(None, old)))
        return answers

    def refusals(self) -> list[Refusal]:
        """What would be refused if the verdicts were applied now."""
        return accept_reject.refusals(self.ws, self._with("keep"), self._answers())

    def apply(self) -> Applied:
        """One commit, or under the pull-request workflow none. What is refused stays pending."""
        ws, answers, result = self.ws, self._answers(), Applied()
        edited = [i for i in self._with("skip") if self.rulings[i.handle].values]
        accept_reject.prepare(ws, edited, {i.handle: Answer(self.kept(i), []) for i in edited})
        for item in self._with("mine"):
            try:
                _make_personal(ws, self.kept(item))
            except GitlearnError as error:
                result.refused.append(Refusal(item.id, error.code, error.message))
            else:
                proposals.settle(ws, {item.key})
                result.personal.append(item.id)
        for reason in {self.rulings[item.handle].reason for item in self._with("drop")}:
            handles = [
                i.handle for i in self._with("drop") if self.rulings[i.handle].reason == reason
            ]
            result.dropped += [item.id for item in accept_reject.reject(ws, handles, reason)]
        # A removal goes with the learning that it made way for, if that was rejected.
        answers = {h: a for h, a in answers.items() if a.learning.id not in result.dropped}
        if answers and self.by_pull_request:
            result.to_send = accept_reject.prepare(
                ws, [self._by_handle[h] for h in answers], answers
            )
            result.kept = [answer.learning.id for answer in answers.values()]
        elif answers:
            verdict = accept_reject.accept(ws, list(answers), answers=answers)
            result.commit = verdict.commit
            result.refused += verdict.refused
            result.kept = [item.id for item in verdict.accepted]
        passed = [h for h in self._by_handle if self.rulings.get(h, Ruling("skip")).verb == "skip"]
        REVIEW.put(ws.folder, "skipped", passed)
        REVIEW.drop(ws.folder, "journal")
        return result


def _make_personal(ws: Workspace, rule: Learning) -> None:
    values = {name: getattr(rule, name) for name in ATTRIBUTES}
    draft = replace(Draft(**values), paths=rule.scope, source="manual", confidence=None, ref=None)
    made = personal.change(ws, lambda own: propose(own, [draft], Options(accept=True)))
    for skipped in made.skipped:
        if skipped.reason != "duplicate":
            raise GitlearnError(skipped.reason, f"{skipped.message}.")


def unexpected(ws: Workspace) -> tuple[list[str], list[Item]]:
    """What is pending though the last review passed it over, and what quotes a person's session."""
    handles = set(REVIEW.get(ws.folder, "skipped") or [])
    pending = [item for item in queue.waiting(ws) if item.state == "pending"]
    skipped = [item.id for item in pending if item.handle in handles]
    heard = [
        i for i in pending if i.evidence and i.learning.run and i.learning.source == "approval"
    ]
    return skipped, heard
