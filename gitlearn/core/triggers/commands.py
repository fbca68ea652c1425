"""Matching a rule's `command` against what would run: program, subcommands and flags."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gitlearn.core.triggers import arguments, git_commands, patterns, programs, runners
from gitlearn.core.triggers.arguments import Arguments, Word
from gitlearn.core.triggers.shell import SimpleCommand, parse


class _Pattern(NamedTuple):
    program: str
    # Whether the program is written with a folder, as in `bin/test`.
    is_script: bool
    # These must come first, in order. Operands may be anywhere.
    subcommands: list[str]
    operands: list[Word]
    flags: set[str]


def words_of(pattern: str) -> list[str]:
    return [word.strip("\"'") for word in pattern.split()] or [""]


@lru_cache(maxsize=1024)
def _pattern(text: str) -> _Pattern:
    first, *rest = form = words_of(text)
    found = arguments.read(form, is_pattern=True)
    count = 0
    while count < len(rest) and re.fullmatch(r"[a-z][a-z:-]*", rest[count]):
        count += 1
    operands = found.words[count:] + [Word(value, flag) for flag, value in found.values]
    return _Pattern(
        runners.names_of(first)[0],
        "/" in first and not first.startswith("/"),
        found.operands[:count],
        [Word(_plain_path(text), after) for text, after in operands],
        found.flags - {"--"} if operands else found.flags,
    )


def _is_program(pattern: _Pattern, word: str) -> bool:
    if pattern.is_script and word in programs.SHELL_BUILTINS:
        return False
    return any(patterns.is_whole(pattern.program, name) for name in runners.names_of(word))


def _matches(pattern: _Pattern, form: list[str]) -> bool:
    if not _is_program(pattern, form[0]):
        return False
    # The folder that git runs in is no operand of its command.
    if runners.names_of(form[0])[1] == "git" and form[1:2] == ["-C"] and "-C" not in pattern.flags:
        form = [form[0], *form[3:]]
    found = arguments.read(form)
    rest = _after_subcommands(pattern.subcommands, found)
    if rest is None or form[-1] == "-h" or _only_looks(pattern, found):
        return False
    for flag in pattern.flags:
        if not any(patterns.is_whole(flag, present) for present in found.flags):
            return False
    rest += [Word(value, flag) for flag, value in found.values]
    return all(_has_operand(operand, rest, found) for operand in pattern.operands)


def _after_subcommands(subcommands: list[str], found: Arguments) -> list[Word] | None:
    """The words that are left. None if the command does not have these subcommands."""
    words = list(found.words)
    for subcommand in subcommands:
        for index, word in enumerate(words):
            if word.text == subcommand:
                del words[index]
                break
            # A word before it must be an option's value, or another target.
            if word.after is None and found.program not in programs.TARGETED:
                return None
        else:
            return None
    return words


def _has_operand(wanted: Word, words: list[Word], found: Arguments) -> bool:
    """`--context prod` is not in `--context dev -n prod`, but `-r build` is in `-r -f build`."""
    sure_values = {Word(value, flag) for flag, value in found.values}
    flag_has_value = any(word.after == wanted.after for word in sure_values)
    # Of an unknown program, a word after a long option is probably its value.
    flag_has_word = (wanted.after or "").startswith("--") and any(
        word.after == wanted.after for word in words
    )
    for word in words:
        text = _plain_path(word.text)
        if not any(patterns.is_whole(wanted.text, each) for each in (text, text.rstrip("/"))):
            continue
        if wanted.after in (None, word.after):
            return True
        is_other_value = word in sure_values or (flag_has_word and word.after)
        if not (flag_has_value or is_other_value):
            return True
    return False


def _only_looks(pattern: _Pattern, found: Arguments) -> bool:
    """Whether the command changes nothing, in a way that the pattern does not name itself."""
    if "--help" in found.flags or "-help" in found.flags:
        return True
    # A rule against a whole program is about which program is used, whatever it is asked to do.
    if not (pattern.subcommands or pattern.operands or pattern.flags):
        return False
    if _only_prints(found) and (len(found.operands) > 1 or not pattern.flags):
        return True
    # `--abort` takes back what the rule forbids, and refusing it would leave the agent stuck.
    harmless = {"--dry-run", "--dryrun", "--abort", *programs.READ_ONLY.get(found.name, "").split()}
    if found.value("--dry-run") in ("none", "false"):
        harmless.remove("--dry-run")
    named = {*pattern.flags, *pattern.subcommands, *(word.text for word in pattern.operands)}
    return not (harmless - named).isdisjoint([*found.flags, *found.operands[1:2]])


def _only_prints(found: Arguments) -> bool:
    """As in `git tag` and `git config user.name`."""
    most = programs.READ_ONLY_UP_TO.get(found.name)
    if most is None:
        return False
    return len(found.operands) - 1 <= most and found.flags <= programs.READING_FLAGS


def _plain_path(word: str) -> str:
    return "." if word == "./" else word.removeprefix("./")


def _spellings(form: list[str], branch: str | None) -> list[list[str]]:
    """A command as it is written, and the other ways to write the same."""
    program = runners.names_of(form[0])[1]
    found = [form]
    if program == "git" and "push" in form:
        found += git_commands.push_spellings(form, branch)
    if program in programs.TASKS_WITH_PROJECT:
        tasks = [re.sub(r"^[\w.:][\w.:-]*:|^:", "", word) for word in form[1:]]
        found.append([form[0], *tasks])
    if program in programs.OLD_NAMES:
        found.append([*programs.OLD_NAMES[program].split(), *form[1:]])
    if script := runners.package_script(form):
        found.append([form[0], "run", *script])
        if runners.package_script([form[0], *script]):
            found.append([form[0], *script])
    return found


def is_form_of(commands: Sequence[str], form: list[str], branch: str | None = None) -> bool:
    spellings = _spellings(form, branch)
    interpreter = programs.INTERPRETERS.get(posixpath.splitext(form[0])[1])
    for pattern in map(_pattern, commands):
        if any(_matches(pattern, spelling) for spelling in spellings):
            return True
        # `./manage.py` is `python manage.py`, but no use of `python` as such.
        if interpreter and pattern.operands and _matches(pattern, [interpreter, *form]):
            return True
    return False


def is_run_of(commands: Sequence[str], run: SimpleCommand, branch: str | None = None) -> bool:
    return any(is_form_of(commands, form, branch) for form in run.forms)


def matching(commands: Sequence[str], unless: Sequence[str], script: str) -> list[SimpleCommand]:
    """The simple commands of a script that match, and that `unless` does not excuse."""
    return [run for run in parse(script) if is_run_of(commands, run) and not excuses(unless, run)]


def excuses(unless: Sequence[str], run: SimpleCommand) -> bool:
    """An excuse that is a runner may have options between its words, as in `uv -q run`."""
    through = [text for text in unless if " " in text and runners.is_runner(text)]
    return patterns.occurs(unless, run.line) or is_run_of(through, run)


def key_words(command: str) -> list[str]:
    """Words that a script must hold to match. The parser is loaded only for those that do."""
    pattern = _pattern(command)
    program = runners.names_of(pattern.program)[1]
    words = [pattern.program, *pattern.subcommands]
    if program in programs.SAME_SUBCOMMANDS:
        words = words[:1]
    elif program in programs.PACKAGE_MANAGERS:
        words = [word for word in words if word != "run"]
    elif words[:2] == ["git", "push"]:
        words = words[:2]
    elif pattern.operands:
        script = posixpath.basename(pattern.operands[0].text)
        if posixpath.splitext(script)[1] in programs.INTERPRETERS and len(words) == 1:
            words = [script]
    return patterns.key_words(" ".join(words))


def likely(wanted: list[str], words: set[str]) -> list[str]:
    """The commands whose words are all there."""
    return [command for command in wanted if words.issuperset(key_words(command))]


def why_never(command: str) -> str | None:
    """Why no command could ever match this pattern."""
    if re.search(r"[|;&<>`\n]|\$\(", command):
        return "it is more than one simple command"
    if re.match(r"\s*(-|\w+=|$)", command):
        return "it does not start with a program"
    if "--help" in command.split():
        return "`--help` never matches"
    return None
