"""Standing in for the `pre-commit` hook, for an agent whose shell runs git with hooks off."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase

from gitlearn.adapters.git import config, diff
from gitlearn.core.findings import Finding
from gitlearn.core.hook_event import REFUSAL_MARK, Reply
from gitlearn.core.triggers import git_commands, shell
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.agent import places, record
from gitlearn.workflows.agent.action import ToolCall, text_of
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.enforce.check import check
from gitlearn.workflows.lint.linter import lint

_MAX_FINDINGS = 10


def refusal(ws: Workspace, session: Session, call: ToolCall) -> Reply | None:
    """Refuse a `git commit` that the repository's own hook would have failed."""
    staging = _staging(ws, session, call) if _has_hook(ws) else None
    if staging is None:
        return None
    # What the line is yet to stage is read from the working tree.
    findings = [*lint(ws, staged=True), *check(ws, staged=True).findings]
    findings = [finding for finding in findings if finding.path not in staging]
    if staging:
        rule_files = [os.path.join(ws.git.root, p) for p in staging if p.startswith(".gitlearn/")]
        rule_files = [path for path in rule_files if os.path.exists(path)]
        unstaged = [*(lint(ws, rule_files) if rule_files else []), *check(ws).findings]
        findings += [finding for finding in unstaged if finding.path in staging]
    errors = [finding for finding in findings if finding.severity == "error"]
    return Reply(refusal=_message(errors)) if errors else None


def _has_hook(ws: Workspace) -> bool:
    folder = config.hooks_folder(ws.git)
    # husky's script calls the one in the folder above, and pre-commit's reads its config.
    script = text_of(os.path.join(folder.removesuffix(os.sep + "_"), "pre-commit"))
    if "pre-commit.com" in script:
        script = text_of(os.path.join(ws.git.root, ".pre-commit-config.yaml"))
    return "gitlearn" in script


def _staging(ws: Workspace, session: Session, call: ToolCall) -> set[str] | None:
    """The files that the line stages up to its last commit here. None if it makes none."""
    files = [*diff.since(ws.git, ws.head), *diff.since(ws.git, ws.head, staged=True)]
    staging: set[str] = set()
    committed = None
    for command in shell.parse(call.action.command or ""):
        folder = record.located(session, call, command.folder)
        tree = next(places.trees_around(folder), None)
        if command.forms[-1][0] != "git" or tree is None or tree.root != ws.git.root:
            continue
        found = git_commands.read(command.forms[-1])
        if found.name not in ("git add", "git commit") or "--dry-run" in found.flags:
            continue
        specs = [places.absolute(folder, word) for word in found.operands[1:]]
        if not specs and not found.flags.isdisjoint(("--all", "-a", "-A", "--update", "-u")):
            specs = [tree.root]
        takes_new = found.name == "git add" and found.flags.isdisjoint(("--update", "-u"))
        for file in files:
            path = places.absolute(tree.root, file.path)
            if (takes_new or file.old) and any(_is_named(path, spec) for spec in specs):
                staging.add(file.path)
        if found.name == "git commit":
            committed = set(staging)
    return committed


def _is_named(path: str, spec: str) -> bool:
    return path == spec or path.startswith(spec + os.sep) or fnmatchcase(path, spec)


def _message(errors: list[Finding]) -> str:
    opening = "This commit was not made, because the repository's pre-commit hook would fail:"
    lines = [f"{error.path}:{error.line}: {error.message}" for error in errors[:_MAX_FINDINGS]]
    ending = "Fix that and commit again. If it is not your work, tell the user."
    return "\n".join([f"{REFUSAL_MARK} {opening}", *lines, ending])
