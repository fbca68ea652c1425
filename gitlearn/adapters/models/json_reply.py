"""Find the JSON value in a model's reply: bare, fenced or amid prose."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

_BRACKET = re.compile(r"[\[{]")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"?|[\[\]{}]', re.DOTALL)
# Leaves out the brackets of prose: [1], [ ], [a link](…), {placeholder}.
_LOOKS_LIKE_JSON = re.compile(r'\{\s*["}]|\[\s*[{"]|\[\]')
_FENCE = re.compile(r"^[ \t]*```(\w*)[ \t\r]*$", re.MULTILINE)


def extract_json(reply: str) -> Any:
    """The reply's one answer, or a ValueError that tells the model what was wrong."""
    text = reply.strip()
    if text.startswith("<think>"):  # a reasoning model's drafts
        text = text.partition("</think>")[2]
    parts = _FENCE.split(text)
    blocks = zip(parts[1::4], parts[2::4], strict=True)
    fenced = "\n".join(block for language, block in blocks if language.lower() in ("json", ""))
    try:
        value = json.loads(_longest_value(fenced) or _longest_value(text) or fenced or text)
        # Python also reads NaN and half a surrogate pair, which would fail far from here.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it holds no valid JSON: {error}") from None
    return value


def _longest_value(text: str) -> str:
    return max(filter(_LOOKS_LIKE_JSON.match, _outermost_brackets(text)), key=len, default="")


def _outermost_brackets(text: str) -> Iterator[str]:
    """Never an inner span: the `[]` inside a broken reply must not pass for "nothing found"."""
    end = 0
    while opening := _BRACKET.search(text, end):
        depth, end = 0, len(text)
        for token in _TOKEN.finditer(text, opening.start()):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if depth == 0:
                end = token.end()
                break
        yield text[opening.start() : end]
