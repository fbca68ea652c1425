"""Changing a rule file, and finding what changed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from gitlearn.core.decoding import encode_like
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fileformat import metadata
from gitlearn.core.fileformat.grammar import Document, Entry, parse, parse_bytes
from gitlearn.core.layout import is_folder_file
from gitlearn.core.model import FOREIGN_COUNTERS, Change, Learning
from gitlearn.core.text import line_ending


def changes_between(before: Iterable[Learning], after: Iterable[Learning]) -> list[Change]:
    """Pair entries by id, so that one that only moved is no change."""
    old = {learning.id: learning for learning in before}
    new = {learning.id: learning for learning in after}
    changed = [Change(old.get(id), new[id]) for id in new if old.get(id) != new[id]]
    return changed + [Change(old[id], None) for id in old if id not in new]


def render(learning: Learning, *, spaced: bool = True) -> str:
    """Prettier demands blank lines around the comment; AgentUse reads no entry with them."""
    parts = [_heading(learning), metadata.join(metadata.write(learning)), learning.body]
    return ("\n\n" if spaced else "\n").join(filter(None, parts)) + "\n"


def apply_changes(data: bytes | None, path: str, changes: list[Change]) -> bytes | None:
    """A file's new content, or None for no file. A change already applied is a success."""
    document = parse_bytes(data, path)
    if document.broken:
        raise GitlearnError("syntax", f"{path}:{document.broken.line}: {document.broken.message}.")
    wanted = _wanted(document, path, changes)
    if not wanted:
        return data
    text = rewrite(document, path, wanted)
    _verify(text, path, document, wanted)
    emptied = not any(wanted.values()) and not parse(text, path).entries
    if emptied and (is_folder_file(changes[0].learning) or not text.strip()):
        return None
    return encode_like(data, text)


def _wanted(document: Document, path: str, changes: list[Change]) -> dict[str, Learning | None]:
    """What each entry that must change is to become."""
    current = {learning.id: learning for learning in reversed(document.learnings)}
    wanted: dict[str, Learning | None] = {}
    for change in changes:
        present = wanted.get(change.id, current.get(change.id))
        if present == change.after:
            continue
        # An interrupted accept may have written it already, with another `distinct` or `from`.
        written = present and change.after and present.unreviewed() == change.after.unreviewed()
        if present != change.before and not written:
            raise GitlearnError("changed", _why_not(change.id, path, present))
        if present and change.after:
            wanted[change.id] = _with_counters(change.after, present)
        else:
            wanted[change.id] = change.after
    return wanted


def _with_counters(after: Learning, present: Learning) -> Learning:
    """Another tool may have raised its counters since the change was made."""
    counters = [piece for piece in present.extra if piece.startswith(FOREIGN_COUNTERS)]
    others = [piece for piece in after.extra if not piece.startswith(FOREIGN_COUNTERS)]
    return replace(after, applied=present.applied, extra=others + counters)


def _why_not(id: str, path: str, present: Learning | None) -> str:
    if present is None:
        return f"{id} is not in {path} here: switch to a branch that has it, or reject this change."
    return (
        f"{id} in {path} has changed since this was proposed: "
        "reject this change and propose it again, or undo that edit."
    )


def rewrite(document: Document, path: str, wanted: dict[str, Learning | None]) -> str:
    """Replace, remove and append entries, keeping every other byte."""
    lines = list(document.lines)
    newline = newline_of(document)
    remaining = dict(wanted)
    spliced = []
    for entry in document.entries:
        if entry.learning.id in remaining:
            spliced.append((entry, remaining.pop(entry.learning.id)))
    for entry, after in reversed(spliced):
        was_last = entry.end >= len(lines)
        lines[entry.start : entry.end] = edited(document, entry, after) if after else []
        while was_last and not after and lines and not lines[-1].strip():
            lines.pop()

    added = [render(new, spaced=is_folder_file(new)) for new in remaining.values() if new]
    if added:
        if not lines and path.endswith(".learnings.md"):
            name = path.rpartition("/")[2].removesuffix(".learnings.md")
            lines = [f"# Learnings for {name}{newline}"]
        lines = _inserted(lines, "\n".join(added).replace("\n", newline), newline)
    return "".join(lines)


def _inserted(lines: list[str], block: str, newline: str) -> list[str]:
    # AgentUse keeps inactive entries at the end, where a new one would look retired.
    place = len(lines)
    if not any(line.startswith(("```", "~~~")) for line in lines):
        place = next((i for i, line in enumerate(lines) if line.rstrip() == "## Retired"), place)
    head, tail = lines[:place], lines[place:]
    if head and not head[-1].endswith(("\n", "\r")):
        head[-1] += newline
    if head and head[-1].strip():
        head.append(newline)
    if tail:
        tail.insert(0, newline)
    return [*head, block, *tail]


def newline_of(document: Document) -> str:
    return line_ending("".join(document.lines[:1]))


def edited(
    document: Document, entry: Entry, after: Learning, pieces: list[str] | None = None
) -> list[str]:
    """An entry's lines with only the parts that differ written again."""
    before, lines, newline = entry.learning, document.lines, newline_of(document)
    gap = [newline] if is_folder_file(after) else []
    comment_start, comment_end = entry.comment or (entry.start + 1, entry.start + 1)
    body_start, body_end = entry.body if before.body else (comment_end, comment_end)
    # Text on the comment's own line cannot be kept apart from it.
    inline = bool(entry.comment) and not lines[comment_end - 1].rstrip().endswith("-->")

    result = [lines[entry.start]]
    same_heading = _heading(before) == _heading(after) and bool(before.body) == bool(after.body)
    # A title that was derived from the body is not in the heading yet.
    if not same_heading or before.title not in lines[entry.start]:
        result = [_heading(after) + newline]
    result += lines[entry.start + 1 : comment_start] if entry.comment else gap
    patched = metadata.patch(pieces or entry.pieces, before, after)
    if patched == entry.pieces and not inline:
        result += lines[comment_start:comment_end]
    else:
        result.append(metadata.join(patched) + newline)
    if comment_end < body_start:
        result += lines[comment_end:body_start]
    elif after.body and not entry.comment:
        result += gap
    if before.body == after.body and not inline:
        result += lines[body_start:body_end]
    elif after.body:
        result += [line + newline for line in after.body.split("\n")]
    result += lines[body_end : entry.end]
    ended = [line if line.endswith(("\n", "\r")) else line + newline for line in result[:-1]]
    return [*ended, result[-1]]


def _heading(learning: Learning) -> str:
    return f"### [{learning.category}] {learning.title}"


def _verify(text: str, path: str, old: Document, wanted: dict[str, Learning | None]) -> None:
    """Refuse a write that would read back as anything but what was meant."""
    remaining = dict(wanted)
    kept = [remaining.pop(learning.id, learning) for learning in old.learnings]
    expected = sorted(filter(None, [*kept, *remaining.values()]), key=lambda entry: entry.id)
    new = parse(text, path)
    known = {problem.message for problem in old.problems}
    errors = [p.message for p in new.problems if p.severity == "error" and p.message not in known]
    if errors or sorted(new.learnings, key=lambda entry: entry.id) != expected:
        why = errors[0] if errors else "put `#`, `##` and `### [...]` headings in a code fence"
        raise GitlearnError(
            "syntax", f"That text would not read back from {path} as one rule ({why})."
        )
