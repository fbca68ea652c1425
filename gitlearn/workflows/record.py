"""Logging decisions, citations and outcomes. None of these needs review: none is a rule."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any

from gitlearn.adapters.git import refs
from gitlearn.core import events as event_types
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.events import Event, OutcomeOf, Result, random_id
from gitlearn.core.guards.checks import inspect, redact_secrets
from gitlearn.core.model import Learning
from gitlearn.core.text import one_line, parse_time, sentences, timestamp
from gitlearn.core.triggers import advice, commands
from gitlearn.stores.learnings import queue
from gitlearn.stores.ledger import decisions, ledger
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs

MAX_DECISION_CHARACTERS = 4000
_TEXT_KEYS = ("why", "commit", "run", "agent", "at", "outcome", "outcome_reason", "outcome_by")
_FIELD_KEYS = ("why", "confidence", "commit", "architectural", "run", "agent")
# All that an export writes.
_KNOWN_KEYS = {"path", *decisions.Decision.__annotations__}
# An agent that says it is setting a rule aside.
_SETTING_ASIDE = (
    r"\b(?:ignor|skipp?|disregard|overrid|bypass|violat|deviat)(?:e|es|ed|ing)?\b|\bdespite\b"
    r"|(?:\bnot|n't) (?:be )?(?:follow|apply)"
)


@dataclass(frozen=True)
class Decided:
    id: str | None
    ids: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    id: str
    of: OutcomeOf
    result: Result


def _guard(*texts: str | None) -> None:
    inputs.storable(*texts)
    # Nobody will review it, so what would be flagged for a reviewer is refused.
    if flags := inspect("\n\n".join(filter(None, texts))):
        raise GitlearnError(
            "unsafe", f"The text {flags[0].message}, so nothing was stored: reword it."
        )


def _result(word: str) -> Result:
    if inputs.choice("result", word, decisions.RESULTS) == "success":
        return "success"
    return "failure"


def _decision(
    ws: Workspace,
    id: str,
    text: str,
    why: str | None = None,
    confidence: float | str | None = None,
    paths: Sequence[str] = (),
    commit: str | None = None,
    architectural: bool = False,
    run: str | None = None,
    agent: str | None = None,
    at: str | None = None,
) -> Event:
    if not text.strip():
        raise UsageError("The decision is empty: say what was decided.")
    if len(text) + len(why or "") > MAX_DECISION_CHARACTERS:
        message = (
            f"The decision is over the limit of {MAX_DECISION_CHARACTERS:,} characters: shorten it."
        )
        raise GitlearnError("too-large", message)
    _guard(text, why, run, agent, *paths)
    if confidence is None:
        confidence = decisions.DEFAULT_CONFIDENCE
    return event_types.decided(
        id,
        text.strip(),
        why=(why or "").strip() or None,
        confidence=inputs.fraction(confidence),
        paths=[inputs.scope(ws.git, path) for path in paths],
        commit=refs.require(ws.git, commit) if commit else None,
        architectural=architectural,
        agent=agent,
        run=run,
        at=at,
    )


def decide(ws: Workspace, /, text: str, *, dry_run: bool = False, **fields: Any) -> Decided:
    id = decisions.PREFIX + random_id(12)
    event = _decision(ws, id, text, **fields)
    if not dry_run:
        ledger.record(ws, [event])
    return Decided(id, [id])


def decide_many(
    ws: Workspace, /, text: str, name: str, *, dry_run: bool = False, **defaults: Any
) -> Decided:
    """Log JSON Lines, all or none."""
    events, ids = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            new = _from_json(ws, json.loads(line), defaults)
        except (ValueError, RecursionError, GitlearnError) as error:
            code = error.code if isinstance(error, GitlearnError) else "syntax"
            message = f"{name}:{number}: {_explained(error)} Nothing was logged."
            raise GitlearnError(code, message) from None
        events += new
        ids.append(new[0].subject or "")
    if not dry_run:
        ledger.record(ws, events)
    return Decided(ids[-1] if ids else None, ids)


def _explained(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"This is not JSON ({error.msg}): write one object a line."
    return str(error).rstrip(".") + "."


def _checked_row(raw: Any) -> dict[str, Any]:
    """A line's keys in lower case, without the empty ones that a spreadsheet leaves."""
    items = raw.items() if isinstance(raw, dict) else ()
    row = {key.strip().lower(): value for key, value in items if value not in (None, "")}
    if not isinstance(row.get("text"), str):
        raise ValueError('Each line must be an object with a "text".')
    for key in _TEXT_KEYS:
        if not isinstance(row.get(key, ""), str):
            raise ValueError(f'"{key}" must be text.')
    paths = row.get("paths", row.get("path", []))
    row["paths"] = [paths] if isinstance(paths, str) else paths
    if not isinstance(row["paths"], list) or not all(isinstance(p, str) for p in row["paths"]):
        raise ValueError('"paths" must be a list of patterns.')
    if not isinstance(row.get("architectural", False), bool):
        raise ValueError('"architectural" must be true or false.')
    return row


