"""Reads any agent's transcript into turns, telling the format from the content."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from gitlearn.adapters.transcripts import aider, opencode, plain, records
from gitlearn.adapters.transcripts.claude import Claude
from gitlearn.adapters.transcripts.codex import Codex
from gitlearn.adapters.transcripts.copilot import Copilot
from gitlearn.adapters.transcripts.cursor import Cursor
from gitlearn.adapters.transcripts.gemini import Gemini
from gitlearn.adapters.transcripts.messages import Messages
from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.adapters.transcripts.source import Source
from gitlearn.adapters.transcripts.vscode import VSCode
from gitlearn.core.errors import GitlearnError
from gitlearn.core.transcript import Transcript

# Each record goes to the first that recognises it. The last takes whatever is left.
READERS = (Codex, Gemini, VSCode, Copilot, opencode.OpenCode, Claude, Cursor, Messages)


def exists(path: str) -> bool:
    return os.path.exists(path) or os.path.exists(path.rpartition("#")[0])


def read_transcript(path: Path) -> Transcript:
    """One of OpenCode's sessions is named as `opencode.db#ID`."""
    database, _, session = str(path).rpartition("#")
    if database.endswith(".db"):
        recorder = Recorder()
        _read_records(opencode.records(database, session), recorder)
        return recorder.finish()
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path))
    except OSError as error:
        raise GitlearnError(
            "unreadable-transcript",
            f"Cannot read {path} ({error.strerror}): give the path of a transcript file.",
        ) from error


def read_stream(stream: BinaryIO, name: str) -> Transcript:
    """Read to the end of `stream`, which need not seek and is left open."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
    try:
        return _read(text, name)
    finally:
        text.detach()


def _read(stream: TextIO, name: str) -> Transcript:
    source, recorder = Source(stream), Recorder(name)
    _refuse_binary(source.buffer, name)
    if aider.OPENING in source.buffer[:200]:
        recorder.run.format = "aider"
        aider.read(source.lines(), recorder)
    elif (found := records.find(source)) is None:
        plain.read(source.lines(), recorder)
    else:
        _read_records(found, recorder)
    recorder.run.broken_lines = source.broken
    return recorder.finish()


def _refuse_binary(head: str, name: str) -> None:
    # A stray NUL or undecodable byte in a log of terminal output does not make it binary.
    head = head[:4096]
    if head.count("\0") > 2 or head.count("\ufffd") > len(head) / 4:
        raise GitlearnError(
            "binary-transcript",
            f"{name} is not UTF-8 text: give a session's .jsonl file, a JSON list of messages "
            "or plain text, saved as UTF-8. If it is compressed, unpack it first.",
        )


def _read_records(found: Iterable[dict[str, Any]], recorder: Recorder) -> None:
    readers = [kind(recorder) for kind in READERS]
    recorder.run.format = Messages.format
    for record in found:
        reader = next(reader for reader in readers if reader.recognises(record))
        reader.read(record)
        # A host's transcript may hold records that its reader has no use for.
        if not isinstance(reader, Messages):
            recorder.run.format = reader.format
    for reader in readers:
        reader.finish()
