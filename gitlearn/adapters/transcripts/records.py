"""Finds the JSON records of a transcript, and reads fields that may have any shape."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from gitlearn.adapters.transcripts.plain import is_structure
from gitlearn.adapters.transcripts.source import Source

Record = dict[str, Any]

_OPENING = re.compile(r'^[ \t]*(\[\s*(?:[^\[\]{}]{1,80},\s*)?)?\{(\s*)"', re.M)
_TRANSCRIPT_KEY = re.compile(
    r'"(?:role|messages|payload|sessionId|thread_id|leafUuid)"\s*:'
    r'|"type"\s*:\s*"(?:user|assistant|attachment|file-history-snapshot|gemini|queue-operation)"'
    r'|"type"\s*:\s*"(?:item\.completed|(?:user|assistant)\.message)"'
)
_MESSAGE_LIST = re.compile(r'"messages"\s*:\s*\[')
# A title, or a line cut short, may come before the first record.
_MAX_PREAMBLE_LINES = 5


def find(source: Source) -> Iterator[Record] | None:
    """The records, or None if the source is not a JSON transcript."""
    head = source.buffer
    opening = _OPENING.search(head)
    if not opening or not _TRANSCRIPT_KEY.search(head, opening.start()):
        return None
    preamble = [line for line in head[: opening.start()].split("\n") if line.strip()]
    if len(preamble) == 1 and preamble[0].startswith("```"):
        preamble = []  # The whole of it was copied from a chat, with its code fence.
    if len(preamble) > _MAX_PREAMBLE_LINES or any(map(is_structure, preamble)):
        return None
    source.at, source.broken = opening.start(), len(preamble)
    first_line = head[source.at :].partition("\n")[0]
    one_document = opening[1] or "\n" in opening[2] or _MESSAGE_LIST.search(first_line)
    values = _document(source) if one_document else _json_lines(source)
    return (value for value in values if isinstance(value, dict))


def _json_lines(source: Source) -> Iterator[Any]:
    for line in source.lines():
        if line.strip() not in ("", "```"):
            try:
                yield json.loads(line, strict=False)
            except (ValueError, RecursionError):
                source.broken += 1


def _document(source: Source) -> Iterator[Any]:
    while opener := source.peek():
        if opener == "[":
            yield from _array(source)
        elif opener == "{":
            yield from _object(source)
        else:
            source.value()


def _array(source: Source) -> Iterator[Any]:
    source.at += 1
    while source.peek() not in ("]", ""):
        yield source.value()
    source.at += 1


def _object(source: Source) -> Iterator[Any]:
    """The object's messages one at a time, then the rest of it."""
    fields: Record = {}
    source.at += 1
    while source.peek() not in ("}", ""):
        key = string(source.value())
        if key == "messages" and source.peek() == "[":
            yield from _array(source)
        else:
            fields[key] = source.value()
    source.at += 1
    yield fields


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Record]:
    """The objects in a list; a lone object counts as a list of one."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, dict)]


def embedded(value: Any) -> Record:
    """An object, which may have been written as a string of JSON."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            return mapping(json.loads(value))
        except (ValueError, RecursionError):
            return {}
    return mapping(value)


def texts(content: Any) -> list[str]:
    """The text of each block of a message's content. Thoughts and attachments have none."""
    found = []
    blocks = content if isinstance(content, list) else [content]
    for block in blocks:
        kind = string(mapping(block).get("type")).lower() or "text"
        if isinstance(block, str):
            found.append(block)
        elif kind in ("text", "input_text", "output_text"):
            found.append(string(mapping(block).get("text")))
    return found


def text(content: Any) -> str:
    return "\n".join(filter(None, texts(content)))
