"""The disposable SQLite file behind the index. Everything in it can be rebuilt from git."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from gitlearn.stores.local.files import INDEX

# In the file's name too, so that a pinned hook and a newer gitlearn do not evict each other.
VERSION = 6
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
_SCHEMA = f"""
CREATE TABLE memos (slot TEXT PRIMARY KEY, key TEXT, value TEXT);
CREATE TABLE files (
    n INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT, blob TEXT, agent TEXT, entries TEXT,
    problems TEXT, UNIQUE (blob, path));
CREATE TABLE learnings (
    n INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, id TEXT, core INTEGER, run TEXT,
    scope TEXT, strength TEXT, tokens INTEGER, has_trigger INTEGER, has_adds INTEGER,
    corrected TEXT, secret INTEGER, enforced INTEGER, replaces INTEGER, branches TEXT);
CREATE TABLE learning_json (n INTEGER PRIMARY KEY, json TEXT, shown TEXT);
CREATE INDEX learnings_by_id ON learnings (id);
CREATE INDEX learnings_by_run ON learnings (run) WHERE run IS NOT NULL;
CREATE INDEX learnings_by_strength ON learnings (strength DESC, tokens);
CREATE INDEX learnings_by_correction ON learnings (corrected) WHERE corrected IS NOT NULL;
CREATE INDEX learnings_with_secret ON learnings (secret) WHERE secret;
CREATE INDEX learnings_enforced ON learnings (enforced) WHERE enforced;
CREATE INDEX learnings_replacing ON learnings (replaces) WHERE replaces;
CREATE INDEX learnings_in_core ON learnings (core) WHERE core;
CREATE INDEX learnings_with_scope ON learnings (n, scope) WHERE scope IS NOT NULL;
CREATE INDEX learnings_with_branches ON learnings (n, branches) WHERE branches IS NOT NULL;
CREATE TABLE snapshots (key TEXT PRIMARY KEY, base TEXT, summary TEXT, visible BLOB, files BLOB);
CREATE TABLE chunks (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE events (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, type TEXT, at TEXT, run TEXT, subject TEXT, data TEXT);
CREATE INDEX events_by_type ON events (type, subject);
CREATE INDEX events_by_run ON events (run, type) WHERE run IS NOT NULL;
CREATE TABLE applied (id TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID;
CREATE TABLE decisions (
    n INTEGER PRIMARY KEY, id TEXT UNIQUE, clone TEXT, event TEXT, standing INTEGER);
CREATE TABLE vectors (
    kind TEXT, model TEXT, block INTEGER, numbers BLOB, vectors BLOB,
    PRIMARY KEY (kind, model, block));
CREATE VIRTUAL TABLE learnings_text USING fts5 (title, body, content='', tokenize="{TOKENIZER}");
CREATE VIRTUAL TABLE decisions_text USING fts5 (title, body, content='', tokenize="{TOKENIZER}");
CREATE VIRTUAL TABLE learnings_terms USING fts5vocab (learnings_text, row);
CREATE VIRTUAL TABLE decisions_terms USING fts5vocab (decisions_text, row);
INSERT INTO learnings_text (learnings_text, rank) VALUES ('hashsize', 16777216);
PRAGMA user_version = {VERSION}
"""


def _path(folder: str) -> str:
    return INDEX.path(folder, VERSION)


def discard(folder: str) -> None:
    for suffix in ("", "-journal"):
        with suppress(OSError):
            os.remove(_path(folder) + suffix)


def is_only_unwritable(error: sqlite3.DatabaseError) -> bool:
    """Whether the index is busy or its disk is full, so that a new one would be no better."""
    return any(sign in str(error) for sign in ("locked", "full", "readonly"))


class Database:
    def __init__(
        self, folder: str | None, *, in_memory: bool = False, hurried: bool = False
    ) -> None:
        """In memory, or where the folder cannot be written, it starts as a copy of the file."""
        self.sql = _connect(folder, in_memory, 0.2 if hurried else 120)
        self.sql.execute("PRAGMA synchronous = OFF")
        self.sql.execute("PRAGMA temp_store = MEMORY")
        if self.value("PRAGMA user_version") != VERSION:
            with self.transaction():
                # Another process may have got here first.
                if self.value("PRAGMA user_version") != VERSION:
                    if self.value("SELECT 1 FROM sqlite_master"):
                        raise sqlite3.DatabaseError("another version wrote the index")
                    for statement in _SCHEMA.split(";"):
                        self.sql.execute(statement)

    def rows(self, query: str, *parameters: Any) -> list[Any]:
        return self.sql.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: Any) -> Any:
        rows = self.rows(query, *parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.sql.in_transaction:
            yield
            return
        self.sql.execute("BEGIN IMMEDIATE")
        with self.sql:
            yield

    def recall(self, slot: str) -> tuple[str | None, Any]:
        """What a slot holds, and the key that it was computed for."""
        rows = self.rows("SELECT key, value FROM memos WHERE slot = ?", slot)
        return (rows[0][0], json.loads(rows[0][1])) if rows else (None, None)

    def remember(self, slot: str, key: str, value: Any) -> None:
        self.rows("REPLACE INTO memos VALUES (?, ?, ?)", slot, key, json.dumps(value))

    def memo(self, slot: str, key: str, compute: Callable[[], Any]) -> Any:
        """A JSON value that is computed again only when its key changes."""
        known, value = self.recall(slot)
        if known != key:
            value = json.loads(json.dumps(compute()))
            self.remember(slot, key, value)
        return value


def _connect(folder: str | None, in_memory: bool, seconds: float) -> sqlite3.Connection:
    if folder and not in_memory:
        with suppress(OSError):
            os.makedirs(folder, exist_ok=True)
        path = _path(folder)
        if os.access(folder, os.W_OK) and (os.access(path, os.W_OK) or not os.path.exists(path)):
            return sqlite3.connect(path, timeout=seconds, isolation_level=None)
    memory = sqlite3.connect(":memory:", isolation_level=None)
    if folder and os.path.exists(_path(folder)):
        from pathlib import Path

        # A sandbox with a read-only .git still gets the index that was built outside it.
        uri = f"{Path(_path(folder)).as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, seconds, uri=True)) as disk:
            # Read first, since a backup would wait for a writer for ever.
            disk.executescript("BEGIN; SELECT 1 FROM sqlite_master")
            disk.backup(memory)
    return memory
