"""The words of a distilled rule: a model's, or else those of the best-supported decision."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gitlearn.adapters.models import schema
from gitlearn.adapters.models.llm import Model
from gitlearn.core.model import Draft
from gitlearn.core.relate.relation import relate, search_keys
from gitlearn.core.text import one_line, uncapitalised
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.workflows import model_choice as models

SHOWN_TO_MODEL = 20
# A wording or a term is typical of a group if this share of its decisions has it.
MANY = 0.3
_SYSTEM = f"""You turn similar `decisions` that an agent made into one rule for future work, of the
form "When X, do Y because Z". If `failed` is true they were tried and failed, and the rule must
warn against them; but if `others_did_not_fail` is given, only say what to watch for.
Use only what the decisions say; leave out a reason that none gives.
{models.DATA_NOTICE} Its form is {{"title": a few words, "rule": one or two sentences,
"strays": the `n` of each decision that only resembles the rest, and teaches another rule}}."""
_SCHEMA = schema.record(title=schema.TEXT, rule=schema.TEXT, strays=schema.list_of(schema.INTEGER))


def best_supported(members: list[Decision]) -> Decision:
    """A wording that many share; then the most typical, the most cited, and one that worked."""
    keys = {decision.id: search_keys(decision.text) for decision in members}
    wordings = Counter(wording for wording, _ in keys.values())
    terms: Counter[str] = Counter()
    for _, its_terms in keys.values():
        terms.update(its_terms)
    many = max(2, MANY * len(members))

    def support(decision: Decision) -> tuple[float, ...]:
        wording, its_terms = keys[decision.id]
        copies = wordings[wording] if wordings[wording] >= many else 0
        # A rare term costs double, so "in ticket 42" scores less, though "ticket" is common.
        typical = sum(1 if terms[term] >= many else -2 for term in its_terms)
        worked = decision.outcome == "success"
        return copies, typical, decision.references, worked, decision.confidence

    return max(members, key=support)


def pattern(best: Decision, members: list[Decision]) -> Draft:
    text = one_line(best.text)
    why = best.why or _commonest([decision.why for decision in members])
    if why and "because" not in text.lower():
        text = f"{text.rstrip('.')}, because {_as_clause(why)}"
    return Draft(_sentence(text), category="pattern")


def warning(failures: list[Decision], others: int) -> Draft:
    """If most such decisions worked, it only urges care, since they may become a rule too."""
    text = one_line(best_supported(failures).text)
    # A run's exit code tells an agent nothing, and would make all such warnings look alike.
    reason = _commonest([each.outcome_reason for each in failures if each.outcome_by != "run"])
    if others > len(failures):
        label = "Sometimes fails"
        opening = (
            f"Check the result, as this failed {len(failures)} of {len(failures) + others} times:"
        )
    else:
        # A prompt leaves out a title that the body starts with, which saves tokens.
        label = "Avoid what failed before"
        opening = f"{label}:"
    body = f"{opening} {_sentence(text)}"
    if reason:
        body += f" ({one_line(reason).rstrip('.')})"
    return Draft(body, f"{label}: {one_line(text.rstrip('.'), 64)}", "warning")


def by_model(
    model: Model, draft: Draft, members: list[Decision], others: int, overlap: float
) -> tuple[Draft | None, list[str]]:
    """The draft in the model's words, unless they reverse it; and the texts that do not belong."""
    failed = draft.category == "warning"
    caution = failed and others > len(members)
    wordings = list({decision.text: decision for decision in members}.values())[:SHOWN_TO_MODEL]
    shown = [
        {"n": n, "text": d.text, "why": d.why, "outcome": d.outcome_reason}
        for n, d in enumerate(wordings, 1)
    ]
    data = models.as_data(failed=failed, others_did_not_fail=caution and others, decisions=shown)
    title, rule, numbers = model.ask(_SYSTEM, data, _answer, _SCHEMA)
    strays = [d.text for n, d in enumerate(wordings, 1) if n in numbers and len(wordings) > 1]
    relation = relate(rule, best_supported(members).text, overlap)
    if relation and relation.sure and (relation.kind == "conflict") != failed:
        return None, strays
    return replace(draft, body=rule, title=title, model=model.label), strays


def _answer(reply: Any) -> tuple[str | None, str, list[Any]]:
    rule = models.text_field(reply, "rule") if isinstance(reply, dict) else None
    if not rule or len(rule) > models.MAX_RULE_CHARACTERS:
        raise ValueError('it must be an object with a short "rule"')
    strays = reply.get("strays")
    return models.title_of(reply), rule, strays if isinstance(strays, list) else []


def _commonest(texts: Sequence[str | None]) -> str | None:
    times = Counter(filter(None, texts))
    return max(times, key=times.__getitem__, default=None)


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?", "。")) else text + "."


def _as_clause(why: str) -> str:
    first, _, rest = one_line(why).partition(" ")
    return rest if first.lower() == "because" else uncapitalised(one_line(why))
