"""Finding the files to import, and reading each into drafts."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gitlearn.adapters.git import worktree
from gitlearn.adapters.rulefiles import discovery
from gitlearn.adapters.rulefiles.following import Reached, follow
from gitlearn.adapters.rulefiles.matching import mark
from gitlearn.adapters.rulefiles.passages import Passage, passages_in
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fields import ATTRIBUTES, BY_KEY
from gitlearn.core.fileformat.grammar import Document, Entry, parse
from gitlearn.core.fileformat.metadata import classify
from gitlearn.core.guards.checks import redact
from gitlearn.core.layout import SUFFIX
from gitlearn.core.model import CATEGORIES, Draft
from gitlearn.stores.learnings import link_check
from gitlearn.stores.learnings.instructions import DiskFiles
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture.admission import Skipped

MAX_IGNORED_NAMED = 3


@dataclass
class File:
    name: str
    drafts: list[Draft]
    left_out: list[Skipped]
    # Those of the left-out passages that a model may yet find to be rules.
    doubtful: list[Draft] = field(default_factory=list)
    # All that it says, even if only one section is imported.
    passages: list[Passage] = field(default_factory=list)
    # Whether it is one of the team's instruction files, which stay the source of their rules.
    is_source: bool = False
    has_imports: bool = False


def read_all(
    ws: Workspace, named: Sequence[str], section: str | None, *, prefix: str = ""
) -> list[File]:
    """The named files and folders or else all that are found, and what those bring in.

    For personal rules, `prefix` goes before each name, and no file stays the source.
    """
    disk = DiskFiles(ws.git)
    found = disk.team_files()
    required = {}
    names = [] if named else found
    for typed in named:
        path = _from_root(ws, typed)
        if os.path.isdir(os.path.join(ws.git.root, path)):
            names += _files_in(ws, typed, path, found)
        else:
            names.append(path)
            required[path] = typed
    if not named:
        _note_ignored(ws, [name for name in disk.usual_files() if name not in found])

    reached, unread = follow(names, disk, imports=section is None)
    for path, typed in required.items():
        if path in unread:
            raise unread[path]
        if disk.resolve(path) is None:
            raise GitlearnError("path", f"There is no file {typed}", "check the path")
    # Where a team's file holds depends on all the files that lead to it, named or not.
    teams = {file.path: file for file in follow(found, disk)[0]}
    present = scopes.Paths(worktree.list_files(ws.git))
    files = [_unread(name, error) for name, error in unread.items()]
    for file in reached:
        try:
            is_source = file.path in teams and not prefix
            read = _read(ws, teams.get(file.path, file), section, prefix, is_source)
        except GitlearnError as error:
            if section or not required.keys().isdisjoint(file.names):
                raise
            read = _unread(file.path, error)
        if not prefix:
            _check_scopes(ws, read, present)
        files.append(read)
    return files


def _from_root(ws: Workspace, typed: str) -> str:
    """A path from the repository's root or, for one outside it, an absolute path."""
    path = os.path.normpath(os.path.join(ws.git.start, os.path.expanduser(typed)))
    try:
        return worktree.relative(ws.git, path)
    except GitlearnError:
        if path.startswith(ws.git.root + os.sep):
            raise
        return path.replace(os.sep, "/")


def _files_in(ws: Workspace, typed: str, folder: str, found: list[str]) -> list[str]:
    """A folder's rule files or, if it has none by their usual names, all that could be."""
    opening = folder + "/" if folder else ""
    if usual := [path for path in found if path.startswith(opening)]:
        return usual
    inside = [path for path in worktree.list_files(ws.git) if path.startswith(opening)]
    if not inside:
        inside = [opening + name for name in os.listdir(os.path.join(ws.git.root, folder))]
    possible = [path for path in inside if path.endswith((".md", ".mdc", ".jsonl"))]
    if files := sorted(path for path in possible if not discovery.is_private(path)):
        return files
    raise GitlearnError("path", f"{typed} holds no rule file", "name a file, or another folder")


def _note_ignored(ws: Workspace, names: list[str]) -> None:
    """They are not read unasked, since an ignored file may be one person's own."""
    ignored = worktree.ignored(ws.git, [n for n in names if not _is_behind_link(ws, n)])
    for name in ignored[:MAX_IGNORED_NAMED]:
        ws.note(f"{name} is ignored by git, and was left: `gitlearn import {name}` reads it.")
    if more := len(ignored[MAX_IGNORED_NAMED:]):
        ws.note(f"So are {more} more: name their folder to read them all.")
    for name in names:
        if _is_behind_link(ws, name):
            ws.note(f"{name} is in a linked folder that git does not hold, and was left.")


def _is_behind_link(ws: Workspace, name: str) -> bool:
    folder = os.path.dirname(os.path.join(ws.git.root, name))
    return os.path.realpath(folder) != os.path.normpath(folder)


def _unread(name: str, error: GitlearnError) -> File:
    return File(name, [], [Skipped(name, error.code, None, error.message)])


def _read(ws: Workspace, file: Reached, section: str | None, prefix: str, is_source: bool) -> File:
    is_outside = os.path.isabs(file.path)
    # Where a file outside the repository is kept is private, so only its name is recorded.
    name = os.path.basename(file.path) if is_outside else file.path
    document = parse(file.text, name)
    if _is_own_format(name, document):
        if not is_outside and name.endswith(SUFFIX):
            ws.note(f"{name} is itself read as an agent's rules: delete it once they are accepted.")
        return File(prefix + name, *_own_format(name, document, section))

    names = [name] if is_outside else file.names or [name]
    file = replace(file, path=prefix + name, names=names)
    rules = file.rules(section)
    is_source = is_source and rules.kind == "rules"

    def marked(draft: Draft) -> Draft:
        link = None
        if is_source:
            link = link_check.link_to(draft.paths)
        elif discovery.is_team_file(name):
            link = link_check.UNLINKED  # An ignored file, or another repository's.
        return replace(draft, original=mark(draft.body), link=link)

    return File(
        file.path,
        drafts=list(map(marked, rules.drafts)),
        left_out=[_left_out(name, *item) for item in rules.left_out],
        doubtful=list(map(marked, rules.doubtful)),
        passages=passages_in(file),
        is_source=is_source,
        has_imports=file.has_imports,
    )


def _check_scopes(ws: Workspace, file: File, present: scopes.Paths) -> None:
    """Cursor reads `*.cs` as the top level only. With no such file there, any depth was meant."""

    def widened(pattern: str) -> str:
        anywhere = re.sub(r"^/(?=\*[^/]*$)", "", pattern)
        is_meant = anywhere != pattern and not present.any_within([pattern])
        return anywhere if is_meant and present.any_within([anywhere]) else pattern

    fixed = {}
    for scope in {tuple(draft.paths) for draft in file.drafts + file.doubtful if draft.paths}:
        fixed[scope] = [widened(pattern) for pattern in scope]
        if not present.any_within(fixed[scope]):
            ws.note(f"{file.name}: the scope {', '.join(scope)} matches no file yet.")
    for drafts in (file.drafts, file.doubtful):
        drafts[:] = [replace(draft, paths=fixed.get(tuple(draft.paths), [])) for draft in drafts]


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
    if learning.link:
        values["link"] = link_check.UNLINKED  # Its instruction file is another repository's.
    written = {classify(piece)[0] for piece in entry.pieces}
    # Before AgentUse recorded sources, it gave a confidence only to what it had learned itself.
    if written.isdisjoint([BY_KEY["src"], BY_KEY["confidence"]]):
        values["source"] = "manual"
    return Draft(**values)
