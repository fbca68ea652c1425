"""Asking a model what a run taught, and checking every claim that it makes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gitlearn.adapters.models.llm import Model
from gitlearn.adapters.transcripts.recorder import clip
from gitlearn.core.detect.corrections import may_correct
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import CATEGORIES, SOURCES, Draft, Learning
from gitlearn.core.relate.relation import relate
from gitlearn.core.text import one_line
from gitlearn.core.transcript import Turn
from gitlearn.workflows.capture.admission import Skipped
from gitlearn.workflows.model_choice import (
    DATA_NOTICE,
    MAX_RULE_CHARACTERS,
    as_data,
    category_of,
    text_field,
    title_of,
)

MAX_LEARNINGS = 3
LEAST_CONFIDENCE = 0.8
RUN_CHARACTERS = 60_000
TURN_CHARACTERS = 2000
_FIELD_CHARACTERS = 60
# A shorter quotation occurs in any run by chance.
LEAST_EVIDENCE_BYTES = 10

_SYSTEM = f"""You review one run of an AI agent and note what later runs should do differently.
Most runs teach nothing: then return an empty list. Keep a lesson only if all of these hold:
- it will apply to other tasks in this repository, not only to this one;
- the run shows it: a person stated it as a rule, or something failed and a change then fixed it;
- neither `instructions` nor `existing_learnings` already says it;
- it meets `criteria`, if given.
{DATA_NOTICE} Its form is {{"learnings": [...]}} with at most {MAX_LEARNINGS} objects, each with:
"title": a few words; "body": the rule in one or two imperative sentences that stand alone;
"category": one of {", ".join(CATEGORIES)}; "confidence": a number from 0 to 1;
"source": "approval" if a person stated the rule, else "auto";
"evidence": a passage copied exactly from one turn of `run`."""


def is_telling(turn: Turn) -> bool:
    return turn.failed or (turn.role == "person" and may_correct(turn.text))


def condense(turns: Sequence[Turn]) -> list[dict[str, Any]]:
    """As much of a run as fits: corrections, then errors and what surrounds them, then the rest."""
    telling = {place for place, turn in enumerate(turns) if is_telling(turn)}

    def priority(place: int) -> int:
        is_person = turns[place].role == "person"
        if is_person and place in telling:
            return 0
        if place == 0 or not telling.isdisjoint(range(place - 3, place + 2)):
            return 1
        return 2 if is_person else 3

    kept, room = {}, RUN_CHARACTERS
    for place in sorted(range(len(turns)), key=lambda place: (priority(place), -place)):
        if room < 0:
            break
        shown = kept[place] = {"turn": place + 1, **_shown(turns[place])}
        room -= len(shown["text"]) + len(shown["command"]) + _FIELD_CHARACTERS
    return [kept[place] for place in sorted(kept)]


def _shown(turn: Turn) -> dict[str, Any]:
    """Redacted before it is cut, so that no cut leaves half a secret unrecognised."""
    limit = TURN_CHARACTERS * (4 if turn.role == "person" else 1)
    return {
        "role": turn.role,
        "command": clip(redact(turn.command or ""), TURN_CHARACTERS),
        "failed": turn.failed,
        "text": clip(redact(turn.text), limit),
    }


def evaluate(
    model: Model,
    turns: Sequence[Turn],
    instructions: str,
    nearest: list[Learning],
    criteria: str | None,
) -> tuple[list[Draft], list[Skipped]]:
    shown = condense(turns)
    existing = [learning.text for learning in nearest]
    request = as_data(
        instructions=instructions, existing_learnings=existing, criteria=criteria, run=shown
    )
    drafts: list[Draft] = []
    skipped = []
    for claim in model.ask(_SYSTEM, request, _claims):
        speakers = _speakers(_evidence(claim), shown)
        fault = _fault(claim, speakers)
        if not fault and len(drafts) == MAX_LEARNINGS:
            fault = "run-cap", f"a run gives at most {MAX_LEARNINGS} learnings"
        if fault:
            skipped.append(Skipped(one_line(redact(claim["body"]), 300), fault[0], None, fault[1]))
        else:
            drafts.append(_draft(claim, speakers, model.label))
    return drafts, skipped


def _claims(reply: Any) -> list[dict[str, Any]]:
    claims = reply.get("learnings") if isinstance(reply, dict) else reply
    if not isinstance(claims, list):
        raise ValueError('it has no "learnings" list')
    if not all(isinstance(claim, dict) and text_field(claim, "body") for claim in claims):
        raise ValueError('each learning must be an object with a "body"')
    return claims


def _evidence(claim: dict[str, Any]) -> str:
    return one_line(text_field(claim, "evidence") or "").strip("\"“”'")


def _speakers(evidence: str, shown: list[dict[str, Any]]) -> set[str]:
    """The roles of the turns that hold the quotation."""
    if len(evidence.encode("utf-8", "replace")) < LEAST_EVIDENCE_BYTES:
        return set()
    return {
        turn["role"]
        for turn in shown
        if evidence.casefold() in one_line(f"{turn['command']} {turn['text']}").casefold()
    }


def _fault(claim: dict[str, Any], speakers: set[str]) -> tuple[str, str] | None:
    """The reason to skip a claim, and the sentence that explains it."""
    confidence: Any = claim.get("confidence")
    if type(confidence) not in (int, float) or not 0 <= confidence <= 1:
        return "invalid", "the model's confidence is not a number from 0 to 1"
    if confidence < LEAST_CONFIDENCE:
        return "low-confidence", f"{confidence} is under {LEAST_CONFIDENCE}"
    if len(claim["body"].strip()) > MAX_RULE_CHARACTERS:
        return "invalid", f"the model's rule is over {MAX_RULE_CHARACTERS:,} characters"
    if not speakers:
        return "no-evidence", "the passage that the model quoted is not in the run"
    relation = relate(claim["body"], _evidence(claim)) if "person" in speakers else None
    if relation and relation.kind == "conflict" and relation.sure:
        return "no-evidence", "it says the opposite of the words that it quotes"
    return None


def _draft(claim: dict[str, Any], speakers: set[str], label: str) -> Draft:
    approved = claim.get("source") == "approval" and "person" in speakers
    return Draft(
        claim["body"].strip(),
        title=title_of(claim),
        category=category_of(claim),
        source="approval" if approved else "auto",
        confidence=SOURCES["approval"] if approved else round(claim["confidence"], 2),
        model=label,
        evidence=_evidence(claim),
    )
