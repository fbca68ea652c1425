"""Following links and `@` imports from rule files, and finding where each file's rules hold."""

from __future__ import annotations

import posixpath
import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Protocol

from gitlearn.adapters.instructions import imports_of
from gitlearn.adapters.rulefiles import Rules, discovery, front_matter, read_rules
from gitlearn.core.errors import GitlearnError


class Files(Protocol):
    """A commit or a disk. A path is from the repository's root, or else absolute."""

    def resolve(self, path: str) -> str | None:
        """The real file behind any links, or None. Raises for a link that may not be read."""

    def read(self, real: str) -> str: ...


@dataclass
class Reached:
    """One real file, however many names lead to it."""

    path: str
    text: str
    # The names by which it was found or asked for. Empty if it is only imported with `@`.
    names: list[str] = field(default_factory=list)
    # Where it holds, by each way that leads to it. An empty scope is everywhere.
    scopes: list[list[str]] = field(default_factory=list)
    has_imports: bool = False

    @property
    def scope(self) -> list[str]:
        if not all(self.scopes):
            return []
        return list(dict.fromkeys(pattern for scope in self.scopes for pattern in scope))

    def rules(self, section: str | None = None, *, cited_as: str | None = None) -> Rules:
        """Its name decides its format, as an agent's tool would. Its `ref`s give the real file."""
        name = self.names[0] if self.names else self.path
        rules = read_rules(name, self.text, section, cited_as=cited_as or self.path)
        if rules.has_file_scope:
            for drafts in (rules.drafts, rules.doubtful):
                drafts[:] = [replace(draft, paths=self.scope) for draft in drafts]
        return rules


def follow(
    names: Iterable[str], files: Files, *, imports: bool = True
) -> tuple[list[Reached], dict[str, GitlearnError]]:
    """Each file that these names lead to, and why each of the others could not be read."""
    reached: dict[str, Reached] = {}
    unread: dict[str, GitlearnError] = {}
    # A name, and for one that is imported with `@`, the file that imports it and where that holds.
    todo: deque[tuple[str, Reached | None, list[str]]] = deque((name, None, []) for name in names)
    while todo:
        name, importer, inherited = todo.popleft()
        try:
            real = files.resolve(name)
            if real is None or (importer and discovery.is_private(real)):
                continue
            file = reached.get(real) or Reached(real, files.read(real))
            scope = front_matter.scope_of(name, file.text) or inherited
        except GitlearnError as error:
            unread[name] = error
            continue
        reached[real] = file
        if importer:
            importer.has_imports = True
        if importer is None:
            file.names.append(name)
        if scope not in file.scopes:
            file.scopes.append(scope)
            imported = _imported(file) if imports else []
            todo.extend((path, file, scope) for path in imported)
    return list(reached.values()), unread


def _imported(file: Reached) -> list[str]:
    paths = imports_of(file.path, file.text)
    folder, name = posixpath.split(file.path)
    if name == "MEMORY.md":
        # Claude Code's memory is an index that links to the notes beside it.
        notes = re.findall(r"\]\(([\w.-]+\.md)\)", file.text)
        paths += [posixpath.join(folder, note) for note in notes]
    # Nothing is brought in from above the repository, or from above a file that is outside it.
    if posixpath.isabs(file.path):
        return [path for path in paths if path.startswith(folder + "/")]
    return [path for path in paths if not path.startswith("../")]
