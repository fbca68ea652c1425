"""Whether a line of shell runs a command that a rule `needs`, and whether its result shows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from gitlearn.core.triggers import (
    arguments,
    commands,
    patterns,
    programs,
    runners,
    shell,
    shell_files,
)
from gitlearn.core.triggers.shell import SimpleCommand
from gitlearn.core.triggers.shell_files import Write

_SELDOM_FAIL = ("cat", "cd", "echo", "export", "head", "set", "tail", "tee")

Status = Literal[
    # If the line exits with zero, the command has passed.
    "shown",
    # It would be shown with `set -o pipefail`, as in `make test | tail`.
    "piped",
    # It runs, but the line may succeed though it fails, as in `make test; echo done`.
    "hidden",
    # The line may succeed without running it, as in `test -f done || make test`.
    "skippable",
    # The line does not wait for it.
    "background",
]


class Run(NamedTuple):
    # As the rule spells it.
    need: str
    status: Status
    # Whether a failure of the line is this command's.
    explains_failure: bool
    # Where it runs, as `SimpleCommand.folder` gives that.
    folder: str
    # What later commands of the line plainly write.
    writes_after: list[Write]


def runs(needs: Sequence[str], script: str) -> list[Run]:
    """Each run of a needed command in the line, in order. `pytest --version` is none."""
    words = patterns.words_of(script)
    needs = [need for need in needs if words.issuperset(key_words(need))]
    if not needs:
        return []
    line = shell.read(script)
    writes = shell_files.writes(script)
    found = []
    for command in line.commands:
        for need in needs:
            if is_run_of(need, command):
                status = _status(command, script)
                explains_failure = command.has_failed(line.outcome.failed)
                explains_failure = explains_failure or _is_all_that_can_fail(command, script)
                later = [write for write in writes if write.position > command.position]
                found.append(Run(need, status, explains_failure, command.folder, later))
    return found


def _is_all_that_can_fail(command: SimpleCommand, script: str) -> bool:
    """As in `set -o pipefail; cd api && make test | tail`."""
    others = [other for other in shell.parse(script) if other.position != command.position]
    if any(other.forms[-1][0] not in _SELDOM_FAIL for other in others):
        return False
    return _status(command, script) == "shown"


def _status(command: SimpleCommand, script: str) -> Status:
    if_passed = shell.read(script).outcome.passed
    if command.is_background or runners.is_detached(command.forms):
        return "background"
    if command.has_passed(if_passed):
        return "shown"
    if command.has_passed(shell.read(script, pipefail=True).outcome.passed):
        return "piped"
    return "hidden" if command.has_run(if_passed) else "skippable"


def guards(needs: Sequence[str], command: SimpleCommand, script: str) -> list[SimpleCommand]:
    """The runs of a needed command that must have passed for this command to start."""
    found = []
    for earlier in shell.parse(script)[: command.position]:
        if not earlier.has_passed(command.before) or runners.is_detached(earlier.forms):
            continue
        if any(is_run_of(need, earlier) for need in needs):
            found.append(earlier)
    return found


def is_run_of(need: str, command: SimpleCommand) -> bool:
    """Unlike a forbidden command, a step may be run through any runner or package manager."""
    wanted = _plain_need(need)
    for form in command.forms:
        # Without an operand, `ruff check` does what `ruff check .` does.
        if wanted.endswith(" .") and _operands(form) == _operands(wanted.split())[:-1]:
            form = [*form, "."]
        # A need may be a command that only prints, which no forbidden command's pattern matches.
        if form == commands.words_of(need):
            return not _checks_nothing(need, command)
        if commands.is_form_of([need], form) or commands.is_form_of([wanted], _plain_form(form)):
            return not _checks_nothing(need, command)
    return False


def _operands(form: list[str]) -> list[str]:
    return arguments.read(form).operands


@lru_cache(maxsize=1024)
def _plain_need(need: str) -> str:
    """`uv run pytest` and `python -m pytest` both need `pytest`."""
    form = commands.words_of(need)
    while not runners.package_script(form) and (inner := runners.without_launcher(form)):
        form = inner
    return " ".join(_plain_form(form))


def _plain_form(form: list[str]) -> list[str]:
    if script := runners.package_script(form):
        return ["npm", "run", *script]
    name = runners.names_of(form[0])[1]
    # `mise lint` is short for `mise run lint`.
    if name == "mise" and form[1:2] in (["run"], ["r"]):
        return [name, *form[2:]]
    return [programs.SAME_FOR_STEPS.get(name, form[0]), *form[1:]]


def _checks_nothing(need: str, command: SimpleCommand) -> bool:
    # Words after `--` count too, since `npm test -- --watch` passes them on.
    found = arguments.read([word for word in command.forms[-1] if word != "--"] or [""])
    table = programs.CHECKS_NOTHING
    idle = {"--help", "--dry-run", *table["*"].split(), *table.get(found.program, "").split()}
    switched_off = {flag for flag, value in found.values if value == "false"}
    named = arguments.read(commands.words_of(need)).flags
    return not (idle - named - switched_off).isdisjoint(found.flags)


def key_words(need: str) -> list[str]:
    """Words that a line holds if it runs the command, in any spelling."""
    program, *rest = _plain_need(need).split() or [""]
    if program == "npm" and rest[:1] == ["run"]:
        # `npm t` holds no "test", but every spelling holds a package manager or the script's name.
        return [] if rest[1:2] == ["test"] else patterns.key_words(" ".join(rest[1:2]))
    words = commands.key_words(" ".join([program, *rest]))
    return [word for word in words if word not in programs.SAME_FOR_STEPS.values()]
