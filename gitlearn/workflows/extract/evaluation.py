"""Asking a model what a run taught, and checking every claim that it makes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from gitlearn.adapters.llm import Model
from gitlearn.core.corrections import may_correct
from gitlearn.core.guards import redact
from gitlearn.core.model import CATEGORIES, SOURCES, Draft, Learning
from gitlearn.core.relation import relate
from gitlearn.core.run import Turn
from gitlearn.core.text import one_line
from gitlearn.workflows.capture import Skipped
from gitlearn.workflows.extract.model import (
    DATA_NOTICE,
    MAX_RULE_CHARACTERS,
    as_data,
    category_of,
    text_field,
)

MAX_LEARNINGS = 3
LEAST_CONFIDENCE = 0.8
RUN_CHARACTERS = 60_000
TURN_CHARACTERS = 2000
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

    def priority(place: int) -> tuple[int, int]:
        is_person = turns[place].role == "person"
        near = not telling.isdisjoint(range(place - 3, place + 2))
        return (
            0
            if is_person and place in telling
            else 1
            if near or place == 0
            else 2
            if is_person
            else 3
        ), -place

    kept, room = {}, RUN_CHARACTERS
    for place in sorted(range(len(turns)), key=priority):
        if room < 0:
            break
        turn = turns[place]
        # Redacted before it is cut, so that no cut leaves half a secret unrecognised.
        text = _clipped(redact(turn.text), TURN_CHARACTERS * (4 if turn.role == "person" else 1))
        command = turn.command and _clipped(redact(turn.command), TURN_CHARACTERS)
        kept[place] = {
            "turn": place + 1,
            "role": turn.role,
            "command": command,
            "failed": turn.failed,
            "text": text,
        }
        room -= len(text) + len(command or "") + 60
    return [kept[place] for place in sorted(kept)]


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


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
        outcome = _checked(claim, shown, model.label)
        if isinstance(outcome, Draft) and len(drafts) < MAX_LEARNINGS:
            drafts.append(outcome)
        else:
            cap = ("run-cap", f"a run gives at most {MAX_LEARNINGS} learnings")
            reason, message = cap if isinstance(outcome, Draft) else outcome
            skipped.append(Skipped(one_line(redact(claim["body"]), 300), reason, None, message))
    return drafts, skipped


def _claims(reply: Any) -> list[dict[str, Any]]:
    claims = reply.get("learnings") if isinstance(reply, dict) else reply
    if not isinstance(claims, list):
        raise ValueError('it has no "learnings" list')
    if not all(isinstance(claim, dict) and text_field(claim, "body") for claim in claims):
        raise ValueError('each learning must be an object with a "body"')
    return claims


def _checked(
    claim: dict[str, Any], shown: list[dict[str, Any]], label: str
) -> Draft | tuple[str, str]:
    body, confidence = claim["body"].strip(), claim.get("confidence")
    if (
        isinstance(confidence, bool)
        or not isinstance(confidence, int | float)
        or not 0 <= confidence <= 1
    ):
        return "invalid", "the model's confidence is not a number from 0 to 1"
    if confidence < LEAST_CONFIDENCE:
        return "low-confidence", f"{confidence} is under {LEAST_CONFIDENCE}"
    if len(body) > MAX_RULE_CHARACTERS:
        return "invalid", f"the model's rule is over {MAX_RULE_CHARACTERS:,} characters"

    evidence = one_line(text_field(claim, "evidence") or "").strip("\"“”'")
    roles = {
        turn["role"]
        for turn in shown
        if evidence.casefold() in one_line(f"{turn['command'] or ''} {turn['text']}").casefold()
    }
    if not roles or len(evidence.encode("utf-8", "replace")) < LEAST_EVIDENCE_BYTES:
        return "no-evidence", "the passage that the model quoted is not in the run"
    relation = relate(body, evidence) if "person" in roles else None
    if relation and relation.kind == "conflict" and relation.sure:
        return "no-evidence", "it says the opposite of the words that it quotes"
    approved = claim.get("source") == "approval" and "person" in roles
    return Draft(
        body,
        title=one_line(text_field(claim, "title") or "", 100) or None,
        category=category_of(claim),
        source="approval" if approved else "auto",
        confidence=SOURCES["approval"] if approved else round(confidence, 2),
        model=label,
        evidence=evidence,
    )
