"""Searching files. `where` is a commit, `--cached` for the index or `--untracked` for the tree."""

from __future__ import annotations

from gitlearn.adapters.git.runner import Git

_PLAIN = (
    "grep",
    "-I",
    "-h",
    "--no-color",
    "--no-line-number",
    "--no-column",
    "--no-recurse-submodules",
)


def matches(git: Git, pattern: str, where: str, specs: list[str]) -> set[str]:
    args = ("--only-matching", "--extended-regexp", "-e", pattern, where, "--", *specs)
    return set(git.text(*_PLAIN, *args, ok=(0, 1)).splitlines())


def has_word(git: Git, word: str, where: str, specs: list[str]) -> bool:
    args = ("--count", "--word-regexp", "--fixed-strings", "-e", word, where, "--", *specs)
    return bool(git.text(*_PLAIN, *args, ok=(0, 1)))
