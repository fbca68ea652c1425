"""Repairs that leave a rule's meaning alone."""

from __future__ import annotations

from collections import defaultdict

from gitlearn.adapters.git import worktree
from gitlearn.core.decoding import encode_like
from gitlearn.core.fileformat import metadata
from gitlearn.core.fileformat.editing import edited
from gitlearn.core.fileformat.grammar import parse, parse_bytes
from gitlearn.core.model import Learning
from gitlearn.workflows.lint.rules.stale import Files, following_renames
from gitlearn.workflows.lint.subject import Subject


def fix_files(subject: Subject) -> list[str]:
    """Write out missing ids, respell metadata and follow renames. Returns the files changed."""
    ids = defaultdict(set)
    for entry in subject.focused:
        ids[entry.file].add(entry.id)
    files = Files(subject.ws)
    return [path for path in sorted(ids) if _fix(subject, files, path, ids[path])]


def _fix(subject: Subject, files: Files, path: str, ids: set[str]) -> bool:
    data = worktree.read(subject.ws.git, path)
    document = parse_bytes(data, path)
    lines = list(document.lines)
    expected: list[Learning] = []
    for entry in reversed(document.entries):
        after = entry.learning
        if after.id in ids:
            after = following_renames(after, files.gone_from(after))
            new = edited(document, entry, after, metadata.respell(entry.pieces))
            # The category gets its plain spelling, without a formatter's backslash.
            head, _, rest = new[0].partition("[")
            new[0] = head.rstrip("\\") + f"[{after.category}]" + rest.partition("]")[2]
            lines[entry.start : entry.end] = new
        expected.insert(0, after)
    text = "".join(lines)
    if document.broken or lines == document.lines or parse(text, path).learnings != expected:
        return False
    worktree.write(subject.ws.git, path, encode_like(data, text))
    return True
