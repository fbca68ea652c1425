"""The commands that a line of shell would run, and what its exit status says about each.

The line is followed from start to end, keeping what is sure at each point: which commands have
run, passed or failed. Where two ways join, only what is sure on both is kept.
"""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.core.triggers import runners, syntax
from gitlearn.core.triggers.outcomes import (
    FAILED,
    NOWHERE,
    PASSED,
    RAN,
    UNREACHABLE,
    Known,
    Outcome,
    bit,
    holds,
)
from gitlearn.core.triggers.shell_paths import is_path, join
from gitlearn.core.triggers.syntax import Pipeline, Redirect, Source, Statement, Unit

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_COMMANDS = 2000
# Subshells, substitutions, blocks and `sh -c`, inside one another.
MAX_DEPTH = 50
MAX_CPU_SECONDS = 0.7
LIMITS = (
    f"the limits are {MAX_COMMANDS:,} commands, {MAX_DEPTH} levels of nesting, "
    f"{syntax.MAX_CHARACTERS:,} characters outside heredocs, and {MAX_CPU_SECONDS} s to read it"
)

_LONGEST_VARIABLE = 4096
_NEVER_FAIL = ("true", ":", "echo", "printf", "set", "cd", "pushd", "popd")
_STATUS = r'"?\$\{?(\?|\w+(?:\[\d+\])?)\}?"?'


class SimpleCommand(NamedTuple):
    # Its words as written, then again after each runner: `sudo pip list`, then `pip list`.
    forms: list[list[str]]
    # All of it on one line, with its variables and whatever runs it.
    line: str
    # Its index among the line's commands.
    position: int
    # Where it works, from where the line starts, as far as `cd` and options such as `-C` show.
    folder: str
    # What is sure of the other commands when it starts.
    before: Known
    is_background: bool
    # The text that it reads, if the line shows that.
    input: str | None

    def has_run(self, known: Known) -> bool:
        return holds(known, self.position, RAN)

    def has_passed(self, known: Known) -> bool:
        return holds(known, self.position, PASSED)

    def has_failed(self, known: Known) -> bool:
        return holds(known, self.position, FAILED)


class Redirected(NamedTuple):
    # The position of the command, or of a block's last one.
    position: int
    operator: str
    # From where the line starts.
    path: str


class Script(NamedTuple):
    commands: list[SimpleCommand]
    redirects: list[Redirected]
    outcome: Outcome
    # False if the line is past the `LIMITS`, so that some of its commands may be missing.
    is_whole: bool


def parse(script: str) -> list[SimpleCommand]:
    """Quoted text, comments and heredoc data are not commands. Substitutions in them are."""
    return read(script).commands


@lru_cache(maxsize=8)
def read(script: str, *, pipefail: bool = False) -> Script:
    found = _Found()
    shell = _Shell(found, Source(script, found.deadline))
    shell.pipefail = pipefail
    outcome = shell.run(shell.source.root.children, 0)
    is_whole = found.is_whole and time.process_time() <= found.deadline
    if not is_whole:
        outcome = Outcome(0, 0)
    return Script(found.commands, found.redirects, outcome, is_whole)


class _Found:
    """What a shell and all its subshells have found so far."""

    def __init__(self) -> None:
        self.commands: list[SimpleCommand] = []
        self.redirects: list[Redirected] = []
        self.deadline = time.process_time() + MAX_CPU_SECONDS
        self.is_whole = True


