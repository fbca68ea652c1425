"""What is known of one agent session: its log, added up.

Every change is an entry in the log, and `_apply` is the only place where the state changes. The
state is saved with the offset that it reached, so a hook reads only the entries after that.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, NamedTuple

from gitlearn.core.events import random_id
from gitlearn.stores.local.session_log import Entry, SessionLog

Kind = Literal[
    # The agent lost its context, had a prompt, or came to an end.
    "forgot",
    "prompt",
    "end",
    # A tool call began. This and the next two also hold what the session's record is made from.
    "call",
    "result",
    "request",
    # It worked in another repository too.
    "visited",
    # Its hook lines may have changed.
    "rewired",
    # The host put rules in the context by itself.
    "seen",
    # The rest are claims.
    "line",
    "gave",
    "refused",
    "asked",
    "told",
    # The places for which a `once` rule has refused a call, which the stop then leaves alone.
    "warned",
]
# Raise it when the saved state changes shape. An older one is then made again from the log.
_VERSION = 4
_SAVED_FIELDS = ("in_hand", "lines", "visited", "_claims", "_offset")
_SAVE_AFTER_BYTES = 8192
_MAX_SUBAGENTS = 30
_MAX_IN_HAND = 200
_MAX_CLAIMS = 300


class Given(NamedTuple):
    """How a rule came into an agent's context."""

    # The kind of event.
    at: str
    # How many tool calls the agent had made when it last saw the rule.
    call: int
    claim: str


def _delivery(line: str) -> tuple[Given, list[str]]:
    head, *ids = line.split()
    at, call, claim = head.split(",")
    return Given(at, int(call), claim), ids


class Context:
    """What one agent or subagent has been given."""

    def __init__(self) -> None:
        self.calls = 0
        # `given` as it was saved: a line for each delivery, with its rules' ids between spaces.
        # A long session has thousands, and most tool calls read none.
        self._saved_given = ""
        # Tokens, by budget. That of "tools" starts again at each prompt.
        self.spent: dict[str, int] = {}
        # The rules that had no room since the last prompt, or were duplicates.
        self.dropped: list[str] = []
        # Since it last lost its context.
        self.deliveries = 0
        self.had_task = False
        # It lost its context, and has been given nothing since.
        self.owes_start = False
        # A prompt whose rules are still to be given, since the host takes none with a prompt.
        self.waiting_prompt = ""

    @cached_property
    def given(self) -> dict[str, Given]:
        found: dict[str, Given] = {}
        for line in self._saved_given.splitlines():
            given, ids = _delivery(line)
            found.update(dict.fromkeys(ids, given))
        return found

    def last_given(self, id: str) -> Given | None:
        """As `given.get`, without unpacking all the others."""
        if "given" in vars(self):
            return self.given.get(id)
        earlier, found, _ = self._saved_given.partition(f" {id} ")
        return _delivery(earlier.rpartition("\n")[2])[0] if found else None

    def forget(self, keeps: Iterable[str]) -> None:
        self.given = {id: given for id, given in self.given.items() if given.at in keeps}
        self.spent = {}
        self.dropped = []
        self.deliveries = 0
        self.owes_start = True

    def begin_turn(self, waiting_prompt: str) -> None:
        self.waiting_prompt = waiting_prompt
        self.spent.pop("tools", None)
        self.dropped = []

    def receive(self, entry: Entry) -> None:
        now = Given(entry["at"], self.calls, entry["claim"])
        again = entry.get("again", {})
        for id in entry["names"]:
            earlier = self.given.get(id)
            # Of parallel calls that repeat a rule, only the first finds it as it was.
            if earlier is None or earlier.claim == again.get(id):
                self.given[id] = now
        account = entry["account"]
        self.spent[account] = self.spent.get(account, 0) + entry["tokens"]
        self.dropped += entry.get("dropped", [])
        self.deliveries += 1
        self.had_task = self.had_task or entry["task"]
        self.owes_start = False

    def saved(self) -> dict[str, Any]:
        saved = dict(vars(self))
        if "given" in saved:
            groups: dict[Given, list[str]] = {}
            for id, given in saved.pop("given").items():
                groups.setdefault(given, []).append(id)
            lines = [f"{','.join(map(str, by))} {' '.join(ids)} " for by, ids in groups.items()]
            saved["_saved_given"] = "\n".join(lines)
        return saved

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Context:
        context = cls()
        vars(context).update(saved)
        return context


