"""From groups of decisions to proposed rules."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from gitlearn.adapters.llm import Model
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest, new_event
from gitlearn.core.grouping import group
from gitlearn.core.layout import SHARED
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.relation import relate, text_key
from gitlearn.core.text import count, one_line
from gitlearn.stores.decisions import Decision
from gitlearn.workflows import drafts
from gitlearn.workflows.extract import model as models
from gitlearn.workflows.lifecycle.plan import Plan

# More ids than this would not fit in an entry. The newest are named.
MAX_SOURCES = 500
SHOWN_TO_MODEL = 20
FAILED = "Avoid what failed before:"
_SYSTEM = f"""You turn similar `decisions` that an agent made into one rule for future work, of the
form "When X, do Y because Z". If `failed` is true they were tried and failed, and the rule must
warn against them. Use only what the decisions say; leave out a reason that none gives.
{models.DATA_NOTICE} Its form is {{"title": a few words, "rule": one or two sentences}}."""


def groups_of(decisions: list[Decision], overlap: float) -> list[list[Decision]]:
    return [
        [decisions[i] for i in places] for places in group([d.text for d in decisions], overlap)
    ]


class Distiller:
    def __init__(self, plan: Plan, model: Model | None) -> None:
        self.plan, self.config, self.model = plan, plan.config, model
        # For each decision, the learnings that name it as a source, and their states.
        self.uses: dict[str, list[tuple[Learning, str]]] = defaultdict(list)
        accepted = [(learning, "accepted", None) for learning in plan.accepted.values()]
        for learning, state, _ in [*accepted, *plan.known.others]:
            for id in learning.derived_from:
                self.uses[id].append((learning, state))

    def distil(self, members: list[Decision]) -> None:
        failures = [decision for decision in members if decision.outcome == "failure"]
        others = [decision for decision in members if decision.outcome != "failure"]
        if failures:
            self._warn(failures, len(others))
        referenced = any(d.references >= self.config.pattern_references for d in others)
        if len(others) > len(failures) and (referenced or len(others) >= self.config.group_size):
            self._generalise(others, len(failures))

    def _earlier(
        self, members: list[Decision], warning: bool
    ) -> tuple[Learning | None, list[Decision]]:
        """The living rule that holds a group, if any, and the members that no rule has named."""
        uses = [
            use
            for d in members
            for use in self.uses[d.id]
            if (use[0].category == "warning") == warning
        ]
        rules = {learning.id: (learning, state) for learning, state in uses}.values()
        named = {id for learning, _ in rules for id in learning.derived_from}
        living = next(
            (learning for learning, state in rules if state not in ("rejected", "retired")), None
        )
        cut = any(len(learning.derived_from) >= MAX_SOURCES for learning, _ in rules)
        oldest = min(d.at for d in members if d.id in named) if cut else ""
        return living, [d for d in members if d.id not in named and d.at > oldest]

    def _warn(self, failures: list[Decision], others: int) -> None:
        living, fresh = self._earlier(failures, warning=True)
        if living or not fresh:
            return
        best = _best_supported(failures)
        reason = next((d.outcome_reason for d in [best, *failures] if d.outcome_reason), None)
        body = f"{FAILED} {_sentence(best.text)}" + (f" ({reason.rstrip('.')})" if reason else "")
        evidence = f"{count(len(failures), 'decision')} failed" + (
            f"; {others} alike did not" if others else ""
        )
        self._propose(
            Draft(body, f"Failed: {one_line(best.text.rstrip('.'), 64)}", "warning"),
            failures,
            evidence,
        )

    def _generalise(self, members: list[Decision], failures: int) -> None:
        living, fresh = self._earlier(members, warning=False)
        best = _best_supported(members)
        draft = Draft(_statement(best, members), category="pattern")
        living = living or self._already_said(best.text) or self._already_said(draft.body)
        if living:
            self._count_repeats(living, fresh)
            return
        cited = any(d.references >= self.config.pattern_references for d in fresh)
        if len(fresh) < self.config.group_size and not cited:
            return
        successes = [d for d in members if d.outcome == "success"]
        sure = [d for d in successes if d.confidence > self.config.core_confidence]
        proven = not failures and len(sure) >= max(self.config.group_size, len(members) / 2)
        facts = [count(len(members), "decision"), f"{len(successes)} succeeded"]
        facts += [f"{failures} alike failed"] if failures else []
        facts += (
            [count(total, "reference")] if (total := sum(d.references for d in members)) else []
        )
        self._propose(
            replace(draft, tier="core" if proven else "pattern"), members, ", ".join(facts)
        )

    def _already_said(self, text: str) -> Learning | None:
        """A rule that says this, or that was refused on other grounds than these decisions."""
        for match in self.plan.known.find(Learning("", "", text, file=SHARED)):
            refused = match.state in ("rejected", "retired")
            ours = refused and bool(match.learning.derived_from)
            if (
                match.relation.kind == "duplicate"
                and not ours
                and not match.learning.body.startswith(FAILED)
            ):
                return match.learning
        return None

    def _count_repeats(self, rule: Learning, fresh: list[Decision]) -> None:
        """Deciding afresh what a rule says is learning it again, unless the run was given it."""
        if rule.id not in self.plan.accepted:
            return
        for decision in fresh:
            if not (decision.run and rule.id in self.plan.events.applied_in(decision.run)):
                once = decision.run or decision.id
                self.plan.new_events.append(
                    new_event("repeated", rule.id, run=decision.run, once=once, at=decision.at)
                )

    def _propose(self, draft: Draft, members: list[Decision], evidence: str) -> None:
        sources = [
            decision.id for decision in sorted(members, key=lambda d: (d.at, d.id))[-MAX_SOURCES:]
        ]
        mean = sum(decision.confidence for decision in members) / len(members)
        scopes = {tuple(decision.paths) for decision in members}
        draft = replace(
            self._written(draft, members),
            id=digest(draft.category, *sources, digits=8),
            source="auto",
            # Agreement, or a failure, is evidence that no single decision's confidence counts.
            confidence=max(self.config.min_confidence, round(mean, 2)),
            paths=list(scopes.pop()) if len(scopes) == 1 else [],
            derived_from=sources,
            date=self.plan.at[:10],
        )
        try:
            learning = drafts.build(draft, SHARED, None, None)
        except GitlearnError as error:
            self.plan.ws.note(f"No rule was made of {sources[-1]}: {error.message}")
            return
        if learning.tier == "core" and not self.plan.fits_core(
            learning, self.plan.core_beside(learning)
        ):
            learning, evidence = (
                replace(learning, tier="pattern"),
                f"{evidence}; the core has no room",
            )
        self.plan.add(Change(None, learning), evidence)

    def _written(self, draft: Draft, members: list[Decision]) -> Draft:
        if self.model is None:
            return draft
        failed = draft.category == "warning"
        shown = [
            {"text": d.text, "why": d.why, "outcome": d.outcome_reason}
            for d in members[:SHOWN_TO_MODEL]
        ]
        title, rule = self.model.ask(_SYSTEM, models.as_data(failed=failed, decisions=shown), _rule)
        relation = relate(rule, members[0].text, self.config.duplicate_overlap)
        if relation and relation.sure and (relation.kind == "conflict") != failed:
            self.plan.ws.note(
                f"The model reversed the lesson of {members[0].id}, so its own words are used."
            )
            return draft
        return replace(draft, body=rule, title=title, model=self.model.label)


def _rule(reply: Any) -> tuple[str | None, str]:
    rule = models.text_field(reply, "rule") if isinstance(reply, dict) else None
    if not rule or len(rule) > models.MAX_RULE_CHARACTERS:
        raise ValueError('it must be an object with a short "rule"')
    return one_line(models.text_field(reply, "title") or "", 100) or None, rule


def _best_supported(members: list[Decision]) -> Decision:
    """The wording that most members share; then the one that worked, was cited, or is surest."""
    keys = [text_key(decision.text) for decision in members]
    wordings = Counter(keys)

    def support(place: int) -> tuple[int, bool, int, float, int]:
        d = members[place]
        return (
            wordings[keys[place]],
            d.outcome == "success",
            d.references,
            d.confidence,
            -len(d.text),
        )

    return members[max(range(len(members)), key=support)]


def _sentence(text: str) -> str:
    line = one_line(text)
    return line if line.endswith((".", "!", "?", "。")) else line + "."


def _statement(best: Decision, members: list[Decision]) -> str:
    reasons = Counter(decision.why for decision in members if decision.why)
    why = one_line(best.why or next(iter(dict(reasons.most_common(1))), ""))
    if not why or "because" in best.text.lower():
        return _sentence(best.text)
    first = why.split()[0]
    why = why[0].lower() + why[1:] if first.istitle() and first.isalpha() and first != "I" else why
    return _sentence(f"{one_line(best.text).rstrip('.')}, because {why.removeprefix('because ')}")
