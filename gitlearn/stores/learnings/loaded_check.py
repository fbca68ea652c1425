"""Working out which rules are in the files that a host loads. `loaded` remembers the result."""

from __future__ import annotations

from collections import defaultdict

from gitlearn.adapters.git import objects
from gitlearn.adapters.hosts.loading import Loads
from gitlearn.adapters.rulefiles.loaded import Finder, LoadedFile
from gitlearn.core import saying, scopes
from gitlearn.core.markdown import BULLET, split_lines
from gitlearn.core.prompt import ShownRule
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import links
from gitlearn.stores.workspace import Workspace

_Fields = tuple[list[str], list[tuple[scopes.Scope, list[str]]], list[str], bool]


def find(ws: Workspace, snapshot: Snapshot, loads: Loads, start: str) -> tuple[list[str], _Fields]:
    """The paths that decide it, and the fields of `Loaded`."""
    finder = Finder(loads, ws.git.root, start)
    files = finder.files(snapshot.other_markdown_paths())
    rules = snapshot.shown(snapshot.strongest(snapshot.everything)) if files else []
    held = _held_by_each(ws, files, rules)

    by_scope: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for file, ids in zip(files, held, strict=True):
        by_scope[tuple(file.scope)] |= ids
    at_start = by_scope.pop((), set())
    on_work = [(scopes.compiled(list(scope)), sorted(ids)) for scope, ids in by_scope.items()]
    scoped = {rule.id for rule in rules if rule.patterns}
    later = scoped & set().union(*by_scope.values()) - at_start
    fields = sorted(at_start), on_work, sorted(later), loads.nested == "read"
    return sorted(finder.consulted), fields


def _held_by_each(ws: Workspace, files: list[LoadedFile], rules: list[ShownRule]) -> list[set[str]]:
    """The ids of the rules that each file says word for word, or that are linked to its lines."""
    said = saying.Documents([file.text for file in files])
    held: list[set[str]] = [set() for _ in files]
    for rule in rules:
        for position in said.saying(rule.text):
            held[position].add(rule.id)

    for file, ids in zip(files, held, strict=True):
        ids.update(_linked_to(ws, file))
    return held


def _linked_to(ws: Workspace, file: LoadedFile) -> list[str]:
    """A link is to the trusted commit's file. The host may have another version, or only part."""
    ids = links.load(ws).held.get(file.path)
    if not ids:
        return []
    data = objects.read_file(ws.git, ws.trust.commit, file.path) or b""
    accepted = data.decode("utf-8-sig", "replace")
    if accepted.split() == file.text.split():
        return ids
    accepted_lines = split_lines(accepted)
    loaded_lines = {line.strip() for line in split_lines(file.text)}
    still_there = []
    for id, place in links.places(ws).items():
        lines = _item_at(accepted_lines, place.line)
        if place.file == file.path and lines and loaded_lines.issuperset(lines):
            still_there.append(id)
    return still_there


def _item_at(lines: list[str], number: int) -> list[str]:
    """The lines of a paragraph or a list's item, from a line that is counted from one."""
    item: list[str] = []
    for line in lines[number - 1 :]:
        if not line.strip() or (item and BULLET.match(line)):
            break
        item.append(line.strip())
    return item
