"""Matching a rule's `command` against what would run: program, subcommands and flags."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from gitlearn.core.triggers import patterns, runners
from gitlearn.core.triggers.shell import SimpleCommand, parse

# Options that take a value, by program and by program and subcommand. For a program that is not
# here, any word after an option may be its value.
_VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m -F -t --message --file --author --date",
    "git tag": "-m -F --message",
    "git merge": "-m -s -X",
    "git push": "-o --push-option",
    "git checkout": "-b -B",
    "git log": "-S -G --grep",
    "kubectl": "-n --namespace --context --kubeconfig --cluster --user --as --server -s -l -o -f",
    "npm": "--prefix -C --workspace -w --registry --cache --loglevel --userconfig",
    "make": "-C --directory -f --file -I",
    "pytest": "-k -m -n -p -c -o -r -W",
}
# Options whose value, if they have one, is joined to them.
_JOINED = {"git commit": "-u -S", "sed": "-i", "make": "-j"}
# These take any number of targets, in any order.
_TARGETED = ("make", "gradle", "mvn", "rake")
# Spellings of one flag. The first stands for the rest.
_SAME = {
    "git add": "--all -A",
    "git branch": "--delete -d, --force -f",
    "git checkout": "--force -f",
    "git clean": "--force -f, --dry-run -n",
    "git commit": "--no-verify -n, --all -a, --message -m, --signoff -s",
    "git push": "--force -f, --delete -d, --set-upstream -u",
    "git rebase": "--interactive -i",
    "rm": "--recursive -r -R, --force -f",
    "chmod": "--recursive -R",
    "chown": "--recursive -R",
    "sed": "--in-place -i",
    "curl": "--insecure -k",
    "npm": "--global -g, --force -f, --save-dev -D",
    "pip": "--upgrade -U, --editable -e, --requirement -r",
    "docker": "--volumes -v, --all -a",
    "kubectl": "--namespace -n, --all-namespaces -A",
}
_SAME_SUBCOMMANDS = {"npm": {"i": "install", "add": "install", "t": "test"}}
# Their long options have one dash, so `-race` is not four flags.
_NO_BUNDLES = ("find", "go", "terraform", "tofu", "java", "mvn", "xcodebuild", "ffmpeg", "gcc")
_LONGEST_BUNDLE_IN_A_PATTERN = 3


class _Arguments(NamedTuple):
    flags: set[str]
    # Each other word, and whether it may be the value of the flag before it.
    words: list[tuple[str, bool]]
    # Known to be values of flags.
    values: list[str]


class _Pattern(NamedTuple):
    program: str
    # These must come first, in order. Operands may be anywhere.
    subcommands: list[str]
    operands: list[str]
    flags: set[str]


def _valued(program: str, subcommand: str) -> list[str]:
    # Git's own options end at its subcommand. Other programs take theirs anywhere.
    name = f"git {subcommand}".rstrip() if program == "git" else program
    return _VALUED.get(name, "").split()


def _read(program: str, words: list[str], longest_bundle: int = 20) -> _Arguments:
    flags: list[str] = []
    plain: list[tuple[str, bool]] = []
    values: list[str] = []
    subcommand, after_flag = "", False
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            plain += [(rest, False) for rest in remaining]
        elif word.startswith("-") and word != "-":
            valued = _valued(program, subcommand)
            joined = _JOINED.get(f"{program} {subcommand}") or _JOINED.get(program, "")
            own, value = _flags(
                word, valued + joined.split(), 1 if program in _NO_BUNDLES else longest_bundle
            )
            if value is None and own[-1] in valued:
                value = next(remaining, "")
            flags += own
            values += [value] if value else []
            after_flag = value is None and program not in _VALUED
        else:
            if not subcommand:
                word = subcommand = _SAME_SUBCOMMANDS.get(program, {}).get(word, word)
            plain.append((word, after_flag))
            after_flag = False
    if (program, subcommand) == ("git", "push") and any(w.startswith("+") for w, _ in plain):
        flags.append("--force")
    same = _SAME.get(f"{program} {subcommand}") or _SAME.get(program, "")
    usual = {flag: group.split()[0] for group in same.split(",") for flag in group.split()}
    return _Arguments({usual.get(flag, flag) for flag in flags}, plain, values)


def _flags(word: str, valued: list[str], longest_bundle: int) -> tuple[list[str], str | None]:
    """The flags in one word, and a value that is joined to the last of them."""
    name, equals, value = word.partition("=")
    if not word.startswith("--"):
        letters = [f"-{letter}" for letter in word[1:]]
        for end, flag in enumerate(letters, 1):
            if flag in valued:
                return letters[:end], word[end + 1 :] or None
        if word[1:].isalpha() and len(letters) <= longest_bundle:
            # A pattern's bundle is its letters. A command's may also be one long option.
            is_pattern = longest_bundle == _LONGEST_BUNDLE_IN_A_PATTERN
            return letters if is_pattern else [word, *letters], None
        if re.fullmatch(r"-[A-Za-z]\d+", word) and longest_bundle > _LONGEST_BUNDLE_IN_A_PATTERN:
            return [word, word[:2]], word[2:]
    return [name], value if equals else None


@lru_cache(maxsize=1024)
def _pattern(text: str) -> _Pattern:
    first, *rest = [word.strip("\"'") for word in text.split()] or [""]
    program, family = runners.names_of(first)
    arguments = _read(family, rest, _LONGEST_BUNDLE_IN_A_PATTERN)
    words = [word for word, _ in arguments.words]
    leading = next((n for n, w in enumerate(rest) if not re.fullmatch(r"[a-z][a-z:-]*", w)), None)
    count = len(words) if leading is None else leading
    operands = [_plain_path(word) for word in words[count:] + arguments.values]
    return _Pattern(program, words[:count], operands, arguments.flags)


def _matches(pattern: _Pattern, form: list[str]) -> bool:
    names = runners.names_of(form[0])
    if not any(patterns.is_whole(pattern.program, name) for name in names):
        return False
    # The folder that git runs in is no operand of its command.
    is_placed = names[1] == "git" and form[1:2] == ["-C"] and "-C" not in pattern.flags
    found = _read(names[1], form[3 if is_placed else 1 :])
    if "--help" in found.flags or form[-1] == "-h":
        return False
    words, any_order = iter(found.words), names[1] in _TARGETED
    for subcommand in pattern.subcommands:
        first = next(
            (w for w, is_value in words if w == subcommand or not (is_value or any_order)), None
        )
        if first != subcommand:
            return False
    operands = [_plain_path(word) for word in [*(w for w, _ in words), *found.values]]
    operands += [word.rstrip("/") for word in operands]
    return _has_all(pattern.flags, found.flags) and _has_all(set(pattern.operands), set(operands))


def _plain_path(word: str) -> str:
    return "." if word == "./" else word.removeprefix("./")


def _has_all(wanted: set[str], present: set[str]) -> bool:
    return all(any(patterns.is_whole(pattern, word) for word in present) for pattern in wanted)


def is_form_of(commands: list[str], form: list[str]) -> bool:
    spellings = [form]
    if form[0] == "git" and "push" in form:
        # `HEAD:main` pushes to main as `main` does.
        spellings.append([re.sub(r"^\+?[\w./~^-]+:(?!//)(refs/heads/)?", "", w) for w in form])
    return any(_matches(_pattern(command), words) for command in commands for words in spellings)


def is_run_of(commands: list[str], run: SimpleCommand) -> bool:
    return any(is_form_of(commands, form) for form in run.forms)


def matching(commands: list[str], unless: list[str], script: str) -> list[SimpleCommand]:
    """The simple commands of a script that match, and that `unless` does not excuse."""
    return [run for run in parse(script) if is_run_of(commands, run) and not _excuses(unless, run)]


def _excuses(unless: list[str], run: SimpleCommand) -> bool:
    """An excuse that is a runner may have options between its words, as in `uv -q run`."""
    through = [text for text in unless if " " in text and runners.is_runner(text)]
    return patterns.occurs(unless, run.line) or is_run_of(through, run)


def follows(run: SimpleCommand, needs: Sequence[str], script: str) -> list[str]:
    """Those of the needed commands that are earlier links of the run's `&&` chain."""
    earlier = parse(script)[run.chain : run.place]
    return [need for need in needs if any(is_run_of([need], link) for link in earlier)]


def key_words(command: str) -> list[str]:
    """Words that a script must hold to match. The parser is loaded only for those that do."""
    pattern = _pattern(command)
    has_short_forms = runners.names_of(pattern.program)[1] in _SAME_SUBCOMMANDS
    words = [pattern.program, *([] if has_short_forms else pattern.subcommands)]
    return patterns.key_words(" ".join(words))


def why_never(command: str) -> str | None:
    """Why no command could ever match this pattern."""
    if re.search(r"[|;&<>`\n]|\$\(", command):
        return "it is more than one simple command"
    if re.match(r"\s*(-|\w+=|$)", command):
        return "it does not start with a program"
    if "--help" in command.split():
        return "`--help` never matches"
    return None
