"""A rule as the hook holds it between tool calls: only what is needed to match and to refuse.

Every tool call loads this module. Matching commands would add a fifth to its cost, so that part is
imported where it is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gitlearn.core import scopes
from gitlearn.core.scopes import Scope
from gitlearn.core.triggers import conditions, patterns
from gitlearn.core.triggers.added import Addition

# Hosts spell a tool's name in many ways, so every rule about a tool is indexed under this word.
_TOOL_CALL = "mcp"


class Action(NamedTuple):
    """A tool call, a turn's work or a diff. Its paths are from the repository's root."""

    command: str | None = None
    reads: Sequence[str] = ()
    edits: Sequence[Addition] = ()
    # Files that are changed or deleted, and whose text is not at hand.
    changed: Sequence[str] = ()
    # The MCP tool that is called, as `SERVER/TOOL`. Some hosts' names can be read in several ways.
    tools: Sequence[str] = ()
    # The agent is about to finish, so every step that a rule `needs` is due.
    is_finishing: bool = False

    @property
    def paths(self) -> list[str]:
        return [*self.reads, *(edit.path for edit in self.edits), *self.changed]

    @property
    def text(self) -> str:
        added = [edit.text for edit in self.edits]
        mark = _TOOL_CALL if self.tools else ""
        return "\n".join([self.command or "", mark, *self.paths, *added])


class Trigger(NamedTuple):
    id: str
    # Its size when it is delivered. Zero for one that is here only to be enforced.
    tokens: int
    scope: Scope
    commands: list[str]
    adds: list[str]
    unless: list[str]
    # Taken from the rule's code spans. Its `scope` then narrows nothing.
    implicit: bool = False
    needs: Sequence[str] = ()
    enforce: str | None = None
    # The words of an enforced rule.
    text: str = ""
    is_personal: bool = False
    branches: Sequence[str] = ()
    tools: Sequence[str] = ()

    @property
    def names_an_act(self) -> bool:
        """Whether it is about a command, a tool or some text, which its paths then only narrow."""
        return bool(self.commands or self.tools or self.adds)

    @property
    def protects_paths(self) -> bool:
        return bool(self.enforce and self.scope) and not (self.names_an_act or self.needs)

    @property
    def is_due_at_finish(self) -> bool:
        return bool(self.needs) and not self.names_an_act

    @property
    def uses_record(self) -> bool:
        """Whether judging it takes what the session has edited and run."""
        narrows_an_act = self.scope and (self.commands or self.tools)
        return bool(self.needs or narrows_an_act or self.protects_paths)

    @property
    def is_given_by_paths(self) -> bool:
        return bool(self.scope) and (self.implicit or not self.adds)

    def covers(self, path: str) -> bool:
        return not self.scope or scopes.holds(self.scope, path)

    def why(self, action: Action, words: set[str]) -> str | None:
        """What in the action calls for delivering the rule, if anything does."""
        if self.adds:
            for edit in action.edits:
                if (self.implicit or self.covers(edit.path)) and edit.has(self.adds, self.unless):
                    return f"text added to {edit.path}"
        if self.is_given_by_paths:
            for path in action.paths:
                if self.covers(path):
                    return f"work on {path}"
        if action.command and self.commands:
            from gitlearn.core.triggers import commands

            for command in commands.likely(self.commands, words):
                if commands.matching([command], self.unless, action.command):
                    return f"the command {command}"
        for tool in self.tools:
            if conditions.is_call_of(tool, action.tools):
                return f"the tool {tool}"
        return None

    def index_words(self) -> set[str]:
        """An action that concerns the rule holds one of these words. '' stands for any."""
        from gitlearn.core.triggers import commands, steps

        lists = [commands.key_words(command) for command in self.commands]
        lists += [steps.key_words(need) for need in self.needs]
        lists += [patterns.key_words(pattern) for pattern in self.adds]
        if self.tools:
            lists.append([_TOOL_CALL])
        if self.is_given_by_paths:
            lists += [patterns.key_words(glob) for glob, _, _, include in self.scope if include]
        if self.protects_paths:
            # `rm -r db` removes `db/migrations/` without naming it.
            tops = [glob.lstrip("/").partition("/")[0] for glob, _, _, _ in self.scope]
            lists += filter(None, map(patterns.key_words, tops))
        return {max(words, key=len, default="") for words in lists}
