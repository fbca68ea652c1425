"""Whether an action breaks a rule. The hook, the stop, `check` and review's replay all ask here."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from gitlearn.core.triggers import commands, conditions, patterns
from gitlearn.core.triggers.shell import ROOT, SimpleCommand
from gitlearn.core.triggers.trigger import Action, Trigger, likely

Kind = Literal["command", "tool", "text", "path", "step"]


class Facts(NamedTuple):
    """What is known besides the action. Only a rule that `uses_record` reads `edited` and `ran`."""

    # Where the action's command starts, from the repository's root.
    folder: str = "."
    # When the agent last changed each file.
    edited: Mapping[str, float] = {}
    # When each command that a rule `needs` last passed, by the rule's own spelling of it.
    ran: Mapping[str, float] = {}
    # None if HEAD is detached.
    branch: str | None = None
    # These two place the absolute paths in a command, and those that start with `~`.
    root: str = ROOT
    home: str = "/<home>"

    def locate(self, path: str) -> str:
        """A command's path from the root. It starts with `..` if it lies outside."""
        root = self.root.replace("\\", "/")
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        if path.startswith(ROOT):
            path = root + path.removeprefix(ROOT)
        if not path.startswith(root):
            path = posixpath.join(root, self.folder, path)
        return posixpath.relpath(posixpath.join("/", path), posixpath.join("/", root))


class Violation(NamedTuple):
    rule: Trigger
    kind: Kind
    # The file. Of a command, the folder that it runs in, which starts with `..` if that is outside.
    path: str = ""
    # Counted from one.
    line: int = 1
    # The added line, or the rule's pattern for the command or the tool.
    text: str = ""


def violations(rules: Sequence[Trigger], action: Action, facts: Facts) -> list[Violation]:
    """Each place where the action breaks one of the rules, in the rules' order."""
    words = patterns.words_of(action.command or "")
    found: list[Violation] = []
    for rule in rules:
        if not rule.enforce:
            continue
        found += _commands(rule, action, facts, words)
        if not conditions.on_branch(rule.branches, facts.branch) or has_run(rule, facts):
            continue
        found += _tools(rule, action, facts)
        found += [violation for violation, is_allowed in _texts(rule, action) if not is_allowed]
        if rule.protects_paths:
            found += [Violation(rule, "path", path) for path in _changed(rule, action)]
        if rule.is_due_at_finish and action.is_finishing:
            found += [Violation(rule, "step", path) for path in _unchecked(rule, facts)]
    return found


def exemptions(rules: Sequence[Trigger], action: Action, facts: Facts) -> list[Violation]:
    """The added lines that would be violations, but for a `gitlearn:allow`."""
    found: list[Violation] = []
    for rule in rules:
        if rule.enforce and conditions.on_branch(rule.branches, facts.branch):
            found += [violation for violation, is_allowed in _texts(rule, action) if is_allowed]
    return found


def has_run(rule: Trigger, facts: Facts) -> bool:
    """Whether a command that the rule needs has passed since the last change in its scope."""
    return any(need in facts.ran for need in rule.needs) and not _unchecked(rule, facts)


def _unchecked(rule: Trigger, facts: Facts) -> list[str]:
    """The files in the rule's scope that were changed after the last run of what it needs."""
    last_run = max((facts.ran[need] for need in rule.needs if need in facts.ran), default=-1)
    return [path for path, time in facts.edited.items() if time > last_run and rule.covers(path)]


def _commands(rule: Trigger, action: Action, facts: Facts, words: set[str]) -> Iterator[Violation]:
    script = action.command or ""
    for pattern in likely(rule.commands, words) if script else []:
        for run in commands.matching([pattern], rule.unless, script):
            folder = facts.locate(run.folder)
            if not conditions.on_branch(rule.branches, facts.branch):
                continue
            if has_run(rule, facts) or commands.follows(run, rule.needs, script):
                continue
            if _is_in_scope(rule, run, folder, facts):
                yield Violation(rule, "command", folder, text=pattern)


def _is_in_scope(rule: Trigger, run: SimpleCommand, folder: str, facts: Facts) -> bool:
    """A command is, if it runs in the rule's paths, or works on files that were edited there."""
    if not rule.scope or (folder != "." and rule.covers(f"{folder}/-")):
        return True
    edited = [path for path in facts.edited if rule.covers(path)]
    # Git works on the whole repository, wherever it is run.
    if folder == "." or (run.forms[-1][0] == "git" and not folder.startswith("..")):
        return bool(edited)
    return any(path.startswith(f"{folder}/") for path in edited)


def _tools(rule: Trigger, action: Action, facts: Facts) -> list[Violation]:
    if not action.tools:
        return []
    if rule.scope and not any(rule.covers(path) for path in [*action.paths, *facts.edited]):
        return []
    called = [pattern for pattern in rule.tools if conditions.is_call_of(pattern, action.tools)]
    return [Violation(rule, "tool", text=pattern) for pattern in called[:1]]


def _texts(rule: Trigger, action: Action) -> Iterator[tuple[Violation, bool]]:
    """Each added match, and whether a `gitlearn:allow` exempts it."""
    if not rule.adds:
        return
    for edit in action.edits:
        if not rule.covers(edit.path):
            continue
        if not rule.covers(edit.old_path):
            # All of a file that is moved into the rule's paths is new there.
            edit = type(edit)(edit.path, "", edit.after)
        for number in edit.matches(rule.adds, rule.unless):
            violation = Violation(rule, "text", edit.path, number, edit.lines[number - 1].strip())
            yield violation, edit.allows(rule.id, number)


def _changed(rule: Trigger, action: Action) -> list[str]:
    paths = [path for edit in action.edits for path in (edit.path, edit.old_path)]
    return [path for path in dict.fromkeys([*paths, *action.changed]) if rule.covers(path)]
