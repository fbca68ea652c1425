"""Looking something up near the end of a transcript, for what a host's payload leaves out."""

from __future__ import annotations

import json
import mmap
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_SEARCHED_BYTES = 8 * 2**20


def records_with(transcript: str | None, text: str) -> Iterator[dict[str, Any]]:
    """The lines of a JSON Lines file that hold `text`, latest first."""
    if not (transcript and text):
        return
    # mmap raises ValueError for an empty file.
    with (
        suppress(OSError, ValueError),
        open(transcript, "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        start, first = len(data), max(0, len(data) - _SEARCHED_BYTES)
        while (found := data.rfind(text.encode(), first, start)) >= 0:
            start = data.rfind(b"\n", 0, found) + 1
            end = data.find(b"\n", found)
            try:
                record = json.loads(data[start : end if end >= 0 else len(data)])
            except ValueError:
                continue  # The host is still writing this line.
            if isinstance(record, dict):
                yield record
