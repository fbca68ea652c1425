"""How the checked-out branch's rules differ from the default branch's.

In the `local` workflow the rules are HEAD's, and HEAD may be an outsider's pull request, or older
than the rules.
"""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.adapters.git import log, refs
from gitlearn.core.guards.entry import flags
from gitlearn.core.text import count
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.workspace import Workspace


class BranchRules(NamedTuple):
    # The ids of rules that are neither on the default branch nor were committed in this clone.
    unmerged: list[str]
    # Those of them that hold hidden or hostile text.
    withheld: list[str]
    notes: list[str]


def compare(ws: Workspace, default_tips: dict[str, str]) -> BranchRules:
    """`default_tips` has the default branch's commits by name: the remote's, then the local one."""
    here = ws.trusted()
    defaults = [ws.snapshot(commit) for commit in default_tips.values()]
    rows = _rows_only_in(here, defaults)
    if rows:
        own_blobs = log.committed_here(ws.git)
        own_files = {file.path for file in here.files if file.blob in own_blobs}
        unmerged = [rule for rule in here.load(rows) if rule.file not in own_files]
    else:
        unmerged = []

    notes = []
    withheld = [rule.id for rule in unmerged if flags(rule)]
    if withheld:
        notes.append(
            f"This branch adds {count(len(withheld), 'rule')} with hidden or hostile text, "
            "which no agent is given: see `gitlearn lint`."
        )
    name, tip = next(iter(default_tips.items()))
    if missing := _added_since(ws, here, tip):
        notes.append(
            f"This branch is older than {count(len(missing), 'rule')} of {name}, which cannot "
            f"apply here: run `git merge {name}`."
        )
    return BranchRules([rule.id for rule in unmerged], withheld, notes)


def _rows_only_in(snapshot: Snapshot, others: list[Snapshot]) -> list[int]:
    rows = set(snapshot.strongest(snapshot.everything))
    for other in others:
        rows.difference_update(other.strongest(other.everything))
    return sorted(rows)


def _added_since(ws: Workspace, here: Snapshot, default_tip: str) -> set[str]:
    """The ids that the default branch has gained since this branch left it."""
    missing = set(ws.snapshot(default_tip).ids()) - set(here.ids())
    if missing and ws.head and (fork := refs.merge_base(ws.git, ws.head, default_tip)):
        # The rest were retired on this branch.
        missing -= set(ws.snapshot(fork).ids())
    return missing
