"""Reviewing the whole queue: verdicts are gathered, can be taken back, and are applied together."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from gitlearn.core.model import Learning
from gitlearn.core.prompt import rule_tokens
from gitlearn.stores.learnings import queue
from gitlearn.stores.learnings.neighbours import Match
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.local.files import REVIEW
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.review import listing
from gitlearn.workflows.review.apply import apply, refusals
from gitlearn.workflows.review.offers import Offers
from gitlearn.workflows.review.verdict import Choice, Refusal, ReviewResult, Verdict

# How the journal spells each choice.
_STORED: dict[Choice, str] = {
    "accept": "keep",
    "reject": "drop",
    "skip": "skip",
    "personal": "mine",
}
_CHOICES = {stored: choice for choice, stored in _STORED.items()}


class ReviewBatch:
    def __init__(self, ws: Workspace, agent: str | None, semantic: bool | None) -> None:
        self.ws, self._semantic = ws, semantic
        self.by_pull_request = listing.by_pull_request(ws)
        self._all = [item for item in queue.everything(ws) if item.state != "settled"]
        waiting = listing.seen_by(ws, [item for item in self._all if item.state != "sent"], agent)
        self.offers = Offers(ws)
        waiting = listing.with_offers(listing.with_contradicted_lines(ws, waiting), self.offers)
        self.items = listing.in_order(waiting, Events(ws).runs_with(("repeated", "corrected")))
        # By each change's handle, in the order given.
        self.verdicts: dict[str, Verdict] = {}

    @cached_property
    def _annotator(self) -> listing.Annotator:
        ws = self.ws
        snapshot = ws.trusted() if self.by_pull_request else ws.snapshot(ws.head)
        return listing.Annotator(ws, self._all, snapshot, self._semantic)

    def add(self, verdict: Verdict) -> None:
        self.verdicts[verdict.item.handle] = verdict

    def section(self, item: Item) -> str:
        """The source and heading that a change came from."""
        if heading := proposal_notes.load(self.ws.folder, item.id).section:
            return heading
        command = (item.proposal or "uncommitted").partition("-")[0]
        if item.learning.shared_from:
            return f"{command}: {item.learning.shared_from}"
        if item.learning.run:
            return f"{command}: session {item.learning.run}"
        return command

    def save(self) -> None:
        """Write the verdicts to a journal, from which `resume` takes them if this is killed."""
        rows = []
        for handle, verdict in self.verdicts.items():
            proposed = vars(verdict.item.learning)
            edits = {k: v for k, v in vars(verdict.learning).items() if v != proposed[k]}
            replaces = [rule.id for rule in verdict.replaces]
            stored = [_STORED[verdict.choice], edits, replaces, verdict.reason]
            rows.append([handle, verdict.item.learning.text, [*stored, verdict.with_quotation]])
        REVIEW.put(self.ws.folder, "journal", rows)

    def resume(self) -> None:
        """Take up the journal's verdicts on changes that are still the same."""
        items = {item.handle: item for item in self.items}
        rules = {item.id: item.learning for item in self.items}
        for handle, text, stored in REVIEW.get(self.ws.folder, "journal") or []:
            item = items.get(handle)
            if item is None or item.learning.text != text:
                continue
            # A journal of version 0.2 says nothing of the quotation.
            choice, edits, replaces, reason, *with_quotation = stored
            edited = replace(item.learning, **edits) if edits else None
            old = [self._annotator.snapshot.get(id) or rules.get(id) for id in replaces]
            retired = tuple(filter(None, old))
            self.add(Verdict(item, _CHOICES[choice], edited, retired, reason, any(with_quotation)))

    def matches(self, learning: Learning) -> list[Match]:
        """What a rule relates to, as the verdicts so far would leave it."""
        states: dict[str, queue.State] = {}
        for verdict in self.verdicts.values():
            item = verdict.item
            for old in verdict.replaces:
                states[old.id] = "retired"
            if verdict.choice == "accept":
                states.setdefault(item.id, "retired" if item.action == "remove" else "accepted")
            elif verdict.choice != "skip" and item.action == "add":
                states[item.id] = "rejected"
        found = self._annotator.matches(learning)
        return [match._replace(state=states.get(match.learning.id, match.state)) for match in found]

    def annotated(self, item: Item) -> Item:
        return self._annotator.complete(item, self.matches(item.learning))

    def has_room_in_core(self, learning: Learning) -> bool:
        snapshot, config = self._annotator.snapshot, self.ws.config
        core = {rule.id: rule for rule in snapshot.load(snapshot.core(snapshot.everything))}
        accepted = [each.learning for each in self.verdicts.values() if each.choice == "accept"]
        core |= {rule.id: rule for rule in [*accepted, learning] if rule.tier == "core"}
        tokens = sum(rule_tokens(rule) for rule in core.values())
        return len(core) <= config.core_rules and tokens <= config.core_tokens

    def _final_verdicts(self) -> list[Verdict]:
        """A proposal that another replaces in this same review is rejected, and not retired."""
        replaced = {old.id for verdict in self.verdicts.values() for old in verdict.replaces}
        final = []
        for verdict in self.verdicts.values():
            if verdict.item.id in replaced and verdict.item.action == "add":
                final.append(Verdict(verdict.item, "reject"))
                continue
            committed = [self._annotator.snapshot.get(old.id) for old in verdict.replaces]
            final.append(replace(verdict, replaces=tuple(filter(None, committed))))
        return final

    def refusals(self) -> list[Refusal]:
        """What would be refused if the verdicts were applied now."""
        return refusals(self.ws, self._final_verdicts())

    def apply(self) -> ReviewResult:
        """One commit, or under the pull-request workflow none. What is refused stays pending."""
        ws = self.ws
        with ws.writing():
            # Another command may have settled a change while the reviewer was reading.
            waiting = {item.key for item in queue.everything(ws) if item.state != "settled"}
            verdicts = [each for each in self._final_verdicts() if each.item.key in waiting]
            result = apply(ws, verdicts, commit=not self.by_pull_request)
        decided = {handle for handle, each in self.verdicts.items() if each.choice != "skip"}
        REVIEW.put(ws.folder, "skipped", [i.handle for i in self.items if i.handle not in decided])
        REVIEW.drop(ws.folder, "journal")
        return result


def skipped_in_review(ws: Workspace, items: list[Item]) -> list[Item]:
    """Those that the last review passed over."""
    handles = set(REVIEW.get(ws.folder, "skipped") or [])
    return [item for item in items if item.handle in handles]
