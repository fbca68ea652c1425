"""A window on a text stream, read as lines or as JSON values in bounded memory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

CHUNK = 1 << 18
# In characters: room for a message with a pasted screenshot.
LONGEST = 6 << 20

_DECODER = json.JSONDecoder(strict=False)
_TOKEN_START = re.compile(r"[^\s,:]")
_STRUCTURE = re.compile(r'\\.?|["\[\]{}]', re.S)
_BARE_WORD = re.compile(r'.[^,"\[\]{}\n]*')


class Source:
    """`broken` counts the lines and values that were skipped."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.buffer = stream.read(CHUNK)
        self.at = 0
        self.broken = 0

    def lines(self) -> Iterator[str]:
        *whole, start = self.buffer[self.at :].split("\n")
        yield from whole
        while line := start + self._stream.readline(LONGEST):
            start = ""
            if len(line) < LONGEST:
                yield line.removesuffix("\n")
                continue
            self.broken += 1
            while line and not line.endswith("\n"):
                line = self._stream.readline(CHUNK)

    def peek(self) -> str:
        """Move to the next JSON token, past separators. Its first character; empty at the end."""
        while not (token := _TOKEN_START.search(self.buffer, self.at)):
            self.at = len(self.buffer)
            if not self._extend():
                return ""
        self.at = token.start()
        return token[0]

    def value(self) -> Any:
        """The next JSON value. One that is malformed, too deep or too long is skipped: None."""
        if not self.peek():
            return None
        while True:
            try:
                value, self.at = _DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or len(self.buffer) - error.pos < 16
                if cut and len(self.buffer) - self.at < LONGEST and self._extend():
                    continue
            except (ValueError, RecursionError):
                pass
            else:
                return value
            self.broken += 1
            self._skip_value()
            return None

    def _extend(self) -> bool:
        """Double the unread part, so that a long value is parsed only a few times."""
        unread = self.buffer[self.at :]
        more = self._stream.read(max(CHUNK, len(unread)))
        self.buffer, self.at = unread + more, 0
        return bool(more)

    def _skip_value(self) -> None:
        if self.buffer[self.at] not in '"[{' and (word := _BARE_WORD.match(self.buffer, self.at)):
            self.at = word.end()
            return
        depth, quoted = 0, False
        while True:
            mark = ""
            for token in _STRUCTURE.finditer(self.buffer, self.at):
                mark = token[0]
                if mark == '"':
                    quoted = not quoted
                elif not quoted:
                    depth += (mark in "[{") - (mark in "]}")
                if not depth and not quoted:
                    self.at = token.end()
                    return
            # A backslash at the window's edge still escapes the character after it.
            self.at = len(self.buffer) - (mark == "\\")
            if not self._extend():
                self.at = len(self.buffer)
                return
