"""The work that is judged: changed files and, for an agent's turn, what it was asked and did."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from gitlearn.core import scopes
from gitlearn.core.generated import has_generated_header
from gitlearn.core.guards.checks import redact
from gitlearn.core.guards.credentials import credentials

CONTEXT_LINES = 8
_NOT_WRITTEN_BY_HAND = (
    r"(?:^|/)(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|packages\.lock\.json"
    r"|go\.sum|go\.work\.sum|Package\.resolved|\.terraform\.lock\.hcl)$"
    r"|\.(?:lock|lockb|lockfile|min\.js|min\.css|js\.map|css\.map|pb\.go)$|_pb2(?:_grpc)?\.pyi?$"
)


class FileChange(NamedTuple):
    path: str
    # None for a new file, and for a deleted one.
    before: str | None
    after: str | None
    renamed_from: str | None = None
    # The texts are one edit's, as a transcript has them, so their line numbers mean nothing.
    is_excerpt: bool = False


class Step(NamedTuple):
    """A command that the agent ran, or else a file that it edited."""

    command: str = ""
    # "passed", "failed", "interrupted", "started" (in the background) or "unknown".
    result: str = "unknown"
    output: str = ""
    edited: str = ""


class Turn(NamedTuple):
    request: str
    steps: Sequence[Step]
    last_message: str
    # What the person asked before, which may still hold.
    earlier_requests: Sequence[str] = ()


class Work(NamedTuple):
    changes: Sequence[FileChange]
    turn: Turn | None = None
    branch: str | None = None


class Line(NamedTuple):
    # "+", "-", " " for context, or "@" for the start of a hunk.
    mark: str
    # In the new text. A removed line has the number of the line that now follows it.
    number: int
    text: str


def diff(change: FileChange) -> list[Line]:
    """The changed lines with their context, and with no secrets. A deleted file has none."""
    if change.after is None:
        return []
    old, new = _lines(change.before or ""), _lines(change.after)
    # Comparing is slow on long files, and most of one is unchanged at either end.
    start = max(_common_length(old, new) - CONTEXT_LINES, 0)
    spare = max(_common_length(old[start:][::-1], new[start:][::-1]) - 2 * CONTEXT_LINES, 0)
    matcher = SequenceMatcher(None, old[start : len(old) - spare], new[start : len(new) - spare])
    lines = []
    for hunk in matcher.get_grouped_opcodes(CONTEXT_LINES):
        first = start + hunk[0][3]
        lines.append(Line("@", first + 1, _enclosing(new, first)))
        for kind, old_from, old_to, new_from, new_to in hunk:
            if kind != "equal":
                follower = min(start + new_from + 1, max(len(new), 1))
                lines += [Line("-", follower, old[start + n]) for n in range(old_from, old_to)]
            mark = " " if kind == "equal" else "+"
            lines += [Line(mark, start + n + 1, new[start + n]) for n in range(new_from, new_to)]
    return [line._replace(text=without_secrets(line.text)) for line in lines]


def without_secrets(text: str) -> str:
    """A sure credential is named as one, so that a rule against committing them can be judged."""
    if "PRIVATE KEY" in text:
        # The end of a command's output may hold only the end of a key.
        text = _without_key_material(text)
    cleaned = redact(text)
    if cleaned != text and credentials(text):
        cleaned = cleaned.replace("[redacted]", "[redacted credential]")
    return cleaned.encode("utf-8", "replace").decode()


def _lines(text: str) -> list[str]:
    if "PRIVATE KEY" in text:
        # A key spans lines, and a hunk may show its middle alone.
        block = r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?:(?!-----BEGIN ).)*?(?:-----END [A-Z ]+-+|\Z)"
        text = re.sub(block, lambda found: _without_key_material(found[0]), text)
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    return lines[:-1] if lines[-1] == "" else lines


def _without_key_material(text: str) -> str:
    return re.sub(r"[A-Za-z0-9+/=]{16,}|(?m:^[A-Za-z0-9+/=]+\r?$)", "[redacted key]", text)


def _common_length(one: list[str], other: list[str]) -> int:
    for position, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return position
    return min(len(one), len(other))


def _enclosing(lines: list[str], position: int) -> str:
    """The nearest unindented line above, which usually opens the function or class."""
    for above in range(position - 1, max(position - 500, -1), -1):
        if lines[above][:1].isalpha() and len(lines[above]) < 200:
            return lines[above]
    return ""


def generated_patterns(gitattributes: str) -> list[str]:
    """The files that a repository marks as generated, as a scope."""
    patterns: list[str] = []
    for line in gitattributes.splitlines():
        found = re.match(r"\s*([^#\s]\S*).*\s(-?)(?:linguist|gitlab)-generated(=false)?", line)
        if found and not (found[2] or found[3]):
            patterns.append(found[1])
        elif found and patterns:
            patterns.append(f"!{found[1]}")
    return patterns


def is_generated(change: FileChange, marked: list[str]) -> bool:
    """Adding a "generated" header to a file that people wrote does not hide it from the judge."""
    if re.search(_NOT_WRITTEN_BY_HAND, change.path) or scopes.matches(marked, [change.path]):
        return True
    text = change.after if change.before is None else change.before
    return has_generated_header(text or "")