class _Shell:
    """One shell process. A subshell is a copy, whose changes its parent never sees."""

    def __init__(self, found: _Found, source: Source) -> None:
        self.found = found
        self.source = source
        found.is_whole &= source.is_whole
        self.depth = 0
        # The words of whatever started this shell, such as `sudo sh -c`.
        self.outer = ""
        self.folder = self.previous_folder = "."
        self.pushed_folders: tuple[str, ...] = ()
        self.variables: dict[str, str] = {}
        # What `$?`, `${PIPESTATUS[0]}` and the variables that were set from them stand for.
        self.statuses: dict[str, Outcome] = {}
        self.errexit = self.pipefail = self.is_background = False
        # In a condition, a failure does not end the shell even under `set -e`.
        self.in_condition = False
        # The ways out through `exit` and `set -e`.
        self.exits = NOWHERE

    def subshell(self) -> _Shell:
        copy = _Shell(self.found, self.source)
        vars(copy).update(vars(self))
        copy.variables, copy.statuses = dict(self.variables), dict(self.statuses)
        copy.exits = NOWHERE
        return copy

    def run(self, nodes: Sequence[Node], known: Known) -> Outcome:
        """Follow this shell to its end."""
        return self._sequence(nodes, known).joined(self.exits)

    def _sequence(self, nodes: Sequence[Node], known: Known) -> Outcome:
        if self.depth > MAX_DEPTH:
            self.found.is_whole = False
            return Outcome(known, known)
        self.depth += 1
        outcome = Outcome(known, UNREACHABLE)
        for statement in syntax.statements(nodes):
            if statement.is_background:
                background = self.subshell()
                background.is_background = True
                background._statement(statement, outcome.either)
                outcome = Outcome(outcome.either, UNREACHABLE)
            else:
                outcome = self._statement(statement, outcome.either)
            self.statuses["?"] = outcome
        self.depth -= 1
        return outcome

    def _statement(self, statement: Statement, known: Known) -> Outcome:
        outcome = Outcome(known, known)
        in_condition = self.in_condition
        for pipeline in statement.pipelines:
            is_last = pipeline is statement.pipelines[-1]
            self.in_condition = in_condition or pipeline.is_negated or not is_last
            if pipeline.operator == "&&":
                skipped = Outcome(UNREACHABLE, outcome.failed)
                outcome = self._pipeline(pipeline, outcome.passed).joined(skipped)
            elif pipeline.operator == "||":
                skipped = Outcome(outcome.passed, UNREACHABLE)
                outcome = self._pipeline(pipeline, outcome.failed).joined(skipped)
            else:
                outcome = self._pipeline(pipeline, known)
            self.statuses["?"] = outcome
        self.in_condition = in_condition
        return outcome

    def _pipeline(self, pipeline: Pipeline, known: Known) -> Outcome:
        if len(pipeline.units) == 1:
            passed, failed = self._unit(pipeline.units[0], known, None)
        else:
            passed, failed = self._pipe(pipeline.units, known)
        if pipeline.is_negated:
            return Outcome(failed, passed)
        if self.errexit and not self.in_condition:
            self.exits = self.exits.joined(Outcome(UNREACHABLE, failed))
            return Outcome(passed, UNREACHABLE)
        return Outcome(passed, failed)

    def _pipe(self, units: list[Unit], known: Known) -> Outcome:
        outcomes = []
        text = None
        for unit in units:
            shell = self.subshell()
            outcomes.append(shell._unit(unit, known, text).joined(shell.exits))
            is_simple = unit.node and unit.node.type == "command" and self.found.commands
            text = output_of(self.found.commands[-1]) if is_simple else None
        all_ended = all_passed = known
        some_failed = UNREACHABLE
        for index, outcome in enumerate(outcomes):
            all_ended |= outcome.either
            all_passed |= outcome.passed
            some_failed &= outcome.failed
            if index < 10:
                self.statuses[f"PIPESTATUS[{index}]"] = outcome
        if self.pipefail:
            return Outcome(all_passed, all_ended | some_failed)
        return Outcome(all_ended | outcomes[-1].passed, all_ended | outcomes[-1].failed)

    def _unit(self, unit: Unit, known: Known, piped: str | None) -> Outcome:
        found = self.found
        if len(found.commands) >= MAX_COMMANDS or time.process_time() > found.deadline:
            found.is_whole = False
            return Outcome(known, known)
        folder = self.folder
        files = self.source.files(unit.redirects, self.variables)
        if unit.node is None:
            outcome = self._substitutions(unit.redirects, known)
        elif unit.node.type == "command":
            outcome = self._command(unit.node, unit.redirects, known, piped)
        else:
            outcome = self._compound(unit.node, self._substitutions(unit.redirects, known).either)
        self._note_redirects(files, folder)
        return outcome

    def _note_redirects(self, files: list[Redirect], folder: str) -> None:
        position = len(self.found.commands) - 1
        self.found.is_whole &= len(files) <= MAX_COMMANDS
        for operator, target in files[:MAX_COMMANDS]:
            if is_path(target) and not (operator.endswith("&") and re.fullmatch(r"\d+|-", target)):
                self.found.redirects.append(Redirected(position, operator, join(folder, target)))

    def _compound(self, node: Node, known: Known) -> Outcome:
        if node.type == "subshell":
            return self.subshell().run(node.children, known)
        if node.type in ("compound_statement", "do_group", "ERROR"):
            return self._sequence(node.children, known)
        if node.type == "if_statement":
            return self._if(node, known)
        if node.type in ("variable_assignment", "variable_assignments", "declaration_command"):
            return self._assignments(node, known)
        if node.type == "test_command":
            return self._test(node, known)
        if node.type == "function_definition":
            self.subshell().run(node.children, known)
            return Outcome(known, UNREACHABLE)
        if node.type.endswith("_statement") or node.type == "case_item":
            # The body of a loop or a `case` may not run at all.
            in_condition = self.in_condition
            self.in_condition = in_condition or node.type == "while_statement"
            self._sequence(node.children, known)
            self.in_condition = in_condition
            return Outcome(known, known)
        self._substitutions([node], known)
        return Outcome(known, known)

    def _if(self, node: Node, known: Known) -> Outcome:
        clauses = [c for c in node.children if c.type in ("elif_clause", "else_clause")]
        outcome = NOWHERE
        for clause in [node, *clauses]:
            parts = [c for c in clause.children if c.type not in ("elif_clause", "else_clause")]
            kinds = [part.type for part in parts]
            if "then" not in kinds:
                return outcome.joined(self._sequence(parts, known))
            in_condition, self.in_condition = self.in_condition, True
            condition = self._sequence(parts[: kinds.index("then")], known)
            self.in_condition = in_condition
            outcome = outcome.joined(self._sequence(parts[kinds.index("then") :], condition.passed))
            known = condition.failed
        return outcome.joined(Outcome(known, UNREACHABLE))

    def _test(self, node: Node, known: Known) -> Outcome:
        """`[ $? -eq 0 ]` passes on the status that it tests."""
        known = self._substitutions(node.children, known).either
        found = re.fullmatch(rf"\[+ {_STATUS} (-eq|==?|-ne|!=) 0 \]+", self.source.text(node))
        status = self._status(found[1] if found else "", known)
        if found and found[2] in ("-ne", "!="):
            return Outcome(status.failed, status.passed)
        return status

    def _status(self, name: str, known: Known) -> Outcome:
        saved = self.statuses.get(name, Outcome(0, 0))
        return Outcome(known | saved.passed, known | saved.failed)

    def _assignments(self, node: Node, known: Known) -> Outcome:
        outcome = self._substitutions(node.children, known)
        for assignment in [node, *node.children]:
            value = assignment.child_by_field_name("value")
            if assignment.type != "variable_assignment" or value is None:
                continue
            name = self.source.text(assignment).partition("=")[0]
            text = self.source.word(value, self.variables)[:_LONGEST_VARIABLE]
            status = re.fullmatch(_STATUS, text)
            self.statuses.pop(name, None)
            if status and status[1] in self.statuses:
                self.statuses[name] = self.statuses[status[1]]
                self.variables.pop(name, None)
            else:
                self.variables[name] = text
        # `x=$(make)` has the status of `make`, but `export x=$(make)` has that of `export`.
        if node.type == "declaration_command":
            return Outcome(outcome.either, UNREACHABLE)
        return outcome

    def _substitutions(self, nodes: Sequence[Node], known: Known) -> Outcome:
        outcome = Outcome(known, UNREACHABLE)
        for node in syntax.nested(nodes):
            shell = self.subshell()
            shell.errexit = False
            outcome = shell.run([node] if node.type == "command" else node.children, outcome.either)
        return outcome

    def _command(
        self, node: Node, redirects: list[Node], known: Known, piped: str | None
    ) -> Outcome:
        own_parts = [child for child in node.named_children if not child.type.endswith("_redirect")]
        known = self._substitutions([*own_parts, *redirects], known).either
        words = self.source.words(node, redirects, self.variables)
        if not words:
            return Outcome(known, known)
        variables = [self.source.text(c) for c in own_parts if c.type == "variable_assignment"]
        line = " ".join(filter(None, [self.outer, *variables, *words]))
        forms = runners.forms(words)
        folder = self.folder
        for option in filter(None, map(runners.folder_option, forms)):
            folder = join(folder, option)
        position = len(self.found.commands)
        text = self.source.input(redirects) or piped
        command = SimpleCommand(forms, line, position, folder, known, self.is_background, text)
        self.found.commands.append(command)
        known |= bit(position, RAN)
        if script := runners.script_of(forms[-1], text or ""):
            outcome = self._inner_shell(command, script, known)
        else:
            outcome = self._builtin(words, known)
        return Outcome(
            outcome.passed | bit(position, PASSED), outcome.failed | bit(position, FAILED)
        )

    def _inner_shell(self, command: SimpleCommand, script: str, known: Known) -> Outcome:
        shell = self.subshell()
        shell.source = Source(script, self.found.deadline)
        self.found.is_whole &= shell.source.is_whole
        shell.outer = command.line.replace(script, "")
        shell.folder = command.folder
        shell.is_background = self.is_background or runners.is_detached(command.forms)
        if command.forms[-1][0] != "eval":
            shell.errexit = shell.pipefail = shell.in_condition = False
            shell._set(command.forms[-1][1:])
        return shell.run(shell.source.root.children, known)

    def _builtin(self, words: list[str], known: Known) -> Outcome:
        """Follow what a command does to the shell itself."""
        name, arguments = words[0], words[1:]
        if name == "exit":
            self.exits = self.exits.joined(self._exit_status(arguments, known))
            return NOWHERE
        if name == "false":
            return Outcome(UNREACHABLE, known)
        if name == "set":
            self._set(arguments)
        elif name in ("cd", "pushd", "popd"):
            self._change_folder(name, arguments[-1] if arguments else "~")
        return Outcome(known, UNREACHABLE if name in _NEVER_FAIL else known)

    def _exit_status(self, arguments: list[str], known: Known) -> Outcome:
        status = arguments[0] if arguments else "$?"
        if status == "0":
            return Outcome(known, UNREACHABLE)
        if status.isdigit():
            return Outcome(UNREACHABLE, known)
        found = re.fullmatch(_STATUS, status)
        return self._status(found[1] if found else "", known)

    def _set(self, options: list[str]) -> None:
        for option, following in zip(options, [*options[1:], ""], strict=False):
            if not re.fullmatch(r"[-+][A-Za-z]+", option):
                continue
            named = following if option.endswith("o") else ""
            if "e" in option or named == "errexit":
                self.errexit = option.startswith("-")
            if named == "pipefail":
                self.pipefail = option.startswith("-")

    def _change_folder(self, builtin: str, target: str) -> None:
        present = self.folder
        if builtin == "popd" and self.pushed_folders:
            self.folder = self.pushed_folders[-1]
            self.pushed_folders = self.pushed_folders[:-1]
        elif builtin != "popd":
            self.folder = self.previous_folder if target == "-" else join(present, target)
        if builtin == "pushd":
            self.pushed_folders += (present,)
        self.previous_folder = present


def output_of(command: SimpleCommand) -> str | None:
    """The text that a command prints, where the line shows all of it."""
    words = command.forms[-1]
    if words[0] == "tee" or words == ["cat"]:
        return command.input
    if words[0] == "echo" and not re.fullmatch(r"-\w+", "".join(words[1:2])):
        return " ".join(words[1:]) + "\n"
    return None
