"""Whether an action breaks a rule. The hook, the stop, `check` and review's replay all ask here."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from gitlearn.core.triggers import (
    commands,
    conditions,
    git_commands,
    patterns,
    programs,
    shell,
    shell_files,
    steps,
)
from gitlearn.core.triggers.forbidden_text import MAX_CANDIDATE_LINES, Search
from gitlearn.core.triggers.git_commands import Switch
from gitlearn.core.triggers.shell import SimpleCommand
from gitlearn.core.triggers.shell_files import Write
from gitlearn.core.triggers.shell_paths import ROOT
from gitlearn.core.triggers.trigger import Action, Trigger

Kind = Literal["command", "tool", "text", "path", "step", "limit"]

MAX_COMMANDS_NAMED = 10
_TOO_MANY_LINES = (
    f"This file is too large to check: over {MAX_CANDIDATE_LINES:,} of its lines hold the "
    "rule's text. Split it, or leave it out of the rule's paths."
)
_PAST_THE_LIMITS = f"This line is too large to check ({shell.LIMITS}). Split it up."
# So many commands of a line are checked however long that takes.
_ALWAYS_CHECKED = 100
# A time after all that `Facts` holds. A line's commands follow it, one to a second.
_LINE_START = 1e12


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
    # The branch of each other worktree, by its folder from the root.
    worktrees: Mapping[str, str | None] = {}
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
        path = path.replace("\\", "/") if path[1:2] == ":" else path
        if path[1:2] != ":":
            path = posixpath.join(root, self.folder, path)
        return posixpath.relpath(posixpath.join("/", path), posixpath.join("/", root))


class Violation(NamedTuple):
    rule: Trigger
    kind: Kind
    # The file. Of a command, the folder that it runs in, which starts with `..` if that is outside.
    path: str = ""
    # Counted from one.
    line: int = 1
    # The added line, or the rule's pattern for the command or the tool. Of a `limit`, a sentence
    # that says why the action was too large to check against a rule that it may well break.
    text: str = ""


def violations(rules: Sequence[Trigger], action: Action, facts: Facts) -> list[Violation]:
    """Each place where the action breaks one of the rules, in the rules' order."""
    line = _Line(action.command or "", facts)
    search = Search(action.edits)
    found: list[Violation] = []
    for rule in rules:
        if not rule.enforce:
            continue
        found += line.forbidden_commands(rule)
        found += line.protected_writes(rule)
        if not conditions.on_branch(rule.branches, facts.branch) or has_run(rule, facts):
            continue
        found += _tools(rule, action, facts)
        found += [violation for violation, is_allowed in _texts(rule, search) if not is_allowed]
        if rule.protects_paths:
            found += [Violation(rule, "path", path) for path in _changed(rule, action)]
        if rule.is_due_at_finish and action.is_finishing:
            found += [Violation(rule, "step", path) for path in _unchecked(rule, facts)]
    return found


def exemptions(rules: Sequence[Trigger], action: Action, facts: Facts) -> list[Violation]:
    """The added lines that would be violations, but for a `gitlearn:allow`."""
    search = Search(action.edits)
    found: list[Violation] = []
    for rule in rules:
        if rule.enforce and conditions.on_branch(rule.branches, facts.branch):
            found += [violation for violation, is_allowed in _texts(rule, search) if is_allowed]
    return found


def has_run(rule: Trigger, facts: Facts) -> bool:
    """Whether a command that the rule needs has passed since the last change in its scope."""
    return any(need in facts.ran for need in rule.needs) and not _unchecked(rule, facts)


def _unchecked(rule: Trigger, facts: Facts) -> list[str]:
    """The files in the rule's scope that were changed after the last run of what it needs."""
    last_run = max((facts.ran[need] for need in rule.needs if need in facts.ran), default=-1)
    return [path for path, when in facts.edited.items() if when > last_run and rule.covers(path)]