class SessionState:
    """With no folder it starts empty and is kept only in memory."""

    def __init__(
        self, folder: str | None = None, session: str = "", subagent: str | None = None
    ) -> None:
        self.subagent = subagent
        self.log = SessionLog(folder, session) if folder else None
        # The rules that prompts and tool calls brought, the latest last.
        self.in_hand: list[str] = []
        # For each kind of event, the hook line that answers it, and since when.
        self.lines: dict[str, tuple[str, float]] = {}
        # The roots of the other repositories that it has worked in.
        self.visited: list[str] = []
        # The main agent's is under "".
        self._contexts: dict[str, Context] = {}
        # For each kind of claim, who first claimed each name.
        self._claims: dict[str, dict[str, str]] = {}
        self._offset = 0
        self._has_given = False
        self._restore()
        self._saved_offset = self._offset
        self._catch_up()

    @property
    def context(self) -> Context:
        return self._contexts.setdefault(self.subagent or "", Context())

    def add(self, kind: Kind, **data: Any) -> bool:
        """False if the log could not be written, so that only this process knows of it."""
        entry = {"kind": kind, "time": time.time(), "subagent": self.subagent, **data}
        if self.log and self.log.append(entry):
            self._catch_up()
            return True
        self._apply(entry)
        # The state now holds something that the log does not, so it must not be saved.
        self.log = None
        return False

    def forget(self, keeps: Iterable[str] = ()) -> None:
        """`keeps` are the kinds of event whose context is still there."""
        self.add("forgot", keeps=list(keeps))

    def give(
        self,
        ids: Iterable[str],
        *,
        at: str,
        account: str,
        tokens: int,
        task: bool = False,
        again: Iterable[str] = (),
        **details: Any,
    ) -> list[str]:
        """Claim rules for a delivery, and return those that no other has put in the context.

        `again` are those of them that the agent has, and is to be reminded of.
        """
        names = list(ids)
        claim = random_id()
        known = self.context.given
        repeated = {id: known[id].claim for id in again if id in known}
        paid = {"account": account, "tokens": tokens, "task": task}
        self.add("gave", names=names, claim=claim, at=at, again=repeated, **paid, **details)
        given = self.context.given
        return [id for id in names if id not in given or given[id].claim == claim]

    def seen(self, ids: Iterable[str], *, at: str) -> None:
        """Note rules that the host has put in the context by itself."""
        self.add("seen", names=list(ids), at=at)

    def claim(self, kind: Kind, names: Iterable[str]) -> list[str] | None:
        """The names that nobody had claimed before. None if the claim could not be kept."""
        names = list(names)
        claim = random_id()
        if not self.add(kind, names=names, claim=claim):
            return None
        first = self._claimed(kind, self.subagent)
        return [name for name in names if first.get(name) == claim]

    def claimed(self, kind: Kind) -> list[str]:
        return list(self._claimed(kind, self.subagent))

    def has_claim(self, kind: Kind, name: str) -> bool:
        return name in self._claimed(kind, self.subagent)

    def tell_once(self, key: str) -> bool:
        """Whether to show the person a notice now. Where nothing can be kept, it is repeated."""
        return not self.has_claim("told", key) and self.claim("told", [key]) != []

    def save(self) -> None:
        """Also after a delivery, which would make every later hook unpack what was given."""
        is_due = self._has_given or self._offset - self._saved_offset >= _SAVE_AFTER_BYTES
        if not (self.log and is_due):
            return
        names = ["", *list(self._contexts)[-_MAX_SUBAGENTS:]]
        contexts = {name: it.saved() for name, it in self._contexts.items() if name in names}
        fields = {name: getattr(self, name) for name in _SAVED_FIELDS}
        self.log.save_summary("state", [_VERSION, contexts, fields])

    def _restore(self) -> None:
        saved = self.log.load_summary("state") if self.log else None
        if not (self.log and saved) or saved[0] != _VERSION:
            return
        _, contexts, fields = saved
        if fields["_offset"] <= self.log.size():
            vars(self).update(fields)
            self._contexts = {name: Context.restored(it) for name, it in contexts.items()}

    def _catch_up(self) -> None:
        if self.log:
            entries, self._offset = self.log.read(self._offset)
            for entry in entries:
                self._apply(entry)

    def _claimed(self, kind: str, subagent: str | None) -> dict[str, str]:
        # A subagent has not read its parent's refusals, so it has its own.
        owner = subagent if subagent and kind == "refused" else ""
        return self._claims.setdefault(f"{kind} {owner}", {})

    def _apply(self, entry: Entry) -> None:
        kind = entry["kind"]
        context = self._contexts.setdefault(entry["subagent"] or "", Context())
        if kind == "forgot":
            context.forget(entry.get("keeps", ()))
        elif kind == "prompt":
            context.begin_turn(entry.get("waiting", ""))
        elif kind == "call":
            context.calls += 1
        elif kind == "seen":
            context.given |= dict.fromkeys(entry["names"], Given(entry["at"], context.calls, ""))
        elif kind == "gave":
            context.receive(entry)
            self._has_given = True
            if entry["task"] or entry["account"] == "tools":
                others = [id for id in self.in_hand if id not in entry["names"]]
                self.in_hand = [*others, *reversed(entry["names"])][-_MAX_IN_HAND:]
        elif kind == "line":
            self.lines.setdefault(entry["names"][0], (entry["line"], entry["time"]))
        elif kind in ("refused", "asked", "told", "warned"):
            first = self._claimed(kind, entry["subagent"])
            for name in entry["names"]:
                first.setdefault(name, entry["claim"])
            for name in list(first)[:-_MAX_CLAIMS]:
                del first[name]
        elif kind == "visited":
            self.visited.append(entry["root"])
        elif kind in ("end", "rewired"):
            self.lines = {}
