"""Reading a command's words as flags, their values, and the rest."""

from __future__ import annotations

import re
from typing import NamedTuple

from gitlearn.core.triggers import programs, runners

_LONGEST_BUNDLE = 20
# In a rule, `-rf` is two flags, but `-race` is one.
_LONGEST_BUNDLE_IN_A_PATTERN = 3


class Word(NamedTuple):
    text: str
    # The flag right before it, of which it may be the value.
    after: str | None = None


class Arguments(NamedTuple):
    # Without its folder and version.
    program: str
    # Each in its usual spelling.
    flags: set[str]
    # The words that are neither flags nor surely their values.
    words: list[Word]
    # Each flag that surely has a value, with that value.
    values: list[tuple[str, str]]

    @property
    def operands(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def name(self) -> str:
        """The program with its first word, such as `git push`."""
        return " ".join([self.program, *(word.text for word in self.words[:1])])

    def value(self, *flags: str) -> str | None:
        return next((value for flag, value in self.values if flag in flags), None)


def read(form: list[str], *, is_pattern: bool = False) -> Arguments:
    program = runners.names_of(form[0])[1]
    flags: list[str] = []
    words: list[Word] = []
    values: list[tuple[str, str]] = []
    subcommand = ""
    open_flag = None
    remaining = iter(form[1:])
    for word in remaining:
        if word == "--":
            flags.append(word)
            words += map(Word, remaining)
        elif word.startswith("-") and word != "-":
            valued = _valued(program, subcommand)
            joined = _row(programs.JOINED, program, subcommand).split()
            own, value = _flags(program, word, valued + joined, is_pattern)
            if value is None and own[-1] in valued:
                value = next(remaining, "")
            flags += own
            if value:
                values.append((own[-1], value))
            open_flag = own[-1] if value is None and _may_take_value(program, own[-1]) else None
        elif word.startswith("+") and not subcommand:
            # A toolchain, as in `cargo +nightly publish`.
            flags.append(word)
        else:
            if not subcommand:
                word = subcommand = programs.SAME_SUBCOMMANDS.get(program, {}).get(word, word)
            words.append(Word(word, open_flag))
            open_flag = None
    if (program, subcommand) == ("git", "push") and any(w.text.startswith("+") for w in words):
        flags.append("--force")
    usual = _usual_spellings(program, subcommand)
    return Arguments(
        program,
        {usual.get(flag, flag) for flag in flags},
        [Word(text, after and usual.get(after, after)) for text, after in words],
        [(usual.get(flag, flag), value) for flag, value in values],
    )


def _row(table: dict[str, str], program: str, subcommand: str) -> str:
    return table.get(f"{program} {subcommand}") or table.get(program, "")


def _usual_spellings(program: str, subcommand: str) -> dict[str, str]:
    usual = {}
    for group in _row(programs.SAME_FLAGS, program, subcommand).split(","):
        for flag in group.split():
            usual[flag] = group.split()[0]
    return usual


def _valued(program: str, subcommand: str) -> list[str]:
    # Git's own options end at its subcommand. Other programs take theirs anywhere.
    name = f"git {subcommand}".rstrip() if program == "git" else program
    return programs.VALUED.get(name, "").split()


def _may_take_value(program: str, flag: str) -> bool:
    """The table has all of git's and npm's, but only the short options of other programs."""
    if program not in programs.VALUED:
        return True
    return flag.startswith("--") and program not in ("git", "npm")


def _flags(
    program: str, word: str, valued: list[str], is_pattern: bool
) -> tuple[list[str], str | None]:
    """The flags in one word, and a value that is joined to the last of them."""
    name, equals, value = word.partition("=")
    if not word.startswith("--") and program not in programs.NO_BUNDLES:
        letters = [f"-{letter}" for letter in word[1 : _LONGEST_BUNDLE + 1]]
        for end, flag in enumerate(letters, 1):
            if flag in valued:
                return letters[:end], word[end + 1 :] or None
        longest = _LONGEST_BUNDLE_IN_A_PATTERN if is_pattern else _LONGEST_BUNDLE
        if word[1:].isalpha() and len(word) - 1 <= longest:
            # A command's bundle may also be one long option.
            return letters if is_pattern else [word, *letters], None
        if re.fullmatch(r"-[A-Za-z]\d+", word) and not is_pattern:
            return [word, word[:2]], word[2:]
    return [name], value if equals else None
