"""What only a model can see in the accepted rules: their triggers, and clashes in other words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from gitlearn.adapters.models import schema
from gitlearn.adapters.models.llm import Model
from gitlearn.core.model import Change, Learning, ProposalNote
from gitlearn.core.text import count, one_line
from gitlearn.stores.index import search
from gitlearn.stores.local import proposal_notes
from gitlearn.workflows import inputs, model_triggers
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.maintain.plan import Plan, with_tier
from gitlearn.workflows.model_triggers import Repository

RULES_AT_ONCE = 25
# For each question, in one `maintain`.
MAX_CALLS = 10
RULE_CHARACTERS = 600
NEIGHBOURS = 3

TRIGGERS = f"""You write the triggers of a coding agent's `rules`. {model_triggers.GUIDE}
A rule's `scope` is where it holds: keep "paths" inside it. {models.DATA_NOTICE}
Its form is {{"rules": [...]}}, one object for each rule: its "id", its triggers, "mistake": true if
they match nothing but breaking it, and "core": true for the few rules that every task needs."""
_TRIGGERS_OF_ONE = schema.record(id=schema.TEXT, core=schema.FLAG, **model_triggers.FIELDS)
_TRIGGERS_SCHEMA = schema.record(rules=schema.list_of(_TRIGGERS_OF_ONE))

CLASHES = f"""You compare a coding agent's `rules` with each other and with `others`. Report only
two rules that say the same, so that either could go, and two that cannot both be followed. An
exception, a special case or another rule on the same subject is neither. {models.DATA_NOTICE}
Its form is {{"pairs": [...]}}, one object for each: "ids" (both), "relation" ("duplicate" or
"conflict") and "why" (a few words)."""
_PAIR = schema.record(ids=schema.list_of(schema.TEXT), relation=schema.TEXT, why=schema.TEXT)
_CLASHES_SCHEMA = schema.record(pairs=schema.list_of(_PAIR))


def _unexamined(plan: Plan, question: str, rules: list[Learning]) -> Iterator[list[Learning]]:
    """In batches, each of which counts as asked once its turn is over."""
    rules = [rule for rule in rules if not plan.was_examined(question, rule.text)]
    limit = RULES_AT_ONCE * MAX_CALLS
    if rules[limit:]:
        plan.ws.note(f"{count(len(rules) - limit, 'rule')} wait for the next `gitlearn maintain`.")
    for start in range(0, min(len(rules), limit), RULES_AT_ONCE):
        batch = rules[start : start + RULES_AT_ONCE]
        yield batch
        for rule in batch:
            plan.mark_examined(question, rule.text)


def _shown(rules: list[Learning]) -> list[dict[str, Any]]:
    shown = []
    for rule in rules:
        title = rule.title if rule.has_own_title else None
        text = one_line(rule.text, RULE_CHARACTERS)
        shown.append({"id": rule.id, "title": title, "rule": text, "scope": rule.paths})
    return shown


def _listed(key: str) -> Callable[[Any], list[dict[str, Any]]]:
    return lambda reply: models.objects_in(reply, key)


def trigger_request(rules: list[Learning], repository: Repository) -> str:
    words = " ".join(rule.text for rule in rules)
    return models.as_data(**repository.described(words, 3000), rules=_shown(rules))


def ask_triggers(
    model: Model, rules: list[Learning], repository: Repository
) -> dict[str | None, dict[str, Any]]:
    """The model's answer for each rule, by its id."""
    request = trigger_request(rules, repository)
    answers = model.ask(TRIGGERS, request, _listed("rules"), _TRIGGERS_SCHEMA)
    return {models.text_field(answer, "id"): answer for answer in answers}


def with_triggers(
    rule: Learning, answer: dict[str, Any], repository: Repository
) -> tuple[Learning, bool]:
    """The rule as the answer would have it, and whether its triggers match only breaking it."""
    values, is_mistake = repository.triggers(answer, rule.text, rule.paths)
    values["branches"] = rule.branches or values["branches"]
    return inputs.with_excuse(replace(rule, **values)), is_mistake


def propose_triggers(plan: Plan, model: Model, dry_run: bool) -> None:
    repository = Repository.of(plan.ws)
    bare = [rule for rule in plan.accepted.values() if _is_bare(rule) and plan.is_free(rule)]
    for batch in _unexamined(plan, "triggers and steps", bare):
        by_id = ask_triggers(model, batch, repository)
        for rule in batch:
            answer = by_id.get(rule.id, {})
            after, is_mistake = with_triggers(rule, answer, repository)
            if rule.tier == "core" and not after.needs:
                continue  # Every session is given it, so it needs no reminder.
            change = Change(rule, after)
            is_for_every_task = answer.get("core") is True and not (rule.paths or after.needs)
            if is_for_every_task and plan.has_room_for(rule):
                change = with_tier(rule, "core")
            if change.after != rule and not plan.rejected_at(change):
                plan.add(change, f"{model.label} says when it applies")
                if is_mistake and not dry_run:
                    proposal_notes.save(plan.ws.folder, rule.id, ProposalNote(is_mistake=True))


def _is_bare(rule: Learning) -> bool:
    return not (rule.names_an_act or rule.needs or rule.enforce or rule.folder)


def propose_settling_clashes(plan: Plan, model: Model) -> None:
    """Of two duplicates the weaker is proposed for retirement; of two in conflict, the older."""
    rules = list(plan.accepted.values())
    if len(rules) < 2:
        return
    for batch in _unexamined(plan, "clashes", rules):
        pool = rules if len(rules) <= 2 * RULES_AT_ONCE else _near(plan, batch)
        others = [replace(r, body=one_line(r.text, 200)) for r in pool if r not in batch]
        request = models.as_data(rules=_shown(batch), others=_shown(others))
        for pair in model.ask(CLASHES, request, _listed("pairs"), _CLASHES_SCHEMA):
            _settle(plan, pair, model.label)


def _near(plan: Plan, rules: list[Learning]) -> list[Learning]:
    snapshot = plan.snapshot
    numbers: set[int] = set()
    for rule in rules:
        numbers.update(
            search.shortlist(snapshot.db, rule.text, snapshot.everything, NEIGHBOURS + 1)
        )
    return snapshot.load(sorted(numbers))


def _settle(plan: Plan, pair: dict[str, Any], label: str) -> None:
    ids = pair.get("ids")
    if not isinstance(ids, list):
        return
    named = [plan.accepted[id] for id in dict.fromkeys(map(str, ids)) if id in plan.accepted]
    verb = {"duplicate": "repeats", "conflict": "conflicts with"}.get(str(pair.get("relation")))
    if len(named) != 2 or verb is None or named[0].is_distinct_from(named[1]):
        return
    if verb == "repeats":
        named.sort(key=lambda rule: (bool(rule.enforce), rule.tier == "core", rule.strength))
    else:
        named.sort(key=lambda rule: rule.date or "")
    leaving, staying = named
    removal = Change(leaving, None)
    is_covered = staying.scope in ([], leaving.scope) and plan.snapshot.layout.seen_together(
        leaving.file, staying.file
    )
    if is_covered and all(map(plan.is_free, named)) and not plan.rejected_at(removal):
        why = one_line(models.text_field(pair, "why") or "", 200)
        plan.add(
            removal, f'{verb} {staying.id} "{staying.title}", says {label}: {why}'.rstrip(": ")
        )