class _Line:
    """A line of shell, which is parsed only if a rule may concern it."""

    def __init__(self, script: str, facts: Facts) -> None:
        self.script = script
        self.facts = facts
        self.words = _words_of(script)
        self.deadline = time.process_time() + 1.3 * shell.MAX_CPU_SECONDS

    def forbidden_commands(self, rule: Trigger) -> Iterator[Violation]:
        wanted = commands.likely(rule.commands, self.words) if self.script else []
        if not wanted:
            return
        line = shell.read(self.script)
        is_whole = line.is_whole
        count = 0
        for run in line.commands:
            if run.position >= _ALWAYS_CHECKED and time.process_time() > self.deadline:
                is_whole = False
                break
            for pattern in wanted:
                if self._breaks(rule, pattern, run):
                    yield Violation(rule, "command", self.facts.locate(run.folder), text=pattern)
                    count += 1
            if count >= MAX_COMMANDS_NAMED:
                return
        if not (count or is_whole):
            yield Violation(rule, "limit", text=_PAST_THE_LIMITS)

    def _breaks(self, rule: Trigger, pattern: str, run: SimpleCommand) -> bool:
        # A bare `git push` matches or not by the branch that it is on.
        branch = self._branch_at(run) if "push" in run.forms[-1] else None
        if not commands.is_run_of([pattern], run, branch) or commands.excuses(rule.unless, run):
            return False
        if rule.branches and not self._is_on_branch(rule, pattern, run):
            return False
        facts = self._facts_at(run) if rule.uses_record else self.facts
        if not _is_in_scope(rule, run, self.facts.locate(run.folder), facts):
            return False
        return not (rule.needs and self._has_run(rule, run, facts))

    def _is_on_branch(self, rule: Trigger, pattern: str, run: SimpleCommand) -> bool:
        """For a push, the branch that counts is the one that it changes, if the line shows it."""
        branch = self._branch_at(run)
        if git_commands.is_any_push(commands.words_of(pattern)):
            targets = git_commands.push_targets(run.forms[-1], branch)
            if not any("$" in target for target in targets):
                return any(conditions.on_branch(rule.branches, target) for target in targets)
        return conditions.on_branch(rule.branches, branch)

    def _has_run(self, rule: Trigger, run: SimpleCommand, facts: Facts) -> bool:
        """As `has_run`, counting the steps that guard the command in its own line."""
        ran = dict(facts.ran)
        for guard in steps.guards(rule.needs, run, self.script):
            if self._worktree(guard.folder) == self._worktree(run.folder):
                ran[rule.needs[0]] = _LINE_START + guard.position
        return has_run(rule, facts._replace(ran=ran))

    def _facts_at(self, run: SimpleCommand) -> Facts:
        """With the edits that the line makes first. A new file may be a log, so it is left out."""
        edited = dict(self.facts.edited)
        for path, write in self._writes:
            if write.position < run.position and (write.how == "edit" or path in edited):
                edited[path] = _LINE_START + write.position
        return self.facts._replace(edited=edited)

    def protected_writes(self, rule: Trigger) -> Iterator[Violation]:
        if not (rule.protects_paths and shell_files.may_write(self.script, self.words)):
            return
        found = set()
        for path, write in self._writes:
            # The agent may always take back its own change.
            is_undoing = write.how in ("restore", "remove") and path in self.facts.edited
            if is_undoing or path in found or not _reaches(rule, path, write):
                continue
            run = shell.parse(self.script)[write.position] if write.position >= 0 else None
            branch = self._branch_at(run) if run else self.facts.branch
            if conditions.on_branch(rule.branches, branch):
                found.add(path)
                yield Violation(rule, "path", path)
        is_named = any(needle in self.script for _, needle, _, include in rule.scope if include)
        if is_named and not found and not shell.read(self.script).is_whole:
            yield Violation(rule, "limit", text=_PAST_THE_LIMITS)

    @cached_property
    def _writes(self) -> list[tuple[str, Write]]:
        """Those inside the repository, with their paths from its root."""
        located = [(self.facts.locate(w.path), w) for w in shell_files.writes(self.script)]
        return [(path, write) for path, write in located if not _is_outside(path)]

    @cached_property
    def _switches(self) -> list[Switch]:
        return list(git_commands.switches(self.script))

    @cached_property
    def _worktree_roots(self) -> list[str]:
        """The innermost first, as one worktree may lie inside another."""
        made = [self.facts.locate(s.folder) for s in self._switches if s.makes_worktree]
        return sorted({*self.facts.worktrees, *made}, key=len, reverse=True)

    def _worktree(self, folder: str) -> str | None:
        """The root of the worktree that holds a command's folder. None outside them all."""
        folder = self.facts.locate(folder)
        for root in self._worktree_roots:
            if f"{folder}/".startswith(f"{root}/") and (".." not in root or _is_outside(folder)):
                return root
        return None if _is_outside(folder) else "."

    def _branch_at(self, run: SimpleCommand) -> str | None:
        root = self._worktree(run.folder)
        for switch in reversed(self._switches):
            if switch.command.has_run(run.before) and self._worktree(switch.folder) == root:
                return switch.branch
        return self.facts.branch if root == "." else self.facts.worktrees.get(root or "")


