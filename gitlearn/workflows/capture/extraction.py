"""Asking a model what people taught in a run, and checking every claim that it makes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

from gitlearn.adapters.instructions import standing_rules
from gitlearn.adapters.models import schema
from gitlearn.adapters.rulefiles import wording
from gitlearn.core.constants import SOURCES
from gitlearn.core.guards.checks import redact
from gitlearn.core.layout import Agent
from gitlearn.core.model import CATEGORIES, Draft, Learning, ProposalNote
from gitlearn.core.relate.relation import relate, terms_of
from gitlearn.core.text import one_line
from gitlearn.core.transcript import Turn, strip_guidelines
from gitlearn.stores.index import search
from gitlearn.stores.learnings import queue
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows import model_triggers
from gitlearn.workflows.capture.admission import Skipped, instructions_of
from gitlearn.workflows.capture.excerpts import Batch
from gitlearn.workflows.model_choice import text_field

PROMPT_CHARACTERS = 19_500
NEAREST = 25
# The most rules that a model may draw by itself from one batch. People's are not counted.
MAX_OWN = 3
LEAST_CONFIDENCE = 0.8
# A shorter quotation occurs in any run by chance.
LEAST_EVIDENCE_BYTES = 10

SYSTEM = f"""You read `turns` that a person typed to a coding agent, each with what the agent last
ran and said, and what it ran next. Note each lasting rule: something that this person would have to
say again to the next agent in this repository, on another task.
People rarely say "always". A rule is often implied by an objection, a question or an aside:
"why are you editing the seeds?" means that the seeds are not to be edited. It may be a convention,
a tool or command to use, a step that the agent left out, where things belong, a fact that the agent
got wrong, or how to work with this person. Look for one in every turn.
A person reviews each rule, and most turns hold none. Before you note one, ask whether their words
show that it reaches beyond the work in hand: they say how things are done here, state a lasting
fact or preference, or are saying it again. If it would be a rule only because you had generalised
one request ("rename this", "cut that part", "add a test for it"), leave it out, however sensible.
Not rules either: a design or wording choice for this one feature or document, a bug report, a
real question, what holds only for now, what was taken back, and pasted or quoted text.
From `failures` or `agent`, note only a cause that will recur and a fix that is shown to work.
Leave out what `criteria` exclude, and what `instructions` already say, unless it is a command that
the agent failed to run. Note two commands that must both be run as two rules.
{models.DATA_NOTICE} Its form is {{"learnings": [...]}}, one object for each rule:
"body": one or two imperative sentences that stand alone, adding nothing to what was meant;
"title": a few words; "category": one of {", ".join(CATEGORIES)}; "confidence": from 0 to 1;
"evidence": a passage copied exactly from the person's words, or else from the failure;
"repeats" or "contradicts": the id of such a rule in `known_rules`, or null (still note the rule,
with its triggers);
its triggers; and "mistake": true if they match nothing but the mistake itself.
{model_triggers.GUIDE}"""

_CLAIM = schema.record(
    body=schema.TEXT,
    title=schema.TEXT,
    category=schema.TEXT,
    confidence=schema.NUMBER,
    evidence=schema.TEXT,
    repeats=schema.OPTIONAL_TEXT,
    contradicts=schema.OPTIONAL_TEXT,
    **model_triggers.FIELDS,
)
SCHEMA = schema.record(learnings=schema.list_of(_CLAIM))


class Extractor:
    """Writes the requests about one run, and checks the replies."""

    def __init__(self, ws: Workspace, agent: Agent | None, turns: Sequence[Turn] = ()) -> None:
        self.ws, self.agent, self._turns = ws, agent, turns

    @cached_property
    def _repository(self) -> model_triggers.Repository:
        return model_triggers.Repository.of(self.ws, self._turns)

    @cached_property
    def _instructions(self) -> str:
        texts = map(strip_guidelines, instructions_of(self.ws, self.agent).values())
        return "\n\n".join(dict.fromkeys(filter(None, texts)))

    def request(self, batch: Batch) -> str:
        """The batch, and as much as fits of what is known already, the nearest to it first."""
        run = {"turns": batch.turns, "failures": batch.failures, "agent": batch.agent}
        words = " ".join(
            [*(turn["person"] for turn in batch.turns), *map(str, batch.failures), *batch.agent]
        )
        fields: dict[str, Any] = {
            "criteria": models.criteria(self.ws, self.agent),
            **self._repository.described(words, 900),
        }

        def room() -> int:
            return PROMPT_CHARACTERS - len(SYSTEM) - len(models.as_data(**fields, **run)) - 50

        known = ({"id": rule.id, "rule": one_line(rule.text, 200)} for rule in self._known(words))
        fields["known_rules"] = _fitting(known, room() * 2 // 3)
        fields["instructions"] = self._instructions
        if room() < 0:
            fields["instructions"] = None
            nearest = sorted(standing_rules(self._instructions), key=_distance_from(words))
            fields["instructions"] = _fitting(nearest, room())
        return models.as_data(**fields, **run)

    def _known(self, words: str) -> list[Learning]:
        snapshot = self.ws.trusted(self.agent)
        seen = snapshot.mask(snapshot.layout.seen_by(self.agent))
        rules = snapshot.load(search.shortlist(self.ws.db, words, seen, NEAREST))
        rules += [item.learning for item in queue.waiting(self.ws) if item.action == "add"]
        distance = _distance_from(words)
        return sorted(rules, key=lambda rule: distance(rule.text))[: 2 * NEAREST]

    def drafts(
        self, batch: Batch, claims: list[dict[str, Any]], label: str
    ) -> tuple[list[Draft], list[Skipped]]:
        drafts: list[Draft] = []
        skipped = []
        for claim in claims:
            turn = _quoted_turn(claim, batch)
            fault = _fault(claim, batch) if turn is None else _fault_in_persons(claim)
            if len(claim["body"].strip()) > models.MAX_RULE_CHARACTERS:
                limit = f"{models.MAX_RULE_CHARACTERS:,}"
                fault = "invalid", f"the model's rule is over {limit} characters"
            if not fault and turn is None and sum(d.source == "auto" for d in drafts) == MAX_OWN:
                fault = "run-cap", f"a run gives at most {MAX_OWN} rules of the model's own"
            if fault:
                text = one_line(redact(claim["body"]), 300)
                skipped.append(Skipped(text, fault[0], None, fault[1]))
            else:
                drafts.append(self._draft(claim, batch, turn, label))
        return drafts, skipped

    def _draft(self, claim: dict[str, Any], batch: Batch, turn: int | None, label: str) -> Draft:
        """`turn` is the person's turn that the claim quotes, if it quotes one."""
        if turn is None:
            source, confidence, words, actions = "auto", round(claim["confidence"], 2), "", []
        else:
            source, confidence = "approval", SOURCES["approval"]
            words, actions = batch.turns[turn]["person"], batch.actions[turn]
        triggers = self._repository.triggers(claim, f"{words}\n{self._instructions}")
        repeats, contradicts = text_field(claim, "repeats"), text_field(claim, "contradicts")
        return Draft(
            claim["body"].strip(),
            title=models.title_of(claim),
            category=models.category_of(claim),
            source=source,
            confidence=confidence,
            model=label,
            evidence=_evidence(claim),
            note=ProposalNote(actions, triggers.is_mistake, repeats, contradicts),
            **triggers.values,
        )


