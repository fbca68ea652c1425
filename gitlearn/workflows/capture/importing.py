"""Bringing in the rules that a team already keeps elsewhere."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from gitlearn.adapters.git import worktree
from gitlearn.adapters.rulefiles import read_rules
from gitlearn.core.decoding import MAX_FILE_BYTES, decode
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fields import ATTRIBUTES, BY_KEY
from gitlearn.core.fileformat.grammar import Document, Entry, parse
from gitlearn.core.fileformat.metadata import classify
from gitlearn.core.guards.checks import redact
from gitlearn.core.layout import SUFFIX
from gitlearn.core.model import CATEGORIES, Draft
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture.admission import Options, Skipped
from gitlearn.workflows.capture.propose import Captured, propose


@dataclass
class Imported(Captured):
    """`commit` and `proposal` are those of the last file that gave any."""

    proposals: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _File:
    name: str
    drafts: list[Draft]
    left_out: list[Skipped]
    # What follows from leaving the file as it is.
    warning: str | None = None


def import_files(
    ws: Workspace, files: Sequence[str], options: Options, *, section: str | None = None
) -> Imported:
    """One proposal for each file. The files themselves are only read."""
    result = Imported()
    # All are read first, so that one bad file leaves nothing half done.
    for file in [_read(ws, file, section) for file in files]:
        one = propose(ws, file.drafts, options, kind="import") if file.drafts else Captured()
        result.commit = one.commit or result.commit
        result.proposal = one.proposal or result.proposal
        result.proposals += filter(None, [one.proposal])
        result.proposed += one.proposed
        result.accepted += one.accepted
        result.skipped += one.skipped + file.left_out
        if not file.drafts:
            ws.note(f"{file.name}: no rules here.")
        elif file.warning and one.proposed:
            ws.note(file.warning)
    return result


def _read(ws: Workspace, file: str, section: str | None) -> _File:
    path, inside = _locate(ws, file)
    # Newer versions of AgentUse keep their files outside the repository. Where is private.
    name = inside or os.path.basename(path)
    try:
        with open(path, "rb") as source:
            text = decode(source.read(MAX_FILE_BYTES + 1), file)
    except OSError as error:
        message = f"Cannot read {file} ({error.strerror}): check the path."
        raise GitlearnError("path", message) from None

    document = parse(text, name)
    if not _is_own_format(name, document):
        return _other_format(name, text, section)
    warning = None
    if inside and name.endswith(SUFFIX):
        warning = (
            f"{name} is itself read as an agent's learnings: delete it once they are accepted."
        )
    return _File(name, *_own_format(name, document, section), warning)


def _locate(ws: Workspace, file: str) -> tuple[str, str | None]:
    """The place on disk and, for a file of the repository, its path from the root."""
    path = os.path.join(ws.git.start, os.path.expanduser(file))
    try:
        name = worktree.relative(ws.git, path)
        return worktree.locate(ws.git, name), name
    except GitlearnError:
        if os.path.abspath(path).startswith(ws.git.root + os.sep):
            raise
        return path, None


def _is_own_format(name: str, document: Document) -> bool:
    if name.endswith(SUFFIX) and document.broken:
        return True
    return any(entry.pieces or entry.learning.category in CATEGORIES for entry in document.entries)


def _other_format(name: str, text: str, section: str | None) -> _File:
    rules = read_rules(name, text, section)
    left_out = [_left_out(name, *item) for item in rules.left_out]
    twice = (
        f"Agents load {name} by themselves, so what is imported will arrive twice: "
        "remove it from there once it is accepted."
    )
    return _File(name, rules.drafts, left_out, twice if rules.always_loaded else None)


def _left_out(name: str, line: int, text: str, reason: str) -> Skipped:
    return Skipped(redact(text), "left-out", None, f"{name}:{line}: {reason}")


def _own_format(
    name: str, document: Document, section: str | None
) -> tuple[list[Draft], list[Skipped]]:
    """AgentUse's files are in gitlearn's grammar, and keep their ids, sources and counts."""
    if errors := [problem for problem in document.problems if problem.severity == "error"]:
        raise GitlearnError("syntax", f"{name}:{errors[0].line}: {errors[0].message}.")
    wanted = (section or "").casefold()
    entries = [entry for entry in document.entries if wanted in entry.learning.title.casefold()]
    inactive = [entry.learning for entry in entries if not entry.learning.active]
    skipped = [_left_out(name, each.line, each.text, f"it is {each.state}") for each in inactive]
    return [_draft(name, entry) for entry in entries if entry.learning.active], skipped


def _draft(name: str, entry: Entry) -> Draft:
    learning = entry.learning
    values = {attribute: getattr(learning, attribute) for attribute in ATTRIBUTES}
    values.update(body=learning.text, ref=learning.ref or f"{name}#L{learning.line}")
    written = {classify(piece)[0] for piece in entry.pieces}
    # Before AgentUse recorded sources, it gave a confidence only to what it had learned itself.
    if written.isdisjoint([BY_KEY["src"], BY_KEY["confidence"]]):
        values["source"] = "manual"
    return Draft(**values)