@lru_cache(maxsize=1)
def _words_of(script: str) -> set[str]:
    """Callers ask about one line for rule after rule, and it may hold megabytes of heredoc."""
    return patterns.words_of(script)


def _is_outside(path: str) -> bool:
    return path == ".." or path.startswith("../")


def _reaches(rule: Trigger, path: str, write: Write) -> bool:
    """Whether a write is to a protected file, to a protected folder, or removes one above it."""
    if _is_cache(rule, path):
        return False
    if rule.covers(path) or rule.covers(f"{path}/-"):
        return True
    protected = [pattern.lstrip("/") for pattern, _, _, include in rule.scope if include]
    return write.how == "remove" and any(each.startswith(f"{path}/") for each in protected)


def _is_cache(rule: Trigger, path: str) -> bool:
    """Whether it is what some program leaves in any folder, and the rule does not name that."""
    caches = programs.CACHES.intersection(path.split("/"))
    return bool(caches) and not any(name in glob for name in caches for glob, *_ in rule.scope)


def _is_in_scope(rule: Trigger, run: SimpleCommand, folder: str, facts: Facts) -> bool:
    """A command is, if it runs in the rule's paths, or works on files that were edited there."""
    if not rule.scope or (folder != "." and not _is_outside(folder) and rule.covers(f"{folder}/-")):
        return True
    edited = [path for path in facts.edited if rule.covers(path)]
    # Git works on the whole repository, wherever it is run.
    if folder == "." or (run.forms[-1][0] == "git" and not _is_outside(folder)):
        return bool(edited)
    return any(path.startswith(f"{folder}/") for path in edited)


def _tools(rule: Trigger, action: Action, facts: Facts) -> list[Violation]:
    if not action.tools:
        return []
    if rule.scope and not any(rule.covers(path) for path in [*action.paths, *facts.edited]):
        return []
    called = [pattern for pattern in rule.tools if conditions.is_call_of(pattern, action.tools)]
    return [Violation(rule, "tool", text=pattern) for pattern in called[:1]]


def _texts(rule: Trigger, search: Search) -> Iterator[tuple[Violation, bool]]:
    """Each added match, and whether a `gitlearn:allow` exempts it."""
    if not rule.adds:
        return
    for edit, number in search.lines(rule):
        if number is None:
            yield Violation(rule, "limit", edit.path, text=_TOO_MANY_LINES), False
            continue
        violation = Violation(rule, "text", edit.path, number, edit.lines[number - 1].strip())
        yield violation, edit.allows(rule.id, number)


def _changed(rule: Trigger, action: Action) -> list[str]:
    paths = []
    for edit in action.edits:
        paths += [edit.path, edit.old_path]
    changed = dict.fromkeys([*paths, *action.changed])
    return [path for path in changed if rule.covers(path) and not _is_cache(rule, path)]
