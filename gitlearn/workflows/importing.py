"""Bringing in the rules that a team already keeps elsewhere."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from gitlearn.adapters.git import worktree
from gitlearn.adapters.rulefiles import read_rules
from gitlearn.core.documents import MAX_FILE_BYTES, decode
from gitlearn.core.errors import GitlearnError
from gitlearn.core.grammar import Document, Entry, parse
from gitlearn.core.guards import redact
from gitlearn.core.layout import SUFFIX
from gitlearn.core.metadata import classify
from gitlearn.core.model import CATEGORIES, Draft
from gitlearn.core.text import count
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture import Captured, Options, Skipped, propose


@dataclass
class Imported(Captured):
    """`commit` and `proposal` are those of the last file that gave any."""

    proposals: list[str] = field(default_factory=list)


def import_files(
    ws: Workspace, files: Sequence[str], options: Options, *, section: str | None = None
) -> Imported:
    """One proposal for each file. The files themselves are only read."""
    result = Imported()
    # All are read first, so that one bad file leaves nothing half done.
    for name, drafts, left_out, always_loaded in [_read(ws, file, section) for file in files]:
        one = propose(ws, drafts, options, kind="import") if drafts else Captured()
        result.commit, result.proposal = (
            one.commit or result.commit,
            one.proposal or result.proposal,
        )
        result.proposals += filter(None, [one.proposal])
        result.proposed += one.proposed
        result.accepted += one.accepted
        result.skipped += one.skipped + left_out
        if not drafts:
            ws.note(f"{name}: no rules here.")
        elif always_loaded and one.proposed:
            ws.note(
                f"Agents load {name} by themselves, so its {count(len(one.proposed), 'rule')} will "
                "arrive twice: remove them from it once they are accepted."
            )
    return result


def _read(
    ws: Workspace, file: str, section: str | None
) -> tuple[str, list[Draft], list[Skipped], bool]:
    path = os.path.join(ws.git.start, os.path.expanduser(file))
    try:
        name = worktree.relative(ws.git, path)
        path = worktree.locate(ws.git, name)
    except GitlearnError:
        if os.path.abspath(path).startswith(ws.git.root + os.sep):
            raise
        # Newer versions of AgentUse keep their files outside the repository. Where is private.
        name = os.path.basename(path)
    try:
        with open(path, "rb") as source:
            text = decode(source.read(MAX_FILE_BYTES + 1), file)
    except OSError as error:
        raise GitlearnError(
            "path", f"Cannot read {file} ({error.strerror}): check the path."
        ) from None

    document = parse(text, name)
    if any(entry.pieces or entry.learning.category in CATEGORIES for entry in document.entries) or (
        name.endswith(SUFFIX) and document.broken
    ):
        return name, *_own_format(name, document, section), False
    rules = read_rules(name, text, section)
    left_out = [
        Skipped(redact(item.text), "left-out", None, f"{name}:{item.line}: {item.reason}")
        for item in rules.left_out
    ]
    return name, rules.drafts, left_out, rules.always_loaded


def _own_format(
    name: str, document: Document, section: str | None
) -> tuple[list[Draft], list[Skipped]]:
    """AgentUse's files are in gitlearn's grammar, and keep their ids, sources and counts."""
    if errors := [problem for problem in document.problems if problem.severity == "error"]:
        raise GitlearnError("syntax", f"{name}:{errors[0].line}: {errors[0].message}.")
    entries = [
        e
        for e in document.entries
        if not section or section.casefold() in e.learning.title.casefold()
    ]
    inactive = [entry.learning for entry in entries if not entry.learning.active]
    skipped = [
        Skipped(redact(e.text), "left-out", None, f"{name}:{e.line}: it is {e.state}")
        for e in inactive
    ]
    return [_draft(name, entry) for entry in entries if entry.learning.active], skipped


def _draft(name: str, entry: Entry) -> Draft:
    learning = entry.learning
    keys = {classify(piece)[0] for piece in entry.pieces}
    kept = ("title", "category", "confidence", "tier", "paths", "author", "model", "run", "date")
    return Draft(
        learning.text,
        **{
            key: getattr(learning, key) for key in (*kept, "derived_from", "applied", "extra", "id")
        },
        # Before AgentUse recorded sources, all that it gave a confidence was its own.
        source=learning.source if keys & {"src", "confidence"} else "manual",
        ref=learning.ref or f"{name}#L{learning.line}",
    )
