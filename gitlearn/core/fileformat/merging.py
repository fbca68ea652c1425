"""Merging two versions of a many-entry file, entry by entry and field by field."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import TypeVar

from gitlearn.core.decoding import encode_like
from gitlearn.core.fileformat.editing import newline_of, render, rewrite
from gitlearn.core.fileformat.grammar import Document, Entry, parse, parse_bytes
from gitlearn.core.model import Learning

T = TypeVar("T")
_FIELDS = [
    field.name for field in fields(Learning) if field.name not in ("applied", "extra", "line")
]


class _Clash(Exception):
    """Both sides changed one field, or one changed what the other removed."""


def merge(base: bytes, ours: bytes, theirs: bytes, path: str) -> tuple[bytes, list[str]] | None:
    """The merged file and the ids that conflict, or None if it must be merged as lines."""
    old_file, our_file, their_file = [parse_bytes(data, path) for data in (base, ours, theirs)]
    target = _target(old_file, our_file, their_file)
    if target is None or any(_may_lose_text(f, old_file) for f in (old_file, our_file, their_file)):
        return None
    old, mine, other = _by_id(old_file), _by_id(our_file), _by_id(their_file)
    present = _by_id(target)

    merged: dict[str, Learning | None] = {}
    clashes = {}
    for id in {**mine, **other}:
        try:
            merged[id] = _entry(old.get(id), mine.get(id), other.get(id))
        except _Clash:
            clashes[id] = mine.get(id), other.get(id)
            # Either side will do here, since conflict markers replace it below.
            merged[id] = present.get(id) or mine.get(id) or other.get(id)
    changed = {id: new for id, new in merged.items() if not _is_identical(new, present.get(id))}
    result = parse(rewrite(target, path, changed), path)
    source = their_file if target is our_file else our_file
    result = parse(_as_written(result, source, changed.keys() - present.keys()), path)
    if _by_id(result) != {id: new for id, new in merged.items() if new}:
        return None
    return encode_like(ours, _with_markers(result, clashes)), list(clashes)


def _by_id(document: Document) -> dict[str, Learning]:
    return {rule.id: rule for rule in document.learnings}


def _target(base: Document, ours: Document, theirs: Document) -> Document | None:
    """The side to write into: the one that changed the text around the entries, unless both did."""
    old, mine, other = map(_outside_entries, (base, ours, theirs))
    # If both sides made the file, their titles may differ, and ours will do.
    only_titled = not base.lines and mine and len(other) == 1
    if other in (old, mine) or only_titled:
        return ours
    return theirs if mine == old else None


def _as_written(document: Document, source: Document, added: set[str]) -> str:
    """The document, with the entries that `source` brought spelled as they are there."""
    lines, newline = list(document.lines), newline_of(document)
    originals = {entry.learning.id: entry for entry in source.entries}
    for entry in reversed(document.entries):
        if entry.learning.id in added:
            original = originals[entry.learning.id]
            written = source.lines[original.start : _last_line(original)]
            lines[entry.start : _last_line(entry)] = [s.rstrip("\r\n") + newline for s in written]
    return "".join(lines)


def _last_line(entry: Entry) -> int:
    """Where an entry ends, without the blank lines and `---` that part it from the next."""
    start, end = entry.body
    if end > start:
        return end
    return entry.comment[1] if entry.comment else entry.start + 1


def _may_lose_text(document: Document, base: Document) -> bool:
    """Whether merging its entries could lose something that the grammar did not read."""
    ids = [learning.id for learning in document.learnings]
    return bool(document.broken or len(set(ids)) < len(ids) or _errors(document) - _errors(base))


def _errors(document: Document) -> set[tuple[str | None, str]]:
    return {(p.id, p.message) for p in document.problems if p.severity == "error"}


def _outside_entries(document: Document) -> list[str]:
    """The lines that belong to no entry."""
    inside: set[int] = set()
    for entry in document.entries:
        inside.update(range(entry.start, entry.end))
    outside = [line.strip() for number, line in enumerate(document.lines) if number not in inside]
    return [line for line in outside if line]


def _is_identical(one: Learning | None, other: Learning | None) -> bool:
    """Unlike `==`, this also compares the counters."""
    if one is None or other is None:
        return one is other
    return (one, one.applied, one.extra) == (other, other.applied, other.extra)


def _entry(
    base: Learning | None, ours: Learning | None, theirs: Learning | None
) -> Learning | None:
    """The merged entry, or None if it is removed."""
    if ours is None or theirs is None:
        kept = ours or theirs
        if base and kept != base:
            raise _Clash
        return None if base else kept
    if base:
        applied = max(ours.applied + theirs.applied - base.applied, 0)
    else:
        applied = max(ours.applied, theirs.applied)
        # An entry that both sides added is taken to have begun with nothing filled in.
        base = Learning("", "", "")
    values = {}
    for name in _FIELDS:
        values[name] = _value(getattr(base, name), getattr(ours, name), getattr(theirs, name))
    return replace(ours, **values, applied=applied, extra=_extra(base, ours, theirs))


def _value(base: T, ours: T, theirs: T) -> T:
    if ours != theirs and base not in (ours, theirs):
        raise _Clash
    return theirs if ours == base else ours


def _extra(base: Learning, ours: Learning, theirs: Learning) -> list[str]:
    """Metadata that gitlearn does not know, merged key by key."""
    old, mine, other = _extra_by_key(base), _extra_by_key(ours), _extra_by_key(theirs)
    merged = {key: _value(old.get(key), mine.get(key), other.get(key)) for key in mine | other}
    if merged == mine:
        return ours.extra
    return [piece for piece in merged.values() if piece]


def _extra_by_key(rule: Learning) -> dict[str, str]:
    return {piece.partition(":")[0]: piece for piece in rule.extra}


def _with_markers(
    document: Document, clashes: dict[str, tuple[Learning | None, Learning | None]]
) -> str:
    lines = list(document.lines)
    for entry in reversed(document.entries):
        if entry.learning.id not in clashes:
            continue
        ours, theirs = clashes[entry.learning.id]
        our_text = render(ours, spaced=False) if ours else ""
        their_text = render(theirs, spaced=False) if theirs else ""
        block = f"<<<<<<< ours\n{our_text}=======\n{their_text}>>>>>>> theirs\n"
        if entry.end < len(document.lines):
            block += "\n"
        lines[entry.start : entry.end] = [block.replace("\n", newline_of(document))]
    return "".join(lines)
