"""Choosing the changes that `check` reads."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from gitlearn.adapters.git import diff, objects, refs, worktree
from gitlearn.core.errors import GitlearnError
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.stores.workspace import Workspace

# CI checks out a commit, and names its branch in one of these.
_BRANCH_VARIABLES = (
    *("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"),
    *("GITHUB_REF_NAME", "CI_COMMIT_BRANCH"),
)
_DEEPEN = "run `git fetch --unshallow`, or check out with `fetch-depth: 0`"


class Comparison(NamedTuple):
    files: list[diff.Changed]
    # Which changes these are, as in "no findings in 2 files staged".
    description: str
    # During a merge, the same files as they differ from each of its other parents.
    other_sides: Sequence[list[diff.Changed]] = ()


def compare(ws: Workspace, files: Sequence[str], staged: bool, base: str | None) -> Comparison:
    """With no `base`: what is not committed yet or, if there is none of that, this branch."""
    wanted = [_existing(ws, file) for file in files]

    def since(commit: str | None) -> list[diff.Changed]:
        changed = diff.since(ws.git, commit, staged=staged)
        return [file for file in changed if not wanted or _is_under(file.path, wanted)]

    if base:
        fork = _fork(ws, refs.require(ws.git, base), base)
        return Comparison(since(fork), f"changed since {base}")
    changed = since(ws.head)
    sides = [since(parent) for parent in diff.being_merged(ws.git)]
    # What any side of a merge already had is not new.
    for side in sides:
        differing = {file.path for file in side}
        changed = [file for file in changed if file.path in differing]
    uncommitted = Comparison(changed, "staged" if staged else "not yet committed", sides)
    # pre-commit runs a hook with nothing staged only for `--all-files` or `--files`.
    is_empty_commit = staged and "PRE_COMMIT" not in ws.git.env
    if changed or sides or is_empty_commit or not ws.head:
        return uncommitted
    tips = ws.default_tips()
    if not tips and refs.is_shallow(ws.git):
        problem = "Nothing was checked, as this shallow clone has no default branch to compare with"
        raise GitlearnError("missing-ref", problem, f"name one with `--base`, or {_DEEPEN}")
    if not tips:
        return uncommitted
    name, tip = next(iter(tips.items()))
    return Comparison(since(_fork(ws, tip, name)), f"changed since {name}")


def as_action(ws: Workspace, rules: list[Trigger], files: list[diff.Changed]) -> Action:
    """The changes as these rules see them. Only a file whose text some rule is about is read."""
    on_text = [rule for rule in rules if rule.adds]
    covered = []
    for file in files:
        if any(rule.covers(file.path) for rule in on_text):
            covered.append(file)
    edits = []
    for file, before, after in diff.both_sides(ws.git, covered):
        edits.append(Addition(file.path, before or "", after or "", file.old_path))
    changed = [path for file in files for path in (file.path, file.old_path)]
    return Action(edits=edits, changed=changed)


def branch(ws: Workspace) -> str | None:
    if current := refs.current_branch(ws.git):
        return current.removeprefix("refs/heads/")
    return next(filter(None, map(ws.git.env.get, _BRANCH_VARIABLES)), None)


def as_text(path: str) -> str:
    """A file's name need not be UTF-8, but what is printed must."""
    return os.fsencode(path).decode("utf-8", "replace")


def _is_under(path: str, places: list[str]) -> bool:
    return any(place in ("", path) or path.startswith(f"{place}/") for place in places)


def _existing(ws: Workspace, file: str) -> str:
    path = worktree.relative(ws.git, file)
    if not os.path.lexists(os.path.join(ws.git.root, path)):
        raise GitlearnError("path", f"There is no file {path}: check the path.")
    return path


def _fork(ws: Workspace, target: str, name: str) -> str:
    """Where HEAD left the target. Without that, the target's own changes would count as HEAD's."""
    if not ws.head:
        return target
    if fork := refs.merge_base(ws.git, target, ws.head):
        return fork
    if not refs.is_shallow(ws.git):
        ws.note(f"There is no history in common with {name}, so every difference counts.")
        return target
    # A shallow clone hides a commit's parents, but the commit still names them.
    parent, _, _ = objects.parse_commit(objects.read_objects(ws.git, [ws.head])[ws.head])
    if parent == target:
        return target
    problem = f"Nothing was checked, as this shallow clone does not reach back to {name}"
    raise GitlearnError("missing-ref", problem, _DEEPEN)
