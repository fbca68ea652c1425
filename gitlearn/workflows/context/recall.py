"""The context's two sections of decisions: similar ones, and this session's own."""

from __future__ import annotations

from collections.abc import Iterable

from gitlearn.core import prompt, scopes
from gitlearn.core.prompt import DECISIONS, SESSION
from gitlearn.core.text import one_line
from gitlearn.core.tokens import estimate
from gitlearn.stores.index import search
from gitlearn.stores.ledger import decisions
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.context.selection import Selection

MAX_SIMILAR = 5
# Far more than are given, since many are copies of one another or held by a given rule.
CANDIDATES = 64
SECTION_TOKENS = 500
TASK_CHARACTERS = 300


def recall(
    events: Events,
    chosen: Selection,
    task: str | None,
    run: str | None,
    semantic: bool | None,
) -> list[Decision]:
    ws = chosen.ws
    clone = events.author.name if ws.config.decisions == "own" else None
    similar = _similar(ws, events, chosen, task, run, clone, semantic) if task else []
    given = _fill(chosen, DECISIONS, similar, 0)
    session = [d for d in _session(events, run, clone) if d.id not in chosen.given] if run else []
    if not session:
        return given
    opening = prompt.bullet("task", one_line(task, TASK_CHARACTERS)) if task else ""
    spent = estimate(opening) if opening and chosen.add(SESSION, opening) else 0
    return given + _fill(chosen, SESSION, session, spent)


def _similar(
    ws: Workspace,
    events: Events,
    chosen: Selection,
    task: str,
    run: str | None,
    clone: str | None,
    semantic: bool | None,
) -> list[Decision]:
    mask = decisions.mask(events, clone, current=True)
    hits = search.rank(ws.db, "decisions", task, mask, ws.vectors(semantic, wait=False), CANDIDATES)
    numbers = [hit.number for hit in hits if hit.relevant]
    found = decisions.by_number(events, numbers, own_words=clone is not None)
    held = _distilled_into_given_rules(chosen)
    # One place for each wording, and a failure speaks for its wording.
    wordings: dict[str, Decision] = {}
    for decision in found:
        elsewhere = decision.id in held or decision.archived or (run and decision.run == run)
        if elsewhere or not scopes.in_scope(decision.paths, chosen.paths):
            continue
        key = decision.text.lower()
        if key not in wordings or decision.outcome == "failure":
            wordings[key] = decision
    return list(wordings.values())[:MAX_SIMILAR]


def _distilled_into_given_rules(chosen: Selection) -> set[str]:
    snapshot = chosen.snapshot
    numbers = snapshot.with_ids(chosen.candidates, chosen.given)
    numbers += [rule.number for rule in chosen.rules]
    return {id for rule in snapshot.load(numbers) for id in rule.derived_from}


def _session(events: Events, run: str, clone: str | None) -> list[Decision]:
    """The run's own decisions, newest first."""
    logged = events.in_run(run, "decided")
    ids = [event.subject or "" for event in logged if clone in (None, event.text("clone"))]
    found = decisions.load(events, ids[-CANDIDATES:], own_words=clone is not None)
    return list(reversed(found.values()))


def _fill(
    chosen: Selection, section: str, candidates: Iterable[Decision], spent: int
) -> list[Decision]:
    given = []
    for decision in candidates:
        bullet = _bullet(decision)
        size = estimate(bullet) + 1
        if (
            decision.id not in chosen.given
            and spent + size <= SECTION_TOKENS
            and chosen.add(section, bullet)
        ):
            spent += size
            given.append(decision)
    return given


def _bullet(decision: Decision) -> str:
    """Quoted on one line, since nobody has reviewed it."""

    def quoted(text: str) -> str:
        return '"' + one_line(text).replace('"', "'") + '"'

    if decision.outcome == "failure":
        reason = f" ({quoted(decision.outcome_reason)})" if decision.outcome_reason else ""
        return prompt.bullet(
            decision.id, f"Warning, this was tried and failed: {quoted(decision.text)}{reason}"
        )
    state = ", worked" if decision.outcome else ""
    why = f" because {quoted(decision.why)}" if decision.why else ""
    return prompt.bullet(
        decision.id, f"(confidence {decision.confidence:.2f}{state}) {quoted(decision.text)}{why}"
    )
