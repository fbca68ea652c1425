"""Merging two versions of a many-entry file, entry by entry and field by field."""

from __future__ import annotations

from dataclasses import fields, replace

from gitlearn.core.editing import line_ending, render, rewrite
from gitlearn.core.grammar import Document, parse, parse_bytes
from gitlearn.core.model import Learning

_FIELDS = [
    field.name for field in fields(Learning) if field.name not in ("applied", "extra", "line")
]


class _Clash(Exception):
    """Both sides changed one field, or one changed what the other removed."""


def merge(base: bytes, ours: bytes, theirs: bytes, path: str) -> tuple[bytes, list[str]] | None:
    """The merged file and the ids that conflict, or None if it must be merged as lines."""
    old, mine, other = documents = [parse_bytes(data, path) for data in (base, ours, theirs)]
    if any(_is_unsure(document) for document in documents):
        return None
    if not old.lines and _frame(mine) and _frame(other):
        # Both sides made the file. Their titles may differ, and ours will do.
        old = old._replace(lines=_frame(other)) if len(_frame(other)) == 1 else old
    swapped = _frame(other) not in (_frame(old), _frame(mine))
    if swapped and _frame(mine) != _frame(old):
        return None
    before, left, right = ({e.id: e for e in document.learnings} for document in (old, mine, other))
    target, present = (other, right) if swapped else (mine, left)

    wanted: dict[str, Learning | None] = {}
    clashes = []
    for id in {**left, **right}:
        try:
            merged = _entry(before.get(id), left.get(id), right.get(id))
        except _Clash:
            clashes.append(id)
            merged = present.get(id) or left.get(id) or right.get(id)
        if _facts(merged) != _facts(present.get(id)):
            wanted[id] = merged
    result = parse(rewrite(target, path, wanted), path)
    return _marked(result, {id: (left.get(id), right.get(id)) for id in clashes}).encode(), clashes


def _is_unsure(document: Document) -> bool:
    ids = [learning.id for learning in document.learnings]
    return bool(document.broken) or len(set(ids)) < len(ids)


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
    values = {}
    for name in _FIELDS:
        mine, other = getattr(ours, name), getattr(theirs, name)
        old = getattr(base, name) if base else Learning.__dataclass_fields__[name].default
        if mine != other and old not in (mine, other) and (base or (mine and other)):
            raise _Clash
        values[name] = other if mine == old or not (base or mine) else mine
    uses = (
        ours.applied + theirs.applied - base.applied if base else max(ours.applied, theirs.applied)
    )
    extra = _extra(base.extra if base else [], ours.extra, theirs.extra)
    return replace(ours, **values, applied=max(uses, 0), extra=extra)


def _extra(base: list[str], ours: list[str], theirs: list[str]) -> list[str]:
    old, mine, other = ({p.partition(":")[0]: p for p in side} for side in (base, ours, theirs))
    merged = {}
    for key in {**mine, **other}:
        sides = [mine.get(key), other.get(key)]
        changed = {side for side in sides if side != old.get(key)}
        if len(changed) > 1:
            raise _Clash
        merged[key] = changed.pop() if changed else sides[0]
    return ours if merged == mine else [piece for piece in merged.values() if piece]


def _marked(document: Document, clashes: dict[str, tuple[Learning | None, Learning | None]]) -> str:
    lines = list(document.lines)
    for entry in reversed(document.entries):
        if entry.learning.id in clashes:
            ours, theirs = (
                render(side, spaced=False) if side else "" for side in clashes[entry.learning.id]
            )
            block = f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"
            gap = "\n" if entry.end < len(document.lines) else ""
            lines[entry.start : entry.end] = [(block + gap).replace("\n", line_ending(document))]
    return document.bom + "".join(lines)
