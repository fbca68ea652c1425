"""What a reviewer decides about a change. `accept`, `reject`, `pr` and `review` all build these."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass, field, replace
from typing import Literal

from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import file_for, is_folder_file
from gitlearn.core.model import Change, Learning
from gitlearn.core.text import derive_title
from gitlearn.core.triggers import in_words
from gitlearn.stores.learnings.neighbours import Match
from gitlearn.stores.learnings.queue import Item
from gitlearn.workflows.inputs import flags_of

Choice = Literal["accept", "reject", "skip", "personal"]


@dataclass(frozen=True)
class Verdict:
    item: Item
    choice: Choice
    # The rule as the reviewer would have it, if that differs from the proposal.
    edited: Learning | None = None
    # The rules that are retired to make way for it.
    replaces: tuple[Learning, ...] = ()
    # Why it is rejected.
    reason: str | None = None
    # Whether the reviewer was shown the proposal's quotation, and let it go with the rule.
    with_quotation: bool = False

    @property
    def learning(self) -> Learning:
        return self.edited or self.item.learning

    def changes(self) -> list[Change]:
        """The retirements, and last the change itself."""
        own = self.item.change
        if self.item.action != "remove":
            own = Change(self.item.before, self.learning)
        return [*(Change(old, None) for old in self.replaces), own]


@dataclass(frozen=True)
class Refusal:
    id: str
    reason: str
    message: str


@dataclass
class ReviewResult:
    commit: str | None = None
    accepted: list[Item] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    rejected: list[Item] = field(default_factory=list)
    personal: list[str] = field(default_factory=list)
    # Where nothing is committed: the handles of the changes that are ready for `pr`.
    to_send: list[str] = field(default_factory=list)


def needs_reading(item: Item, *, in_bulk: bool = True) -> Refusal | None:
    """Why a change cannot be accepted unread, by a script or along with others."""
    if item.action == "remove":
        return None
    if flags := flags_of(item.learning):
        return Refusal(item.id, "unsafe", f"it {flags[0]}")
    if in_bulk and item.is_newly_enforced and not item.is_typed:
        return Refusal(item.id, "enforce", f"it blocks {in_words.refused(item.learning)}")
    lines = [other.id for other in item.related if other.state == "in-file"]
    if in_bulk and lines and not item.is_typed:
        return Refusal(item.id, "conflict", f"it may contradict {lines[0]}")
    return None


def replacing(verdict: Verdict, related: list[Match]) -> Verdict:
    """Also retire the closest accepted rule, and any that it surely clashes with."""
    accepted = [match for match in related if match.state == "accepted"]
    if not accepted:
        problem = f"{verdict.item.id} relates to no accepted rule"
        raise GitlearnError("unrelated", problem, "leave out --replace")
    old = [accepted[0].learning]
    old += [match.learning for match in accepted[1:] if match.relation.sure]
    sources = dict.fromkeys(verdict.learning.derived_from + [rule.id for rule in old])
    edited = replace(verdict.learning, derived_from=list(sources))
    return replace(verdict, edited=edited, replaces=tuple(old))


def keeping_both(verdict: Verdict, related: list[Match]) -> Verdict:
    """Mark it as distinct from the related rules, so that lint lets them stand together."""
    others = [m.learning.id for m in related if m.state in ("accepted", "pending", "sent")]
    distinct = dict.fromkeys(verdict.learning.distinct + others)
    return replace(verdict, edited=replace(verdict.learning, distinct=list(distinct)))


def without_old_words(item: Item, edited: Learning) -> Learning:
    """A reworded proposal, with no trace of its first wording in its title or its file's name."""
    proposed = item.learning
    if item.action != "add" or not item.proposal or proposed.shared_from:
        return edited
    if item.is_from_session and edited.text != proposed.text and edited.title == proposed.title:
        edited = replace(edited, title=derive_title(edited.text))
    if edited.title != proposed.title and is_folder_file(proposed):
        folder = posixpath.dirname(proposed.file) + "/"
        edited = replace(edited, file=file_for(folder, edited.title, edited.id))
    return edited
