"""Rules whose words stand in an instruction file, as the trusted commit has it.

Every prompt asks for this, so it is remembered, and worked out in `link_check` only after a commit.
"""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from typing import NamedTuple

from gitlearn.adapters.files import stamps
from gitlearn.adapters.git import objects
from gitlearn.adapters.git.runner import GitError
from gitlearn.core.events import digest
from gitlearn.core.text import count
from gitlearn.stores.index.snapshot import IN_MASK, Snapshot
from gitlearn.stores.workspace import Workspace

MAX_STALE_NAMED = 3
# The path of every file of rules or instructions has one of these.
_MAY_MATTER = r"(?i)\.md|\.agentuse|rule"


class Place(NamedTuple):
    """Where a rule's words stand now."""

    file: str
    line: int
    text: str
    # The `FILE:LINE` of the passage that holds them, and whether they are all of it.
    passage: str
    is_whole: bool

    @property
    def id(self) -> str:
        return f"{self.file}:{self.line}"


class Links(NamedTuple):
    # The ids of the linked rules that each file holds, by its real path.
    held: dict[str, list[str]]
    # For each rule whose passage has changed or gone, a sentence that says so.
    stale: dict[str, str]
    # The working files that decide whether a passage has gone or is only not committed yet.
    deciding_files: list[str]
    # It changes whenever a rule's place does.
    key: str
    # About the rules that 0.2.0 imported and that were then taken out of their file.
    remarks: list[str]
    # If an enforced rule is linked: every instruction file, since one may import another.
    guarded: list[str]

    @property
    def notes(self) -> list[str]:
        notes = list(self.stale.values())[:MAX_STALE_NAMED]
        if more := len(self.stale) - len(notes):
            notes.append(f"The same goes for {count(more, 'more rule')}: see `gitlearn lint`.")
        return notes + self.remarks


def load(ws: Workspace) -> Links:
    key, stored = ws.db.recall(_slot(ws, "links"))
    known = Links(*stored) if stored else None
    if known and key == _key(ws, known.deciding_files):
        return known
    if known and key and _is_untouched(ws, known, key):
        links = known
    else:
        numbers = [] if ws.is_personal else imported_rows(ws.trusted())
        links = _compared(ws, numbers, known) if numbers else Links({}, {}, [], "", [], [])
    ws.db.remember(_slot(ws, "links"), _key(ws, links.deciding_files), links)
    return links


def places(ws: Workspace) -> dict[str, Place]:
    """By its id, the place of each linked rule that is still in force."""
    if not load(ws).held:
        return {}
    return {id: Place(*row) for id, row in ws.db.recall(_slot(ws, "places"))[1].items()}


def linked_at(ws: Workspace, place: str) -> str | None:
    """The id of the rule whose words stand at a `FILE:LINE`."""
    return next((id for id, found in places(ws).items() if found.id == place), None)


def absolute_paths(ws: Workspace, deciding_files: list[str]) -> list[str]:
    return [os.path.join(ws.git.root, path) for path in deciding_files]


def _slot(ws: Workspace, name: str) -> str:
    """Worktrees share the index, and each may trust another commit."""
    return f"linked-{name}:{ws.git.root}"


def _key(ws: Workspace, deciding_files: list[str]) -> str:
    return json.dumps([ws.trust.commit, ws.trust.local, stamps(absolute_paths(ws, deciding_files))])


def imported_rows(snapshot: Snapshot) -> list[int]:
    """The rules that have an `of` key, as every linked rule does."""
    query = f"SELECT n FROM learning_json WHERE {IN_MASK.format('n')} AND instr(json, ?)"
    return [number for (number,) in snapshot.db.rows(query, snapshot.everything, '"original": ')]


def _is_untouched(ws: Workspace, known: Links, key: str) -> bool:
    """Whether only code has been committed since. Asking git that is quicker than comparing."""
    commit, was_local, _ = json.loads(key)
    is_plain = known.held and not (known.stale or known.remarks or known.deciding_files)
    if not is_plain or was_local != ws.trust.local:
        return False
    try:
        changes = objects.diff_trees(ws.git, commit, ws.trust.commit)
    except GitError:
        return False  # That commit is no longer here.
    for path, old, _ in changes:
        was_link = old is not None and old.mode not in objects.FILE_MODES
        if was_link or path in known.held or re.search(_MAY_MATTER, path):
            return False
    return True


def _compared(ws: Workspace, numbers: list[int], known: Links | None) -> Links:
    """Compare these rows of the index with the files, and remember their places."""
    # These load the parsers and the word lists, which a prompt does without.
    from gitlearn.stores.learnings import instructions, link_check

    files = instructions.at(ws, ws.trust.commit)
    key = digest(json.dumps([numbers, files.key, ws.trust.local]))
    if known and known.key == key and not known.deciding_files:
        return known

    rules = ws.trusted().load(numbers)
    checked = link_check.check(rules, files)
    deciding_files = []
    missing = checked.stale + checked.moved_out
    if missing and ws.trust.local:
        # Working alone, a person may accept a rule before they commit its line.
        deciding_files = sorted({each.file for each in missing})
        on_disk = link_check.check([each.rule for each in missing], instructions.on_disk(ws.git))
        checked.add_found(on_disk.found)
        key = digest(key, json.dumps(on_disk.found))

    held = defaultdict(list)
    cited = {}
    for id, found in checked.found.items():
        for file in {each.passage.file for each in found}:
            held[file].append(id)
        first, passage = found[0], found[0].passage
        cited[id] = Place(passage.file, first.line, first.text, passage.id, not first.parts)
    ws.db.remember(_slot(ws, "places"), key, cited)

    where = "" if ws.trust.local else f" on {ws.trust.name}"
    stale = {each.rule.id: each.sentence(where) for each in checked.stale}
    is_enforced = any(rule.enforce and rule.id in cited for rule in rules)
    guarded = sorted({*files.real_paths, *held}) if is_enforced else []
    return Links(held, stale, deciding_files, key, checked.remarks, guarded)
