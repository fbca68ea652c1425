"""Which rules are worth enforcing: those whose triggers name the mistake, if the past agrees."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from gitlearn.core.model import Learning
from gitlearn.core.triggers import advice, in_words, wording
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.enforce.replay import RecentWork, Replay
from gitlearn.workflows.model_triggers import Repository

# Work that people let stand is mostly right. A trigger that matches more than this share of it
# marks ordinary work, and not the mistake.
MAX_SHARE = 0.1
# So few matches say nothing about a share.
FEW = 3


class Offer(NamedTuple):
    # With its triggers, and with the `enforce` that is advised.
    rule: Learning
    replay: Replay

    @property
    def refuses(self) -> str:
        return in_words.refused_acts(self.rule)


class Offers:
    """Reads the recent past once, for any number of rules."""

    def __init__(self, ws: Workspace) -> None:
        self.ws, self.past = ws, RecentWork(ws)
        self._known: dict[str, Offer | None] = {}

    def of(self, item: Item) -> Offer | None:
        rule = item.learning
        if item.action == "remove" or item.state == "sent" or rule.shared_from:
            return None
        if item.before and item.before.enforce:
            return None
        key = repr(rule)
        if key not in self._known:
            # A model's triggers may only say when to recall a rule, unless it said otherwise.
            is_mistake = proposal_notes.load(self.ws.folder, rule.id).is_mistake
            self._known[key] = self.for_rule(rule, is_typed=item.is_typed, is_mistake=is_mistake)
        return self._known[key]

    def for_rule(
        self, rule: Learning, *, is_typed: bool = False, is_mistake: bool = False
    ) -> Offer | None:
        """Its own triggers count if a person typed them, or a model says they are the mistake."""
        if rule.enforce:
            return None
        if rule.needs or (rule.names_an_act and (is_typed or is_mistake)):
            written = advice.enforceable(rule, triggers_describe_mistake=True)
            if written and (offer := self._from_triggers(written, is_typed)):
                return offer
        worded = advice.from_wording(rule)
        return self._from_wording(worded.rule, worded.is_outright) if worded else None

    def _from_triggers(self, rule: Learning, is_typed: bool) -> Offer | None:
        replay = self.past.replay(rule)
        is_doubtful = replay.catches_mistake is False or _matches_ordinary_work(replay)
        if is_doubtful and not (is_typed or rule.needs):
            return None
        return _offer(rule, replay, is_exact=True)

    def _from_wording(self, rule: Learning, is_outright: bool) -> Offer | None:
        if rule.needs:
            # The repository must really have the command, or no agent could ever pass.
            needs = self._repository.triggers({"needs": rule.needs}, rule.text).values["needs"]
            if not (needs and is_outright):
                return None
            rule = replace(rule, needs=needs)
            return _offer(rule, self.past.replay(rule), is_exact=True)
        replay = self.past.replay(rule)
        if _matches_ordinary_work(replay) and not (is_outright and rule.commands):
            return None
        # "Never grep JSON" matches every grep, so it must have matched little but the mistake.
        is_borne_out = replay.catches_mistake and replay.commands_refused < FEW
        if rule.commands and not (is_outright or is_borne_out):
            return None
        return _offer(rule, replay, is_exact=is_outright)

    @cached_property
    def _repository(self) -> Repository:
        return Repository.of(self.ws)


def _matches_ordinary_work(replay: Replay) -> bool:
    tried = [(replay.commits_refused, replay.commits), (replay.commands_refused, replay.commands)]
    return any(refused >= FEW and refused > MAX_SHARE * total for refused, total in tried)


def _offer(rule: Learning, replay: Replay, *, is_exact: bool) -> Offer:
    """Where there are exceptions, as past commits may show, a second try must be able to pass."""
    has_exceptions = replay.commits_refused or not is_exact or wording.is_preference(rule.text)
    return Offer(replace(rule, enforce="once" if has_exceptions else "block"), replay)
