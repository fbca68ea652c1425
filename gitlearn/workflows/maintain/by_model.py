"""What only a model can see in the accepted rules: their triggers, and clashes in other words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from gitlearn.adapters.git import worktree
from gitlearn.adapters.models.llm import Model
from gitlearn.core import scopes
from gitlearn.core.model import Change, Hint, Learning
from gitlearn.core.text import count, one_line
from gitlearn.stores.index import search
from gitlearn.stores.local import proposal_notes
from gitlearn.workflows import inputs, model_triggers
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.maintain.plan import Plan, with_tier

RULES_AT_ONCE = 25
# For each question, in one `maintain`.
MAX_CALLS = 10
RULE_CHARACTERS = 600
NEIGHBOURS = 3

TRIGGERS = f"""You write the triggers of a coding agent's `rules`. {model_triggers.GUIDE}
A rule's `scope` is where it holds: keep "paths" inside it. {models.DATA_NOTICE}
Its form is {{"rules": [...]}}, one object for each rule: its "id", its triggers, "mistake": true if
"commands" and "adds" match nothing but breaking it, and "core": true for the few rules that every
task needs."""

CLASHES = f"""You compare a coding agent's `rules` with each other and with `others`. Report only
two rules that say the same, so that either could go, and two that cannot both be followed. An
exception, a special case or another rule on the same subject is neither. {models.DATA_NOTICE}
Its form is {{"pairs": [...]}}, one object for each: "ids" (both), "relation" ("duplicate" or
"conflict") and "why" (a few words)."""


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
    return [
        {"id": r.id, "rule": one_line(r.text, RULE_CHARACTERS), "scope": r.paths} for r in rules
    ]


def _listed(key: str) -> Callable[[Any], list[dict[str, Any]]]:
    return lambda reply: models.objects_in(reply, key)


def trigger_request(rules: list[Learning], files: list[str]) -> str:
    return models.as_data(repository=model_triggers.layout(files, 3000), rules=_shown(rules))


def with_triggers(rule: Learning, answer: dict[str, Any], files: scopes.Paths) -> Learning:
    return inputs.with_excuse(replace(rule, **model_triggers.read(answer, files, rule.paths)))


def propose_triggers(plan: Plan, model: Model, dry_run: bool) -> None:
    names = worktree.list_files(plan.ws.git)
    files = scopes.Paths(names)
    bare = [r for r in plan.accepted.values() if not (r.commands or r.adds or r.enforce)]
    bare = [rule for rule in bare if rule.tier != "core" and not rule.folder and plan.is_free(rule)]
    for batch in _unexamined(plan, "triggers", bare):
        answers = model.ask(TRIGGERS, trigger_request(batch, names), _listed("rules"))
        by_id = {models.text_field(answer, "id"): answer for answer in answers}
        for rule in batch:
            answer = by_id.get(rule.id, {})
            change = Change(rule, with_triggers(rule, answer, files))
            if answer.get("core") is True and not rule.paths and plan.has_room_for(rule):
                change = with_tier(rule, "core")
            if change.after != rule and not plan.rejected_at(change):
                plan.add(change, f"{model.label} says when it applies")
                if answer.get("mistake") is True and not dry_run:
                    proposal_notes.save(plan.ws.folder, rule.id, Hint(is_mistake=True))


def propose_settling_clashes(plan: Plan, model: Model) -> None:
    """Of two duplicates the weaker is proposed for retirement; of two in conflict, the older."""
    snapshot = plan.snapshot
    rules = list(plan.accepted.values()) if len(plan.accepted) > 1 else []
    for batch in _unexamined(plan, "clashes", rules):
        near = {
            n
            for r in batch
            for n in search.shortlist(snapshot.db, r.text, snapshot.everything, NEIGHBOURS + 1)
        }
        pool = rules if len(rules) <= 2 * RULES_AT_ONCE else snapshot.load(sorted(near))
        others = [replace(r, body=one_line(r.text, 200)) for r in pool if r not in batch]
        request = models.as_data(rules=_shown(batch), others=_shown(others))
        for pair in model.ask(CLASHES, request, _listed("pairs")):
            _settle(plan, pair, model.label)


def _settle(plan: Plan, pair: dict[str, Any], label: str) -> None:
    ids = pair.get("ids")
    named = [
        plan.accepted[id]
        for id in dict.fromkeys(map(str, ids if isinstance(ids, list) else []))
        if id in plan.accepted
    ]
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
