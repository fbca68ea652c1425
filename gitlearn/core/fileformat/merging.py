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
    documents = [parse_bytes(data, path) for data in (base, ours, theirs)]
    target = _target(*documents)
    if target is None or any(_is_unsure(document, documents[0]) for document in documents):
        return None
    old, mine, other, present = ({e.id: e for e in d.learnings} for d in (*documents, target))

    merged: dict[str, Learning | None] = {}
    clashes = {}
    for id in {**mine, **other}:
        try:
            merged[id] = _entry(old.get(id), mine.get(id), other.get(id))
        except _Clash:
            clashes[id] = mine.get(id), other.get(id)
            # This only holds the place of the conflict markers.
            merged[id] = present.get(id) or mine.get(id) or other.get(id)
    wanted = {id: new for id, new in merged.items() if _facts(new) != _facts(present.get(id))}
    result = parse(rewrite(target, path, wanted), path)
    source = documents[2] if target is documents[1] else documents[1]
    result = parse(_as_written(result, source, wanted.keys() - present.keys()), path)
    if {e.id: e for e in result.learnings} != {id: new for id, new in merged.items() if new}:
        return None
    return encode_like(ours, _marked(result, clashes)), list(clashes)


def _target(base: Document, ours: Document, theirs: Document) -> Document | None:
    """The side to write into: the one that changed the text around the entries, unless both did."""
    old, mine, other = map(_frame, (base, ours, theirs))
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
    """Where an entry ends, without the blank lines and rules that part it from the next."""
    start, end = entry.body
    return end if end > start else entry.comment[1] if entry.comment else entry.start + 1


def _is_unsure(document: Document, base: Document) -> bool:
    """Whether merging its entries could lose something that the grammar did not read."""
    ids = [learning.id for learning in document.learnings]
    return bool(document.broken or len(set(ids)) < len(ids) or _errors(document) - _errors(base))


def _errors(document: Document) -> set[tuple[str | None, str]]:
    return {(p.id, p.message) for p in document.problems if p.severity == "error"}


def _frame(document: Document) -> list[str]:
    """The lines that belong to no entry."""
    inside = {n for entry in document.entries for n in range(entry.start, entry.end)}
    return [
        line.strip() for n, line in enumerate(document.lines) if n not in inside and line.strip()
    ]


def _facts(learning: Learning | None) -> object:
    return learning and (learning, learning.applied, learning.extra)


def _entry(
    base: Learning | None, ours: Learning | None, theirs: Learning | None
) -> Learning | None:
    if ours is None or theirs is None:
        kept = ours or theirs
        if base and kept != base:
            raise _Clash
        return None if base else kept
    counted = ours.applied + theirs.applied - base.applied if base else 0
    applied = max(counted, 0) if base else max(ours.applied, theirs.applied)
    # An entry that both sides added is taken to have begun with nothing filled in.
    old = base or Learning("", "", "")
    values = {name: _value(*(getattr(e, name) for e in (old, ours, theirs))) for name in _FIELDS}
    return replace(ours, **values, applied=applied, extra=_extra(old, ours, theirs))


def _value(base: T, ours: T, theirs: T) -> T:
    if ours != theirs and base not in (ours, theirs):
        raise _Clash
    return theirs if ours == base else ours


def _extra(*sides: Learning) -> list[str]:
    """Metadata that gitlearn does not know, key by key."""
    old, mine, other = ({p.partition(":")[0]: p for p in side.extra} for side in sides)
    merged = {key: _value(old.get(key), mine.get(key), other.get(key)) for key in mine | other}
    return sides[1].extra if merged == mine else [piece for piece in merged.values() if piece]


def _marked(document: Document, clashes: dict[str, tuple[Learning | None, Learning | None]]) -> str:
    lines = list(document.lines)
    for entry in reversed(document.entries):
        if entry.learning.id in clashes:
            ours, theirs = (
                render(side, spaced=False) if side else "" for side in clashes[entry.learning.id]
            )
            block = f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"
            gap = "\n" if entry.end < len(document.lines) else ""
            lines[entry.start : entry.end] = [(block + gap).replace("\n", newline_of(document))]
    return "".join(lines)
