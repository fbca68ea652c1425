"""From groups of decisions to proposed rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from gitlearn.adapters.models.llm import Model
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest, repeated
from gitlearn.core.layout import SHARED
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.relate.grouping import group
from gitlearn.core.text import count
from gitlearn.stores.learnings.removals import graduated_ids
from gitlearn.stores.ledger.decisions import PREFIX, Decision
from gitlearn.workflows import inputs
from gitlearn.workflows.maintain import phrasing
from gitlearn.workflows.maintain.plan import Plan

# More ids than this would not fit in an entry. The newest are named.
MAX_SOURCES = 500
MAX_CALLS = 30
_REFUSED = ("rejected", "retired")
_APART = "apart"

Examined = Callable[[str, str], bool]


def groups_of(
    decisions: list[Decision], overlap: float, examined: Examined = lambda question, text: False
) -> list[list[Decision]]:
    """Largest first, so that of two opposed rules the better supported is reviewed first."""
    groups = sorted(
        group([decision.text for decision in decisions], overlap), key=len, reverse=True
    )
    parts = []
    for positions in groups:
        parts += parted([decisions[n] for n in positions], examined)
    return parts


def parted(members: list[Decision], examined: Examined) -> list[list[Decision]]:
    """A wording that a model has found not to belong in its group forms one of its own."""
    parts: dict[str, list[Decision]] = defaultdict(list)
    for decision in members:
        parts[decision.text if examined(_APART, decision.text) else ""].append(decision)
    return list(parts.values())


class Distiller:
    def __init__(self, plan: Plan, model: Model | None) -> None:
        self.plan, self.config, self.model = plan, plan.config, model
        self._calls = 0
        # For each decision, the rules that name it as a source, and their states.
        self.uses: dict[str, list[tuple[Learning, str]]] = defaultdict(list)
        accepted = [(learning, "accepted", None) for learning in plan.accepted.values()]
        graduated = graduated_ids(plan.ws, plan.events)
        for learning, state, _ in [*accepted, *plan.known.others]:
            for id in learning.derived_from:
                self.uses[id].append((learning, "graduated" if learning.id in graduated else state))

    def distil(self, members: list[Decision]) -> None:
        """A group gives at most one rule and one warning."""
        failures = [decision for decision in members if decision.outcome == "failure"]
        others = [decision for decision in members if decision.outcome != "failure"]
        if len(others) > len(failures) and self._is_enough(others):
            self._generalise(others, len(failures))
        if failures:
            self._warn(failures, len(others))

    def _is_enough(self, members: list[Decision]) -> bool:
        referenced = any(d.references >= self.config.pattern_references for d in members)
        return referenced or len(members) >= self.config.group_size

    def _earlier(
        self, members: list[Decision], warning: bool
    ) -> tuple[Learning | None, list[Decision]]:
        """The living rule that holds a group, if any, and the members that no rule has named."""
        by_id: dict[str, tuple[Learning, str]] = {}
        named: set[str] = set()
        for decision in members:
            for learning, state in self.uses[decision.id]:
                if (learning.category == "warning") == warning:
                    by_id[learning.id] = (learning, state)
        rules = by_id.values()
        for learning, _ in rules:
            named.update(learning.derived_from)
        living = next((learning for learning, state in rules if state not in _REFUSED), None)
        fresh = [decision for decision in members if decision.id not in named]
        if any(len(learning.derived_from) >= MAX_SOURCES for learning, _ in rules):
            # A full list of sources leaves out the oldest decisions, which are not new for that.
            oldest_named = min(decision.at for decision in members if decision.id in named)
            fresh = [decision for decision in fresh if decision.at > oldest_named]
        return living, fresh

    def _warn(self, failures: list[Decision], others: int) -> None:
        living, fresh = self._earlier(failures, warning=True)
        if fresh and not living:
            evidence = f"{count(len(failures), 'decision')} failed"
            if all(decision.outcome_by == "run" for decision in failures):
                evidence += ", judged only by a run's exit code"
            if others:
                evidence += f"; {others} alike did not"
            self._propose(phrasing.warning(failures, others), failures, others, evidence)

    def _generalise(self, members: list[Decision], failures: int) -> None:
        living, fresh = self._earlier(members, warning=False)
        best = phrasing.best_supported(members)
        draft = phrasing.pattern(best, members)
        living = living or self._already_said(best.text) or self._already_said(draft.body)
        if living:
            self._count_repeats(living, fresh)
        elif self._is_enough(fresh):
            tier = "core" if not failures and self._is_proven(members) else "pattern"
            evidence = _facts(best, members, failures)
            self._propose(replace(draft, tier=tier), members, failures, evidence)

    def _is_proven(self, members: list[Decision]) -> bool:
        least = self.config.core_confidence
        sure = sum(d.outcome == "success" and d.confidence > least for d in members)
        return sure >= max(self.config.group_size, len(members) / 2)

    def _already_said(self, text: str) -> Learning | None:
        """A rule that says this, or that was refused on other grounds than these decisions."""
        for match in self.plan.known.find(Learning("", "", text, file=SHARED)):
            other = match.learning
            ours = _is_distilled(other) and (match.state in _REFUSED or other.category == "warning")
            if match.relation.kind == "duplicate" and not ours:
                return other
        return None

    def _count_repeats(self, rule: Learning, fresh: list[Decision]) -> None:
        """A new decision that restates a rule is a repeat, unless its run was given the rule."""
        if rule.id not in self.plan.accepted:
            return
        for decision in fresh:
            if not (decision.run and rule.id in self.plan.events.applied_in(decision.run)):
                once = decision.run or decision.id
                self.plan.new_events.append(
                    repeated(rule.id, run=decision.run, once=once, at=decision.at)
                )

    def _propose(self, draft: Draft, members: list[Decision], others: int, evidence: str) -> None:
        written = self._written(draft, members, others)
        if written is None:
            return
        draft = self._sourced(written, members)
        try:
            learning = inputs.build(draft, SHARED, None, None)
        except GitlearnError as error:
            self.plan.ws.note(f"No rule was made of {members[0].id}: {error.message}")
            return
        if learning.tier == "core" and not self.plan.has_room_for(learning):
            learning = replace(learning, tier="pattern")
            evidence += "; the core has no room"
        self.plan.add(Change(None, replace(learning, distinct=self._distinct(learning))), evidence)

    def _written(self, draft: Draft, members: list[Decision], others: int) -> Draft | None:
        """None if the model finds that the group holds several rules, or cannot be asked now."""
        if self.model is None:
            return draft
        if self._calls == MAX_CALLS:
            self.plan.ws.note("More groups of decisions wait for the next `gitlearn maintain`.")
            return None
        self._calls += 1
        overlap = self.config.duplicate_overlap
        written, strays = phrasing.by_model(self.model, draft, members, others, overlap)
        if strays:
            for text in strays:
                self.plan.mark_examined(_APART, text)
            for part in parted(members, self.plan.was_examined):
                self.distil(part)
            return None
        if written is None:
            note = f"The model reversed the meaning of {members[0].id}, so its own words are used."
            self.plan.ws.note(note)
        return written or draft

    def _sourced(self, draft: Draft, members: list[Decision]) -> Draft:
        sources = [d.id for d in sorted(members, key=lambda d: (d.at, d.id))[-MAX_SOURCES:]]
        mean = sum(decision.confidence for decision in members) / len(members)
        scopes = {tuple(decision.paths) for decision in members}
        return replace(
            draft,
            id=digest(draft.category, *sources, digits=8),
            source="auto",
            # Several decisions that agree, or one that failed, deserve review however unsure.
            confidence=max(self.config.min_confidence, round(mean, 2)),
            paths=list(scopes.pop()) if len(scopes) == 1 else [],
            derived_from=sources,
            date=self.plan.at[:10],
        )

    def _distinct(self, learning: Learning) -> list[str]:
        """The distilled rules that lint would wrongly call duplicates of it, or conflicts.

        A warning only reports a failure, so it conflicts with no warning and duplicates nothing.
        """
        warns = learning.category == "warning"
        ids = []
        for match in self.plan.known.find(learning):
            other = match.learning
            if not match.relation.sure or match.state in _REFUSED or not _is_distilled(other):
                continue
            if _can_stand(warns, other.category == "warning", match.relation.kind):
                ids.append(other.id)
        return ids


def _can_stand(warns: bool, other_warns: bool, relation: str) -> bool:
    if relation == "duplicate":
        return warns or other_warns
    return warns and other_warns


def _is_distilled(learning: Learning) -> bool:
    return any(id.startswith(PREFIX) for id in learning.derived_from)


def _facts(best: Decision, members: list[Decision], failures: int) -> str:
    successes = sum(decision.outcome == "success" for decision in members)
    references = sum(decision.references for decision in members)
    facts = [count(len(members), "decision"), f"{successes} succeeded"]
    if failures:
        facts.append(f"{failures} alike failed")
    if references:
        facts.append(count(references, "reference"))
    return ", ".join(facts)
