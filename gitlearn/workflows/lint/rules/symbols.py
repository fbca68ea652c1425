"""Functions and make targets that a rule names, and that the code has since lost."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from gitlearn.adapters.git import grep, log, objects
from gitlearn.core.events import digest
from gitlearn.core.model import Learning
from gitlearn.stores.workspace import Workspace

# Searching an old commit reads its whole tree. The rest are searched by later runs.
COMMITS_PER_RUN = 10
_CALL = re.compile(r"`(?:\w+\.)*([A-Za-z_]\w+)\([^`\n]*\)`|`([a-z]+(?:_|[A-Z])\w+)`", re.ASCII)
_MAKE = re.compile(r"`make (\w[\w.-]*)[^`\n]*`", re.ASCII)
_DEFINITION = r"(def|function|func|fn|fun|sub) +(\([^)]*\) *)?[A-Za-z_][A-Za-z0-9_]*"
_TARGETS = r"^[A-Za-z0-9_. -]+:"
_CODE = [":(top)", ":(top,exclude,icase)*.md", ":(top,exclude)*.gitlearn/*"]
_MAKEFILES = [":(top,icase)*makefile", ":(top)*.mk"]


def gone(ws: Workspace, entries: list[Learning], staged: bool) -> Iterator[tuple[Learning, str]]:
    """Each name that was defined when its entry was last changed, and is used nowhere now."""
    named = [(entry, _names(entry)) for entry in entries]
    named = [(entry, names) for entry, names in named if names]
    # A partial clone would have to fetch the old commits' files.
    if not (named and ws.head) or objects.promisors(ws.git):
        return
    present = "--cached" if staged else "--untracked"
    defined = _defined(ws, present)
    missing = [(entry, names - defined) for entry, names in named if names - defined]
    if not missing:
        return
    commits = log.last_to_change(ws.git, ws.head, [entry.file for entry, _ in missing])
    by_commit = defaultdict(list)
    for entry, names in missing:
        if entry.file in commits:
            by_commit[commits[entry.file]].append((entry, names))
    searches = 0
    for commit, written in by_commit.items():
        wanted = set[str]().union(*(names for _, names in written))
        slot, key = f"defined:{commit}", digest(*sorted(wanted))
        known, defined_then = ws.db.recall(slot)
        if known != key:
            searches += 1
            if searches > COMMITS_PER_RUN:
                continue
            defined_then = sorted(wanted & _defined(ws, commit))
            ws.db.remember(slot, key, defined_then)
        # A function may be defined in another way now, or come from a library.
        lost = {
            name
            for name in defined_then
            if name.startswith("make ") or not grep.has_word(ws.git, name, present, _CODE)
        }
        for entry, names in written:
            for name in sorted(names & lost):
                yield entry, name


def _names(entry: Learning) -> set[str]:
    text = f"{entry.title}\n{entry.body}"
    functions = {called or bare for called, bare in _CALL.findall(text)}
    return functions | {f"make {target}" for target in _MAKE.findall(text)}


def _defined(ws: Workspace, where: str) -> set[str]:
    functions = grep.matches(ws.git, _DEFINITION, where, _CODE)
    lines = grep.matches(ws.git, _TARGETS, where, _MAKEFILES)
    targets = {f"make {name}" for name in " ".join(lines).replace(":", "").split()}
    return {re.split(r"[ )]", found)[-1] for found in functions} | targets
