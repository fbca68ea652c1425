"""A quick, rough reading of a line of shell: where it works, what it names, whether it may write.

Every tool call is read this way, because loading the real parser costs half as much as the whole
hook. Nothing is refused on this reading alone, and in doubt it says that a line may write.
"""

from __future__ import annotations

import os.path
import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MAX_CHARACTERS = 10_000
_MAX_PATHS = 50
_HEREDOC = r"""(?s)<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?\n\s*\1\b"""
_TOKEN = r"""[0-9&]?>[>|]?(?:&[\d-])?|[;&|\n()`]|(?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()`'"\\])+"""
_SEPARATORS = frozenset(";&|\n()`")
_KEYWORDS = _words("! { } do done elif else fi if then time while")
_READERS = _words(
    "[ [[ basename cat cd cut date df diff dirname du echo egrep export false file for gh grep "
    "head jq less ls nl popd printf ps pushd pwd realpath rg set sleep stat tail test tr tree "
    "true type uniq wc which"
)
# These only read, unless they are given one of these options.
_WRITING_OPTIONS = {"sed": r"-\w*i|--in-place", "find": r"-(delete|exec|ok)", "sort": r"-o"}
_GIT_READERS = _words(
    "add blame branch config describe diff fetch grep log ls-files ls-remote ls-tree merge-base "
    "push reflog remote rev-list rev-parse shortlog show status tag worktree"
)
_GIT_MOVES = _words(
    "am bisect checkout cherry-pick clean commit merge pull rebase reset restore revert stash "
    "submodule switch"
)
_FOLDER_OPTIONS = _words("-C --cwd --dir --directory --prefix --project")


class Skim(NamedTuple):
    # The folders that it works in, from where it starts.
    folders: list[str]
    # The words that may be files, from where it starts, and those of them that it redirects to.
    paths: list[str]
    targets: list[str]
    # Whether it may write to files, other than through `moves`.
    writes: bool
    # Its git subcommands that move work between commits, the stash and the working tree.
    moves: list[str]


@lru_cache(maxsize=1)
def skim(script: str) -> Skim:
    if not script:
        return Skim(["."], [], [], writes=False, moves=[])
    is_cut = len(script) > _MAX_CHARACTERS
    script = script[:_MAX_CHARACTERS].replace("\0", "")
    commands = _commands(re.sub(_HEREDOC, r"\2", script) if "<<" in script else script)
    folder = "."
    folders, paths, targets, moves = ["."], [], [], []
    writes = is_cut
    for words, redirections in commands:
        if words[:1] in (["cd"], ["pushd"]) and words[1:]:
            folder = _join(folder, words[-1])
            folders.append(folder)
            continue
        for option, value in pairwise(words):
            if option in _FOLDER_OPTIONS:
                folders.append(_join(folder, value))
        paths += [_join(folder, word) for word in words if _may_be_file(word)]
        targets += [_join(folder, word) for word in redirections]
        move = _git_move(words)
        if move:
            moves.append(move)
        writes = writes or bool(redirections) or not (move or _only_reads(words))
    # A script in quotes or in a heredoc may name files too.
    inner = [word for word in re.findall(r"[\w@+./\[\]-]+", script) if _may_be_file(word)]
    paths = [*targets, *paths, *(_join(folder, word) for word in inner)]
    return Skim(_unique(folders), _unique(paths), _unique(targets), writes, moves)


def _commands(script: str) -> list[tuple[list[str], list[str]]]:
    """Each simple command's words, and the files that its output goes to."""
    commands: list[tuple[list[str], list[str]]] = [([], [])]
    is_target = False
    for token in re.findall(_TOKEN, script):
        words, redirections = commands[-1]
        if token in _SEPARATORS:
            commands.append(([], []))
        elif ">" in token[:2] and token[0] not in "'\"\\":
            is_target = "&" not in token[1:]
        elif is_target:
            is_target = False
            if not token.startswith("/dev/"):
                redirections.append(_unquoted(token))
        elif words or not (token in _KEYWORDS or "=" in token):
            words.append(_unquoted(token))
    return [command for command in commands if any(command)]


def _unquoted(token: str) -> str:
    if token[0] in "'\"" and token.count(token[0]) == 2 and token[-1] == token[0]:
        return token[1:-1]
    return re.sub(r"""\\(\W)|['"]""", r"\1", token)


def _subcommand(words: list[str]) -> list[str]:
    """Of a git command, the words after git's own options."""
    rest = words[1:]
    while rest and rest[0].startswith("-"):
        rest = rest[2:] if rest[0] in ("-C", "-c") else rest[1:]
    return rest


def _git_move(words: list[str]) -> str:
    if words[:3] in (["gh", "pr", "checkout"], ["gh", "pr", "merge"]):
        return "switch"
    # It may come after a wrapper, such as `timeout 60`.
    rest = _subcommand(words[words.index("git") :]) if "git" in words[:3] else []
    return rest[0] if rest and rest[0] in _GIT_MOVES else ""


def _only_reads(words: list[str]) -> bool:
    if not words or words[0] in _READERS or words[0].startswith("#"):
        return True
    if words[0] in _WRITING_OPTIONS:
        return not any(re.match(_WRITING_OPTIONS[words[0]], word) for word in words)
    return words[0] == "git" and not _GIT_READERS.isdisjoint(_subcommand(words)[:1])


def _may_be_file(word: str) -> bool:
    """A plain word such as `test` is seldom meant as one."""
    is_plain = word.isalpha() and word.islower()
    return 0 < len(word) < 300 and not (is_plain or word[0] == "-")


def _join(folder: str, path: str) -> str:
    return path if path.startswith("~") else os.path.normpath(os.path.join(folder, path))


def _unique(paths: list[str]) -> list[str]:
    return list(dict.fromkeys(paths))[:_MAX_PATHS]
