"""The sessions of OpenCode 1 and 2, from their exports or straight from the database."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.records import Record, mapping, mappings, string, text
from gitlearn.core.errors import GitlearnError
from gitlearn.core.transcript import strip_injected

# After an upgrade both are there, and only the first gains sessions.
_SESSION_TABLES = ("session_v2", "session")
_MESSAGES_1 = (
    "SELECT data, (SELECT json_group_array(json(data)) FROM "
    "(SELECT data FROM part WHERE message_id = message.id ORDER BY id)) "
    "FROM message WHERE session_id = ? ORDER BY time_created, id"
)
_MESSAGES_2 = "SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq"


class OpenCode(Reader):
    format = "opencode"

    def recognises(self, record: Record) -> bool:
        has_info = isinstance(record.get("info"), dict)
        return "role" not in record and (has_info or _is_version_2(record))

    def read(self, record: Record) -> None:
        info = mapping(record.get("info"))
        if string(info.get("id")).startswith("ses_"):
            self._recorder.describe(session=info["id"])
        for message in mappings(record.get("messages")):
            self.read(message)
        if _is_version_2(record):
            self._read_version_2(record)
        else:
            self._read_version_1(info, mappings(record.get("parts")))

    def _read_version_1(self, info: Record, parts: list[Record]) -> None:
        model, provider = string(info.get("modelID")), string(info.get("providerID"))
        self._recorder.describe(string(info.get("sessionID")), model, provider)
        parts = [part for part in parts if not part.get("synthetic")]
        if info.get("role") == "user":
            self._read_prompt(text(parts))
        elif not info.get("summary"):
            self._read_answer(parts)

    def _read_version_2(self, message: Record) -> None:
        if message["type"] == "user":
            self._read_prompt(string(message.get("text")))
        elif message["type"] == "assistant":
            model = mapping(message.get("model"))
            provider = string(model.get("providerID"))
            self._recorder.describe(model=string(model.get("id")), provider=provider)
            self._read_answer(mappings(message.get("content")))

    def _read_prompt(self, prompt: str) -> None:
        # Version 2 stores the rules that were given with a prompt as part of it.
        prompt = strip_injected(prompt)
        # `opencode run` puts quotes round an argument that has spaces.
        if len(prompt) > 1 and prompt[0] == prompt[-1] == '"':
            prompt = prompt[1:-1].replace('\\"', '"')
        messages.read_typed([prompt], self._recorder)

    def _read_answer(self, parts: list[Record]) -> None:
        for part in parts:
            self._recorder.agent(text(part))
            if part.get("type") != "tool":
                continue
            state = mapping(part.get("state"))
            call = {"name": part.get("tool") or part.get("name"), "input": state.get("input")}
            error = mapping(state.get("error")).get("message") or state.get("error")
            output = text([state.get("output"), text(state.get("content")), error])
            exit_code = mapping(state.get("metadata")).get("exit")
            failed = state.get("status") == "error" or bool(exit_code)
            self._recorder.tool(messages.call_of(call), output, failed)


def _is_version_2(record: Record) -> bool:
    return string(record.get("id")).startswith("msg_") and "type" in record and "time" in record


@contextmanager
def _opened(database: str) -> Iterator[sqlite3.Connection]:
    try:
        uri = f"{Path(database).absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            yield connection
    except (sqlite3.Error, ValueError, TypeError) as error:
        problem = f"Cannot read {database} ({error})"
        advice = "export a session, and give that to `gitlearn capture --transcript`"
        raise GitlearnError("unreadable-transcript", problem, advice) from None


def _session_tables(connection: sqlite3.Connection) -> list[str]:
    present = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
    tables = [table for table in _SESSION_TABLES if table in present]
    if not tables:
        raise ValueError("it is not from OpenCode 1 or 2")
    return tables


def sessions(database: str) -> list[tuple[str, str]]:
    """The id and folder of each session that is no subagent's, the oldest first."""
    if not Path(database).is_file():
        return []
    folders: dict[str, str] = {}
    with _opened(database) as connection:
        for table in reversed(_session_tables(connection)):
            query = f"SELECT id, directory FROM {table} WHERE parent_id IS NULL"
            folders.update(connection.execute(f"{query} ORDER BY time_created").fetchall())
    return list(folders.items())


def records(database: str, session: str) -> Iterator[Record]:
    """A session's messages, as its export has them. A subagent's prompts are no person's."""
    with _opened(database) as connection:
        tables = _session_tables(connection)
        for table in tables:
            query = f"SELECT 1 FROM {table} WHERE id = ? AND parent_id IS NOT NULL"
            if connection.execute(query, [session]).fetchone():
                return
        yield {"info": {"sessionID": session}}
        is_read = False
        if "session_v2" in tables:
            for id, type, data in connection.execute(_MESSAGES_2, [session]):
                is_read = True
                yield {"time": {}, **json.loads(data), "id": id, "type": type}
        if "session" in tables and not is_read:
            for info, parts in connection.execute(_MESSAGES_1, [session]):
                yield {"info": json.loads(info), "parts": json.loads(parts)}
