"""Ledger events: `{v, id, type, at, run, subject, data}`, and a constructor for each type."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from functools import cache
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar

from gitlearn.core.text import now, timestamp

N = TypeVar("N", int, float)
MAX_LINE_BYTES = 2**20
_MAX_DEPTH = 32

EventType = Literal[
    "applied",
    "archived",
    "cited",
    "complied",
    "corrected",
    "decided",
    "demoted",
    "disputed",
    "examined",
    "fixed",
    "found",
    "graduated",
    "outcome",
    "overridden",
    "paused",
    "rejected",
    "repeated",
    "sent",
    "settled",
    "stopped",
]
Judgement = Literal["found", "fixed", "disputed"]
Result = Literal["success", "failure"]
# What an outcome is about.
OutcomeOf = Literal["decision", "learning", "run"]
# Where an outcome came from, when nobody stated it: a run's exit code, a commit that stood on the
# default branch, or a revert.
Judge = Literal["run", "stood", "revert"]
# What became of a change in a pull request. One that was closed unmerged is `returned`.
PullResult = Literal["accepted", "rejected", "returned"]


class PackedChange(TypedDict):
    """A change as event data: its file, and the entry's markdown on each side."""

    file: str
    before: str | None
    after: str | None


class Event(NamedTuple):
    id: str
    # An `EventType`, or one that a newer version wrote.
    type: str
    at: str
    run: str | None
    subject: str | None
    data: dict[str, Any]

    def text(self, key: str) -> str | None:
        """A text field of the data. Another writer may have put anything there."""
        value = self.data.get(key)
        return value if isinstance(value, str) else None

    def number(self, key: str) -> int:
        value = self.data.get(key)
        return value if isinstance(value, int) else 0

    def line(self) -> str:
        return json.dumps({"v": 1, **self._asdict()}, separators=(",", ":")) + "\n"


