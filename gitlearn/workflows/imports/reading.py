"""Finding the files to import, and reading each into drafts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from gitlearn.adapters.git import worktree
from gitlearn.adapters.instructions import imports_of
from gitlearn.adapters.rulefiles import discovery, front_matter, read_rules
from gitlearn.core.decoding import MAX_FILE_BYTES, decode
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fields import ATTRIBUTES, BY_KEY
from gitlearn.core.fileformat.grammar import Document, Entry, parse
from gitlearn.core.fileformat.metadata import classify
from gitlearn.core.guards.checks import redact
from gitlearn.core.layout import SUFFIX
from gitlearn.core.model import CATEGORIES, Draft
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture.admission import Skipped


@dataclass
class File:
    name: str
    drafts: list[Draft]
    left_out: list[Skipped]
    # Those of the left-out passages that a model may yet find to be rules.
    doubtful: list[Draft] = field(default_factory=list)
    # Whether agents load it by themselves.
    is_loaded: bool = False
    # The files that it brings in, by their paths on disk.
    includes: list[str] = field(default_factory=list)


def discover(ws: Workspace) -> list[str]:
    """The team's rule files, from the repository's root."""
    return discovery.team_files(worktree.list_files(ws.git))


def read_all(ws: Workspace, named: Sequence[str], section: str | None) -> list[File]:
    """The named files and folders or else all that are found, and what those bring in."""
    found = [] if named else [os.path.join(ws.git.root, path) for path in discover(ws)]
    todo: list[tuple[str, list[str]]] = [(path, []) for path in found]
    todo += [(file, []) for name in named for file in _files_in(ws, name)]
    files: dict[str, File] = {}
    # Where each holds: what a folder's file brings in holds only in that folder.
    reach: dict[str, list[str]] = {}
    for path, scope in todo:
        real = os.path.realpath(os.path.join(ws.git.start, os.path.expanduser(path)))
        known = reach.get(real)
        if known == [] or (known and scope and set(scope) <= set(known)):
            continue
        reach[real] = list(dict.fromkeys([*(known or []), *scope])) if scope else []
        file = files[real] = files.get(real) or _read(ws, path, section)
        inherited = reach[real] or front_matter.paths(file.name, {})
        todo += [(included, inherited) for included in file.includes if section is None]
    for real, file in files.items():
        for drafts in (file.drafts, file.doubtful):
            drafts[:] = [replace(draft, paths=draft.paths or reach[real]) for draft in drafts]
    return list(files.values())


def _files_in(ws: Workspace, name: str) -> list[str]:
    """A folder's rule files or, if it has none by their usual names, all that could be."""
    folder = os.path.normpath(os.path.join(ws.git.start, os.path.expanduser(name)))
    if not os.path.isdir(folder):
        return [name]
    if (folder + os.sep).startswith(ws.git.root + os.sep):
        listed = [os.path.join(ws.git.root, path) for path in worktree.list_files(ws.git)]
        inside = [path for path in listed if os.path.normpath(path).startswith(folder + os.sep)]
    else:
        inside = []
    inside = inside or [os.path.join(folder, file) for file in os.listdir(folder)]
    by_name = {os.path.relpath(path, ws.git.root).replace(os.sep, "/"): path for path in inside}
    usual = [by_name[path] for path in discovery.team_files(list(by_name))]
    possible = (
        p for p in inside if p.endswith((".md", ".mdc", ".jsonl")) and not discovery.is_private(p)
    )
    if files := usual or sorted(possible):
        return files
    raise GitlearnError("path", f"{name} holds no rule file", "name a file, or another folder")


def _includes(ws: Workspace, path: str, text: str) -> Iterator[str]:
    """A file may bring in only what is in the repository or beside it, and nothing private."""
    folder = os.path.dirname(path)
    named = imports_of(os.path.basename(path), text)
    if os.path.basename(path) == "MEMORY.md":
        named += re.findall(r"\]\(([\w.-]+\.md)\)", text)
    for name in named:
        real = os.path.realpath(os.path.join(folder, name))
        is_near = real.startswith((ws.git.root + os.sep, os.path.realpath(folder) + os.sep))
        if is_near and os.path.isfile(real) and not discovery.is_private(real):
            yield real


def _read(ws: Workspace, file: str, section: str | None) -> File:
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
        rules = read_rules(name, text, section)
        left_out = [_left_out(name, *item) for item in rules.left_out]
        includes = list(_includes(ws, path, text))
        return File(name, rules.drafts, left_out, rules.doubtful, rules.always_loaded, includes)
    if inside and name.endswith(SUFFIX):
        ws.note(f"{name} is itself read as an agent's learnings: delete it once they are accepted.")
    return File(name, *_own_format(name, document, section))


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
    skipped = []
    for rule in inactive:
        why = f"it is {rule.state}"
        if rule.state == "graduated":
            why += ", so the agent file has it, after <!-- agentuse:learned -->"
        skipped.append(_left_out(name, rule.line, rule.text, why))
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