def _from_json(ws: Workspace, raw: Any, defaults: dict[str, Any]) -> list[Event]:
    row = _checked_row(raw)
    for key in sorted(row.keys() - _KNOWN_KEYS):
        ws.note(f'The key "{one_line(redact_secrets(key), 40)}" is unknown, and was ignored.')
    fields = defaults | {key: row[key] for key in _FIELD_KEYS if key in row}
    fields["paths"] = row["paths"] or defaults.get("paths", [])
    if "at" in row:
        fields["at"] = timestamp(parse_time(row["at"]))
    # An exported decision keeps its id, so that logging the same file twice adds nothing.
    known = re.fullmatch(r"d_[0-9a-f]{12}", str(row.get("id")))
    id = known[0] if known else decisions.PREFIX + random_id(12)
    event = _decision(ws, id, row["text"], **fields)
    if "outcome" not in row:
        return [event]
    result = _result(row["outcome"])
    _guard(row.get("outcome_reason"))
    if known and "archived" in row and result == "success":
        # An export shows the confidence after its success, which must not count twice.
        before_success = round(event.data["confidence"] - decisions.SUCCESS_BONUS, 6)
        event.data["confidence"] = max(0, before_success)
    its_outcome = event_types.outcome(
        id,
        result,
        of="decision",
        by=decisions.judge_named(row.get("outcome_by")),
        reason=row.get("outcome_reason"),
        once=result,
        at=event.at,
    )
    return [event, its_outcome]


def known_ids(ws: Workspace, events: Events) -> dict[str, OutcomeOf]:
    """Every id that can be cited, and what it names."""
    known: dict[str, OutcomeOf] = dict.fromkeys(ws.trusted().ids(), "learning")
    for item in queue.waiting(ws, events):
        known[item.id] = "learning"
    for id in decisions.all_ids(events):
        known[id] = "decision"
    return known


def _unknown(id: str, what: str) -> GitlearnError:
    return GitlearnError(
        "unknown-id", f"No {what} has the id '{id}': see `gitlearn list [--decisions]`."
    )


def cite(
    ws: Workspace, ids: Sequence[str], *, run: str | None = None, dry_run: bool = False
) -> list[str]:
    """Count a reference to each id, once for a run."""
    inputs.storable(run)
    known = known_ids(ws, Events(ws))
    cited = {}
    for prefix in ids:
        id = queue.complete_id(prefix, known)
        if id is None:
            raise _unknown(prefix, "rule or decision")
        cited[id] = event_types.cited(id, run=run)
    if not dry_run:
        ledger.record(ws, list(cited.values()))
    return list(cited)


def mentions(text: str, known: Container[str]) -> set[str]:
    """The ids in a text. One that could be an ordinary word must stand in brackets."""
    words = set(re.findall(r"\w[\w.-]*\w", text))
    bracketed = set(re.findall(r"\[([^\]\s]{1,64})\]", text))
    distinctive = {
        word
        for word in words
        if len(word) >= 8 and not re.fullmatch(r"[A-Za-z-]*[g-zG-Z][A-Za-z-]*", word)
    }
    return {word for word in distinctive | bracketed if word in known}


def cite_mentions(ws: Workspace, text: str, run: str | None, ran: Sequence[str] = ()) -> None:
    """`ran` holds the session's commands, by which it may have broken a rule that it names."""
    events = Events(ws)
    known = known_ids(ws, events)
    ids = mentions(text, known)
    set_aside = [each for each in sentences(text) if re.search(_SETTING_ASIDE, each, re.I)]
    ids -= mentions(" ".join(set_aside), known)
    ids -= {id for id in ids if ran and _is_broken(ws.trusted().get(id), ran)}
    # An agent that reports the id of what it has just logged is not citing it.
    own = {event.subject for event in events.in_run(run, "decided")} if run else set()
    own |= {item.id for item in queue.waiting(ws, events) if item.learning.run == run}
    ledger.record(ws, [event_types.cited(id, run=run) for id in sorted(ids - own)])


def _is_broken(rule: Learning | None, ran: Sequence[str]) -> bool:
    if rule and not rule.enforce:
        rule = advice.enforceable(rule, triggers_describe_mistake=False)
    if rule is None or rule.needs:
        return False
    return any(commands.matching(rule.commands, rule.unless, command) for command in ran)


def outcome(
    ws: Workspace,
    id: str,
    result: str,
    *,
    reason: str | None = None,
    run: str | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Record how a decision, a rule or a whole run turned out."""
    stated = _result(result)
    _guard(reason, run)
    events = Events(ws)
    known = known_ids(ws, events)
    is_run = id not in known and (id == run or _is_run(ws, events, id))
    subject = id if is_run else queue.complete_id(id, known)
    if subject is None:
        raise _unknown(id, "decision, rule or run")
    of: OutcomeOf
    if is_run:
        of, run = "run", subject
    else:
        of = known[subject]
    if not dry_run:
        at = events.time_after("outcome", subject)
        event = event_types.outcome(subject, stated, of=of, reason=reason, run=run, at=at)
        ledger.record(ws, [event])
    return Outcome(subject, of, stated)


def _is_run(ws: Workspace, events: Events, id: str) -> bool:
    if events.has_run(id) or ws.trusted().of_run(id):
        return True
    return any(item.learning.run == id for item in queue.waiting(ws, events))


def record_run(ws: Workspace, run: str, result: str, reason: str) -> None:
    event = event_types.outcome(run, _result(result), of="run", by="run", reason=reason, run=run)
    ledger.record(ws, [event])