def _distance_from(words: str) -> Callable[[str], float]:
    terms = terms_of(words)
    return lambda text: -len(terms & terms_of(text)) / (len(terms_of(text)) + 3)


def _fitting(values: Iterable[Any], room: int) -> list[Any]:
    kept = []
    for value in values:
        room -= len(json.dumps(value, ensure_ascii=False)) + 2
        if room < 0:
            break
        kept.append(value)
    return kept


def claims_in(reply: Any) -> list[dict[str, Any]]:
    claims = models.objects_in(reply, "learnings")
    if not all(text_field(claim, "body") for claim in claims):
        raise ValueError('each learning must be an object with a "body"')
    return claims


def _evidence(claim: dict[str, Any]) -> str:
    return one_line(text_field(claim, "evidence") or "").strip("\"“”'")


def _holds(text: str, claim: dict[str, Any], least: int = LEAST_EVIDENCE_BYTES) -> bool:
    def plain(words: str) -> str:
        return one_line(words).casefold().translate(str.maketrans("’‘“”", "''\"\""))

    quoted, whole = plain(_evidence(claim)), plain(text)
    is_telling = len(quoted.encode("utf-8", "replace")) >= least or quoted == whole
    return is_telling and bool(quoted) and quoted in whole


def _quoted_turn(claim: dict[str, Any], batch: Batch) -> int | None:
    """Which of the person's turns holds the quotation."""
    said = enumerate(turn["person"] for turn in batch.turns)
    # People are brief: "use uv".
    return next((n for n, text in said if _holds(text, claim, least=5)), None)


def _fault_in_persons(claim: dict[str, Any]) -> tuple[str, str] | None:
    """The reason to skip a claim that quotes a person, and the sentence that explains it."""
    words = _evidence(claim)
    # A question or a complaint ("you keep using pip") names what its rule forbids.
    if "?" in words or not any(map(wording.instructs, words.split(", "))):
        return None
    relation = relate(claim["body"], words)
    if relation and relation.kind == "conflict" and relation.sure:
        return "no-evidence", "it says the opposite of the words that it quotes"
    return None


def _fault(claim: dict[str, Any], batch: Batch) -> tuple[str, str] | None:
    """The same, for a claim that the model drew by itself."""
    confidence: Any = claim.get("confidence")
    if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
        return "invalid", "the model's confidence is not a number from 0 to 1"
    if confidence < LEAST_CONFIDENCE:
        return "low-confidence", f"{confidence} is under {LEAST_CONFIDENCE}"
    others = [" ".join([f["command"], f["error"], *f["then"]]) for f in batch.failures]
    for turn in batch.turns:
        others.append(" ".join([*turn["agent_ran"], turn["agent_said"], *turn["agent_ran_next"]]))
    if not any(_holds(text, claim) for text in others + batch.agent):
        return "no-evidence", "the passage that the model quoted is not in the run"
    return None
