"""OpenCode sessions, from `opencode export` or straight from its database."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.recorder import Call, Recorder
from gitlearn.adapters.transcripts.records import Record, mapping, mappings, string, text
from gitlearn.core.errors import GitlearnError


def recognises(record: Record) -> bool:
    return isinstance(record.get("info"), dict) and "role" not in record


def read(record: Record, recorder: Recorder) -> None:
    for message in mappings(record.get("messages")):
        read(message, recorder)
    info = mapping(record.get("info"))
    recorder.describe(*(string(info.get(key)) for key in ("sessionID", "modelID", "providerID")))
    parts = [part for part in mappings(record.get("parts")) if not part.get("synthetic")]
    if info.get("role") == "user":
        messages.read_typed([_unquoted(text(parts))], recorder)
    elif not info.get("summary"):
        for part in parts:
            recorder.agent(text(part))
            if part.get("type") == "tool":
                _read_call(string(part.get("tool")), mapping(part.get("state")), recorder)


def _unquoted(prompt: str) -> str:
    """`opencode run` puts quotes round an argument that has spaces."""
    is_quoted = len(prompt) > 1 and prompt[0] == prompt[-1] == '"'
    return prompt[1:-1].replace('\\"', '"') if is_quoted else prompt


def _read_call(tool: str, state: Record, recorder: Recorder) -> None:
    command = string(mapping(state.get("input")).get("command")) if tool == "bash" else ""
    failed = state.get("status") == "error" or bool(mapping(state.get("metadata")).get("exit"))
    recorder.tool(
        Call(tool, command or None), text([state.get("output"), state.get("error")]), failed
    )


def _rows(database: str, query: str, *parameters: str) -> Iterator[Any]:
    try:
        uri = f"{Path(database).absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            yield from connection.execute(query, parameters)
    except sqlite3.Error as error:
        message = f"Cannot read {database} ({error}): give the output of `opencode export ID`."
        raise GitlearnError("unreadable-transcript", message) from None


def sessions(database: str) -> list[tuple[str, str]]:
    """The id and folder of each session that is no subagent's, the oldest first."""
    query = "SELECT id, directory FROM session WHERE parent_id IS NULL ORDER BY time_created"
    return list(_rows(database, query)) if Path(database).is_file() else []


def records(database: str, session: str) -> Iterator[Record]:
    """A session's messages, as its export has them."""
    query = (
        "SELECT data, (SELECT json_group_array(json(data)) FROM "
        "(SELECT data FROM part WHERE message_id = message.id ORDER BY id)) "
        "FROM message WHERE session_id = ? ORDER BY time_created, id"
    )
    for info, parts in _rows(database, query, session):
        yield {"info": json.loads(info) | {"sessionID": session}, "parts": json.loads(parts)}