def random_id(digits: int = 8) -> str:
    return os.urandom(digits // 2).hex()


def digest(*parts: str | None, digits: int = 16) -> str:
    return str(_sha256()(json.dumps(parts).encode()).hexdigest()[:digits])


@cache
def _sha256() -> Any:
    """CPython's own, as `random` takes it: hashlib loads OpenSSL, a tenth of a prompt's hook."""
    for name in ("_sha256", "_sha2"):
        with suppress(ImportError):
            return __import__(name).sha256
    return __import__("hashlib").sha256


def _event(
    type: EventType,
    subject: str | None,
    data: dict[str, Any] | None = None,
    *,
    run: str | None = None,
    once: str | None = None,
    at: str | None = None,
) -> Event:
    """Events that share a type, a subject and `once` share an id, and so count once."""
    id = digest(type, subject, once) if once else random_id(16)
    return Event(id, type, at or timestamp(now()), run, subject, data or {})


def applied(ids: list[str], *, tokens: int, task: bool, relevant: bool, run: str | None) -> Event:
    """Rules were given to an agent: whether for a task, and whether any was relevant to it."""
    data = {"ids": ids, "tokens": tokens, "task": task, "relevant": relevant}
    return _event("applied", None, data, run=run)


def cited(id: str, *, run: str | None, at: str | None = None) -> Event:
    """A rule or a decision was drawn on. It counts once in each run."""
    return _event("cited", id, run=run, once=run, at=at)


def repeated(id: str, *, run: str | None, once: str | None, at: str | None = None) -> Event:
    """An accepted rule was proposed again. It counts once for each value of `once`."""
    return _event("repeated", id, run=run, once=once, at=at)


def corrected(id: str, *, run: str | None, once: str | None) -> Event:
    """A person had to say a rule again. It counts once for each value of `once`."""
    return _event("corrected", id, run=run, once=once)


def stopped(id: str, *, run: str | None, is_retry: bool = False, at_stop: bool = False) -> Event:
    """A rule refused an agent's call, or sent it back at its stop. The action is left out."""
    flags = {"retry": is_retry, "at_stop": at_stop}
    return _event("stopped", id, {name: True for name in flags if flags[name]}, run=run)


def complied(id: str, *, run: str, turn: int) -> Event:
    """An agent that a rule had sent back no longer broke it at its next stop."""
    return _event("complied", id, run=run, once=f"{run} {turn}")


def paused(id: str) -> Event:
    """A person suspended a rule's enforcement in their clone."""
    return _event("paused", id)


def overridden(id: str, *, run: str) -> Event:
    """An agent went ahead after a rule had refused it. It counts once in each run."""
    return _event("overridden", id, run=run, once=run)


def judged(
    type: Judgement, id: str, text: str, where: tuple[str, str], *, run: str | None
) -> Event:
    """The judge found a rule broken, or the agent fixed or disputed that. It counts once in a run.

    `text` is the rule's wording, and `where` the path and the quote. Only digests of them are kept.
    """
    return _event(type, id, {"wording": digest(text, digits=8)}, run=run, once=digest(*where, run))


def decided(
    id: str,
    text: str,
    *,
    confidence: float,
    why: str | None = None,
    paths: list[str] | None = None,
    commit: str | None = None,
    architectural: bool = False,
    agent: str | None = None,
    run: str | None = None,
    at: str | None = None,
) -> Event:
    """A decision was logged. Logging the same id again adds nothing."""
    data = {
        "text": text,
        "why": why,
        "confidence": confidence,
        "paths": paths or [],
        "commit": commit,
        "architectural": architectural,
        "agent": agent,
    }
    return _event("decided", id, data, run=run, once=id, at=at)


def outcome(
    subject: str,
    result: Result,
    *,
    of: OutcomeOf,
    by: Judge | None = None,
    reason: str | None = None,
    run: str | None = None,
    once: str | None = None,
    at: str | None = None,
) -> Event:
    """A decision, a rule or a whole run succeeded or failed."""
    data = {"result": result, "of": of, "by": by, "reason": reason}
    return _event("outcome", subject, data, run=run, once=once, at=at)


def archived(id: str, *, held_by: str, at: str) -> Event:
    """A decision left agents' context, because a rule or another decision says the same."""
    return _event("archived", id, {"held_by": held_by}, once="archived", at=at)


def demoted(id: str, *, at: str) -> Event:
    """It was proposed that a failing rule leave the core."""
    return _event("demoted", id, at=at)


def examined(question: str, text: str, *, at: str) -> Event:
    """A model was asked a question about a text, of which only a digest is kept."""
    return _event("examined", digest(question, text), once="examined", at=at)


def graduated(id: str, *, to: str) -> Event:
    """A rule moved into the instruction file `to`."""
    return _event("graduated", id, {"to": to})


def sent(
    id: str,
    change: PackedChange,
    *,
    proposal: str | None,
    branch: str,
    commit: str,
    after_pull: int,
    at: str,
    base: str | None = None,
    fork: str | None = None,
) -> Event:
    """A change was pushed for review. `Sending` explains the fields."""
    place = {
        "branch": branch,
        "commit": commit,
        "after_pull": after_pull,
        "base": base,
        "fork": fork,
    }
    return _event("sent", id, {**change, **place, "proposal": proposal}, at=at)


def settled(sending: Event, verdict: PullResult) -> Event:
    """The pull request that held a `sent` event's change has ended."""
    data = {"sent": sending.id, "result": verdict}
    return _event("settled", sending.subject, data, once=sending.id + verdict)


def rejected(
    id: str,
    change: PackedChange,
    *,
    action: str,
    reason: str | None,
    by: str | None,
    run: str | None,
    once: str | None = None,
) -> Event:
    """A reviewer turned a change down."""
    data = {**change, "action": action, "reason": reason, "by": by}
    return _event("rejected", id, data, run=run, once=once)


def parse_events(data: bytes) -> list[Event]:
    """The well-formed events. Anyone who can push can write the ledger, so none is assumed."""
    events = []
    for line in data.splitlines():
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            events.append(_parse(line))
    return events


def _parse(line: bytes) -> Event:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError("too long")
    raw = _DECODER.decode(line.decode("utf-8-sig"))
    if line.count(b"[") + line.count(b"{") > _MAX_DEPTH and _depth(raw) > _MAX_DEPTH:
        raise ValueError("too deep")
    if b"\\ud" in line.lower():
        # Half of a surrogate pair can be neither stored nor printed.
        raw = json.loads(json.dumps(raw, ensure_ascii=False).encode("utf-8", "replace"))
    event = Event(
        raw["id"], raw["type"], raw["at"], raw.get("run"), raw.get("subject"), raw["data"] or {}
    )
    names = [*event[:3], *(name for name in (event.run, event.subject) if name is not None)]
    if "\0" in "".join(names) or not isinstance(event.data, dict):
        raise ValueError("a field has the wrong type")
    return event


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _storable(number: N) -> N | None:
    """SQLite refuses NaN, infinity and what needs more than 64 bits."""
    return number if abs(number) < 2**53 else None


_DECODER = json.JSONDecoder(
    parse_constant=lambda name: None,
    parse_float=lambda text: _storable(float(text)),
    parse_int=lambda text: _storable(int(text)),
)
