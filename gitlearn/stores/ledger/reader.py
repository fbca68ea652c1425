"""Reading events: the index takes in each chunk and spool file once, and answers from tables."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import Any

from gitlearn.adapters.git import objects
from gitlearn.adapters.git.runner import GitError
from gitlearn.core.events import Event, EventType, digest, parse_events
from gitlearn.core.text import count, now, parse_time, timestamp
from gitlearn.stores.index.database import Database
from gitlearn.stores.index.terms import indexed
from gitlearn.stores.ledger import ledger, spool
from gitlearn.stores.workspace import Workspace

# The most that a caller in a hurry reads, in bytes: about 2,000 events.
QUICK_BYTES = 512 * 2**10
MAX_CHUNK_BYTES = 128 * 2**20
_BYTES_AT_ONCE = 2 * 2**20
_BEHIND = "The ledger has events that are not indexed yet: run `gitlearn index`."
# A session's citation of a rule does not count if the same session broke that rule.
_NOT_BROKEN = (
    "NOT EXISTS (SELECT 1 FROM events AS other WHERE other.run = events.run AND other.type IN "
    "('stopped', 'overridden', 'corrected') AND +other.subject = events.subject)"
)


class Events:
    """The local ledger, the fetched one and the spool together."""

    def __init__(self, ws: Workspace, *, quick: bool = False) -> None:
        """`quick` is for `context`, which would rather be a little behind than make anyone wait."""
        self.db, self._folder = ws.db, ws.folder
        # The spool goes first: whatever a concurrent flush takes from it is in the ledger by then.
        self._read_spool(ws, quick)
        tips = [
            ws.refs[ref].commit for ref in (ledger.REF, ledger.remote_ref(ws)) if ref in ws.refs
        ]
        known = self.db.recall("ledger")[0] or ""
        if known != " ".join(tips):
            try:
                self._read_ledger(ws, tips, known, quick)
            except GitError as error:
                ws.note(f"The ledger could not be read, so counts may be low ({error.message}).")

    def _unread(self, names: Iterable[str]) -> list[str]:
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT name FROM chunks)"
        return [name for (name,) in self.db.rows(query, json.dumps(list(names)))]

    def _read_spool(self, ws: Workspace, quick: bool) -> None:
        names = [n for n in spool.names(ws.folder) if not (quick and n.startswith(spool.APPLIED))]
        if names and (names := self._unread(names)):
            self._take({name: spool.read(ws.folder, name) for name in names})

    def _read_ledger(self, ws: Workspace, tips: list[str], known: str, quick: bool) -> None:
        backlog = known + " ".join(tips)
        # A backlog is remembered, since even measuring it slows a prompt.
        if quick and self.db.recall("backlog")[0] == backlog:
            ws.note(_BEHIND)
            return
        unread = self._unread(ledger.chunks_in(ws, tips))
        if not quick:
            with suppress(GitError):
                objects.fetch_promised(ws.git, unread)
        sizes = objects.local_sizes(ws.git, unread)
        is_whole = len(sizes) == len(unread)
        if quick and (not is_whole or sum(sizes.values()) > QUICK_BYTES):
            self.db.remember("backlog", backlog, None)
            ws.note(_BEHIND)
            return
        readable = {id: size for id, size in sizes.items() if size <= MAX_CHUNK_BYTES}
        for batch in _batches(readable):
            chunks = objects.read_objects(ws.git, batch)
            self._take({id: parse_events(data) for id, data in chunks.items()})
        if left := len(unread) - len(readable):
            ws.note(f"Left out of the ledger, as missing or too large: {count(left, 'file')}.")
        if is_whole:
            self.db.remember("ledger", " ".join(tips), None)

    def _take(self, chunks: dict[str, list[Event]]) -> None:
        applied: Counter[str] = Counter()
        with self.db.transaction():
            for name, events in chunks.items():
                self.db.rows("INSERT OR IGNORE INTO chunks VALUES (?)", name)
                for event in map(self.author.verified, events):
                    if _insert(self.db, event, self.author.name) and event.type == "applied":
                        applied.update(applied_ids(event))
            add = (
                "INSERT INTO applied VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET times = times + ?"
            )
            self.db.sql.executemany(add, [(id, n, n) for id, n in applied.items()])

    @cached_property
    def author(self) -> spool.Author:
        return spool.Author(self._folder)

    def is_own(self, event: Event) -> bool:
        return event.text("clone") == self.author.name

    def detach(self) -> None:
        """Go on with a private copy, into which a dry run can put events unrecorded."""
        copy = Database(None)
        self.db.sql.backup(copy.sql)
        self.db = copy

    def unseen(self, events: Iterable[Event]) -> list[Event]:
        by_id = {event.id: event for event in events}
        query = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM events)"
        return [by_id[id] for (id,) in self.db.rows(query, json.dumps(list(by_id)))]

    def include(self, events: list[Event]) -> None:
        """Take in events at once, without reading them back."""
        self._take({"": [self.author.signed(event) for event in events]})

    def time_after(self, type: EventType, subject: str) -> str:
        """Now or, if a clock was ahead, just after the events that a new one is to supersede."""
        time = now()
        for event in self.of_type(type, [subject]):
            with suppress(ValueError, OverflowError):
                time = max(time, parse_time(event.at) + timedelta(microseconds=1))
        return timestamp(time)

    def has_decisions(self) -> bool:
        return bool(self.db.value("SELECT 1 FROM decisions LIMIT 1"))

    def has_run(self, run: str) -> bool:
        return bool(self.db.value("SELECT 1 FROM events WHERE run = ? LIMIT 1", run))

    def clones(self) -> int:
        return int(
            self.db.value("SELECT count(DISTINCT json_extract(data, '$.clone')) FROM events")
        )

    def count(self, types: tuple[EventType, ...]) -> int:
        query = "SELECT count(*) FROM events WHERE type IN (SELECT value FROM json_each(?))"
        return int(self.db.value(query, json.dumps(types)))

    def select(self, where: str, *parameters: Any) -> list[Event]:
        """Oldest first, in the same order in every clone."""
        query = f"SELECT id, type, at, run, subject, data FROM events WHERE {where} ORDER BY at, id"
        rows = self.db.rows(query, *parameters)
        data = json.loads(f"[{','.join(row[5] for row in rows)}]")
        return [Event._make((*row[:5], values)) for row, values in zip(rows, data, strict=True)]

    def of_type(self, type: EventType, subjects: Iterable[str] | None = None) -> list[Event]:
        if subjects is None:
            return self.select("type = ?", type)
        listed = json.dumps(list(subjects))
        return self.select("type = ? AND subject IN (SELECT value FROM json_each(?))", type, listed)

    def decided(self, subjects: list[str] | None) -> list[Event]:
        """The one event that counts for each decision."""
        counting = "id = (SELECT event FROM decisions WHERE decisions.id = events.subject)"
        if subjects is None:
            return self.select(f"type = 'decided' AND {counting}")
        named = "subject IN (SELECT value FROM json_each(?))"
        return self.select(f"type = 'decided' AND {named} AND {counting}", json.dumps(subjects))

    def in_run(self, run: str, type: EventType) -> list[Event]:
        return self.select("run = ? AND +type = ?", run, type)

    def applied_in(self, run: str) -> set[str]:
        return {id for event in self.in_run(run, "applied") for id in applied_ids(event)}

    def times_applied(self) -> dict[str, int]:
        return dict(self.db.rows("SELECT id, times FROM applied"))

    def times(self, type: EventType) -> Counter[str]:
        query = "SELECT subject, count(*) FROM events WHERE type = ? GROUP BY subject"
        return Counter(dict(self.db.rows(query, type)))

    def citations(self) -> list[Event]:
        return self.select(f"type = 'cited' AND {_NOT_BROKEN}")

    def context_sizes(self) -> tuple[int, int, int]:
        """How many contexts held something, their tokens in all, and those of the largest."""
        query = (
            "SELECT count(*), total(size), max(size) FROM (SELECT json_extract(data, '$.tokens') "
            "AS size FROM events WHERE type = 'applied') "
            "WHERE typeof(size) = 'integer' AND size > 0"
        )
        number, total, largest = self.db.rows(query)[0]
        return number, int(total), largest or 0

    def task_coverage(self) -> tuple[int, int]:
        """For how many tasks some rule was relevant, and of how many."""
        query = (
            "SELECT total(json_extract(data, '$.relevant') IS 1), count(*) FROM events "
            "WHERE type = 'applied' AND json_extract(data, '$.task')"
        )
        covered, tasks = self.db.rows(query)[0]
        return int(covered), tasks

    def runs_with(
        self,
        types: tuple[EventType, ...],
        subjects: list[str] | None = None,
        until: str | None = None,
    ) -> Counter[str]:
        """How many runs have an event of those types about each subject.

        An event that names no run counts as one run.
        """
        query = (
            "SELECT subject, count(DISTINCT coalesce(run, id)) FROM events "
            "WHERE at <= coalesce(?, at) AND type IN (SELECT value FROM json_each(?)) "
            f"AND (type != 'cited' OR {_NOT_BROKEN})"
        )
        parameters = [until, json.dumps(types)]
        if subjects is not None:
            query += " AND subject IN (SELECT value FROM json_each(?))"
            parameters.append(json.dumps(subjects))
        return Counter(dict(self.db.rows(f"{query} GROUP BY subject", *parameters)))

    def references(
        self, subjects: list[str] | None = None, until: str | None = None
    ) -> Counter[str]:
        """How often each was cited or learned again. Appearing in a prompt does not count."""
        return self.runs_with(("cited", "repeated"), subjects, until)


def up_to(events: list[Event], until: str | None) -> list[Event]:
    """The events that had happened by a time; all of them for None."""
    if until is None:
        return events
    return [event for event in events if event.at <= until]


def applied_ids(event: Event) -> list[str]:
    ids = event.data.get("ids")
    listed = ids if isinstance(ids, list) else [event.subject]
    return [id for id in listed if isinstance(id, str) and id.isprintable()]


def _batches(sizes: dict[str, int]) -> Iterator[list[str]]:
    batch: list[str] = []
    total = 0
    for id, size in sizes.items():
        if batch and total + size > _BYTES_AT_ONCE:
            yield batch
            batch, total = [], 0
        batch.append(id)
        total += size
    yield batch


def _insert(db: Database, event: Event, own: str) -> bool:
    """Whether it is new. The first event with an id keeps it, unless this clone wrote another."""
    is_own = event.text("clone") == own
    if is_own and event.type != "applied":
        same_id = "id = ? AND json_extract(data, '$.clone') IS NOT ?"
        db.sql.execute(f"DELETE FROM events WHERE {same_id}", (event.id, own))
    row = (*event[:5], json.dumps(event.data))
    cursor = db.sql.execute("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
    if cursor.rowcount and event.type == "decided" and event.subject and event.text("text"):
        _insert_decision(db, event, is_own)
    return bool(cursor.rowcount)


def _insert_decision(db: Database, event: Event, is_own: bool) -> None:
    """Anyone can push another event for a decision, so the one of the highest rank counts."""
    has_genuine_id = event.id == digest("decided", event.subject, event.subject)
    rank = 2 if is_own else int(has_genuine_id)
    # The row stays, since its number is in the full-text index.
    outranked = "UPDATE decisions SET id = NULL WHERE id = ? AND standing < ?"
    db.sql.execute(outranked, (event.subject, rank))
    values = (event.subject, event.text("clone"), event.id, rank)
    added = db.sql.execute("INSERT OR IGNORE INTO decisions VALUES (NULL, ?, ?, ?, ?)", values)
    if added.rowcount:
        columns = (indexed(event.text(key) or "") for key in ("text", "why"))
        query = "INSERT INTO decisions_text (rowid, title, body) VALUES (?, ?, ?)"
        db.sql.execute(query, (added.lastrowid, *columns))
