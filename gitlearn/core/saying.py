"""Whether a document says a rule word for word, whatever its markup and line breaks."""

from __future__ import annotations

import re
from collections import defaultdict

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")
# A statement begins or ends at a list item, a heading, an empty line, a label or a full stop.
_BREAK = re.compile(
    r"^[ \t>]*(?:[-*+]|\d+[.)]|#+)[ \t]+(?:\[[^\]\n]*\] (?:\(for [^\n]*?`\) )?)?"
    r"|^\[[^\]\n]*\] (?:\(for [^\n]*?`\) )?"
    r"|\n[ \t\r]*(?=\n)"
    r"|[.!?][*_`\"')]*(?=\s)",
    re.MULTILINE,
)


def _statements(text: str) -> list[list[str]]:
    """The words of each statement. A sign counts as a word, since `a < b` is not `a > b`."""
    plain = _LINK_TARGET.sub("]", text.lower()) + "\n"
    statements = (re.findall(r"[^\W_]+|[-+<>=!&|]", part) for part in _BREAK.split(plain))
    return [words for words in statements if words]


class Documents:
    def __init__(self, texts: list[str]) -> None:
        self._statements = [_statements(_COMMENT.sub("", text)) for text in texts]
        # Where each statement is: the number of its document, and its position there.
        self._found: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
        for number, statements in enumerate(self._statements):
            for position, words in enumerate(statements):
                self._found[tuple(words)].append((number, position))

    def saying(self, text: str) -> set[int]:
        """The numbers of the documents that say a text in whole statements.

        So "Never use uv" does not say "Use uv".
        """
        wanted = _statements(text)
        if not wanted:
            return set()
        numbers = set()
        for number, position in self._found.get(tuple(wanted[0]), []):
            if self._statements[number][position : position + len(wanted)] == wanted:
                numbers.add(number)
        return numbers
