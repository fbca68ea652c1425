"""Having a model judge which passages of a file are rules, and when each applies."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gitlearn.adapters.models import schema
from gitlearn.adapters.rulefiles.result import line_of
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Draft, ProposalNote
from gitlearn.core.relate.relation import relate
from gitlearn.core.text import one_line
from gitlearn.workflows import model_choice as models
from gitlearn.workflows import model_triggers
from gitlearn.workflows.capture.admission import Skipped
from gitlearn.workflows.imports.reading import File
from gitlearn.workflows.model_triggers import Repository

PASSAGES_AT_ONCE = 30
PASSAGE_CHARACTERS = 1500
_DENIAL = (
    r"(?i)\b(?:not|no|never|avoid\w*|without|instead|forbid\w*|prohibit\w*|only)\b|n['’]t|[❌🚫⛔]"
)

SYSTEM = f"""You sort the `passages` of a coding agent's instruction `file` into rules and the rest.
A rule changes what an agent does in this repository, and it could not be trusted to do so unasked:
an instruction, a convention, a command to use, or a trap. Not rules: descriptions and listings that
the code shows, history, links, headings, placeholders, advice that any agent follows anyway, a
second copy of a rule, and a step or checklist item that means nothing alone.
Each rule will be shown without its file, heading or neighbours. Keep the author's words. Give a
"body" only if the passage cannot stand alone, and then add just what it lacks. Never reverse,
tighten or widen a rule, and keep its exceptions.
{models.DATA_NOTICE} Its form is {{"passages": [...]}}, one object for each: its "n", and "rule"
(true or false). For false, "why" in two or three words. For true, perhaps "body"; its triggers;
"mistake": true if they match nothing but breaking it; and "core": true for the few rules that every
task needs. {model_triggers.GUIDE}"""
_ANSWER = schema.record(
    n=schema.INTEGER,
    rule=schema.FLAG,
    why=schema.OPTIONAL_TEXT,
    body=schema.OPTIONAL_TEXT,
    core=schema.FLAG,
    **model_triggers.FIELDS,
)
SCHEMA = schema.record(passages=schema.list_of(_ANSWER))

Ask = Callable[[str], list[dict[str, Any]]]


def passages(file: File) -> list[Draft]:
    """In the file's order. An entry with an id of its own has been judged already."""
    unjudged = [draft for draft in file.drafts + file.doubtful if not draft.id]
    return sorted(unjudged, key=line_of)


def calls(file: File) -> int:
    return -(-len(passages(file)) // PASSAGES_AT_ONCE)


def answers_in(reply: Any) -> list[dict[str, Any]]:
    return models.objects_in(reply, "passages")


def judged(file: File, ask: Ask, label: str, repository: Repository) -> File:
    """A passage on which the model is silent keeps the verdict that its wording gave it."""
    result = replace(
        file, drafts=[draft for draft in file.drafts if draft.id], left_out=list(file.left_out)
    )
    listed = passages(file)
    for start in range(0, len(listed), PASSAGES_AT_ONCE):
        batch = dict(enumerate(listed[start : start + PASSAGES_AT_ONCE], 1))
        shown = [_shown(number, draft) for number, draft in batch.items()]
        around = repository.described(" ".join(draft.body for draft in batch.values()), 2000)
        request = models.as_data(file=file.name, **around, passages=shown)
        answers = {str(answer.get("n")): answer for answer in ask(request)}
        for number, draft in batch.items():
            answer = answers.get(str(number), {})
            place = (draft.ref or "").replace("#L", ":")
            if answer.get("rule") is True:
                result.drafts.append(_completed(draft, answer, label, repository))
                result.left_out[:] = [
                    s for s in result.left_out if not s.message.startswith(f"{place}: ")
                ]
            elif draft in file.drafts and answer.get("rule") is False:
                why = one_line(models.text_field(answer, "why") or "no rule", 60)
                text = one_line(redact(draft.body), 80)
                result.left_out.append(
                    Skipped(text, "left-out", None, f"{place}: {why}, says {label}")
                )
            elif draft in file.drafts:
                result.drafts.append(draft)
    return result


def _shown(number: int, draft: Draft) -> dict[str, Any]:
    heading = ((draft.note or ProposalNote()).section or "").partition(": ")[2]
    return {
        "n": number,
        "heading": heading,
        "scope": draft.paths,
        "text": draft.body[:PASSAGE_CHARACTERS],
    }


def _completed(draft: Draft, answer: dict[str, Any], label: str, repository: Repository) -> Draft:
    triggers, is_mistake = repository.triggers(answer, draft.body, within=draft.paths)
    note = (draft.note or ProposalNote())._replace(
        is_mistake=is_mistake, is_core=answer.get("core") is True
    )
    draft = replace(
        draft, note=note, model=label, evidence=f"{draft.ref}: {draft.body}", **triggers
    )
    body = models.text_field(answer, "body")
    # The model saw only the start of a longer passage, so its words would lose the rest.
    if (
        body
        and max(len(body), len(draft.body)) <= PASSAGE_CHARACTERS
        and not _reverses(body, draft.body)
    ):
        return replace(draft, body=body, title=None)
    return draft


def _reverses(new: str, old: str) -> bool:
    relation = relate(new, old)
    has_lost_denial = re.search(_DENIAL, old) and not re.search(_DENIAL, new)
    return bool(has_lost_denial or (relation and relation.kind == "conflict" and relation.sure))
