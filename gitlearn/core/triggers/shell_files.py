"""The files that a line of shell names, and those that it plainly writes.

Paths are from where the line starts, and may be absolute or start with `~` or `ROOT`.
`Facts.locate` turns one into a path from the repository's root. They may hold wildcards.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitlearn.core.triggers import arguments, git_commands, runners, shell, shell_paths
from gitlearn.core.triggers.arguments import Arguments
from gitlearn.core.triggers.shell import SimpleCommand

How = Literal["write", "append", "edit", "remove", "restore"]
_WRITING_PROGRAMS = "tee sed perl rm unlink mv cp ln touch truncate dd curl wget git"


class Write(NamedTuple):
    path: str
    how: How
    # That of the command among the line's commands.
    position: int
    # What is written or appended, where the line shows it: a heredoc, or the words of an `echo`.
    text: str | None = None


def named(script: str) -> list[str]:
    """Every word that may be a file's name. Only the file system can tell which are."""
    found = shell.read(script)
    paths = [redirect.path for redirect in found.redirects]
    for command in found.commands:
        program, *words = command.forms[0]
        if "/" in program:
            words.append(program)
        for word in words:
            # A flag may have a file joined to it, and so may a commit: `HEAD:a.py`.
            names = [word.partition("=")[2]] if word.startswith("-") else [word]
            if ":" in word:
                names += word.split(":")[:2]
            paths += [
                shell_paths.join(command.folder, name)
                for name in names
                if shell_paths.is_path(name)
            ]
    return list(dict.fromkeys(paths))


def may_write(script: str, words: set[str]) -> bool:
    """A quick test with no parser. `words` are the script's, from `patterns.words_of`."""
    return ">" in script or not words.isdisjoint(_WRITING_PROGRAMS.split())


def writes(script: str) -> list[Write]:
    """In the line's order. What a script or a build writes by itself is not seen."""
    found = shell.read(script)
    written = []
    for position, operator, path in found.redirects:
        if ">" in operator and not path.startswith("/dev/"):
            text = shell.output_of(found.commands[position]) if position >= 0 else None
            written.append(Write(path, "append" if ">>" in operator else "write", position, text))
    for command in found.commands:
        text = command.input if command.forms[-1][0] == "tee" else None
        for name, how in _written_by(command):
            if shell_paths.is_path(name) and not name.startswith("/dev/"):
                written.append(
                    Write(shell_paths.join(command.folder, name), how, command.position, text)
                )
    return sorted(written, key=lambda write: write.position)


def _written_by(command: SimpleCommand) -> Iterator[tuple[str, How]]:
    form = command.forms[-1]
    if runners.names_of(form[0])[1] not in _WRITING_PROGRAMS.split():
        return
    # Those paths are of another file system.
    if runners.is_elsewhere(command.forms):
        return
    found = git_commands.read(form) if form[0] == "git" else arguments.read(form)
    if not found.flags.isdisjoint(("--help", "--dry-run", "--cached")):
        return
    program, operands = found.program, found.operands
    if found.name in ("git rm", "git mv"):
        program, operands = operands[0], operands[1:]
    how: How = "write"
    names = []
    if program in ("rm", "unlink"):
        names, how = operands, "remove"
    elif program in ("touch", "truncate", "tee"):
        names = operands
        how = "append" if "--append" in found.flags or program == "touch" else "write"
    elif program in ("sed", "perl") and "--in-place" in found.flags:
        names, how = _edited_in_place(found), "edit"
    elif program in ("cp", "mv", "ln"):
        sources, names = _copied(found, operands)
        if program == "mv":
            yield from ((source, "remove") for source in sources)
    elif program == "dd":
        names = [word.removeprefix("of=") for word in operands if word.startswith("of=")]
    elif program in ("curl", "wget"):
        names = [value for flag, value in found.values if flag == "--output" and value != "-"]
    elif program == "git":
        names, how = git_commands.restored_paths(found), "restore"
    yield from ((name, how) for name in names)


def _edited_in_place(found: Arguments) -> list[str]:
    # The empty word is the suffix that macOS's `sed -i ''` takes.
    operands = [word for word in found.operands if word]
    has_script_option = not found.flags.isdisjoint(("--expression", "--file"))
    return operands if has_script_option else operands[1:]


def _copied(found: Arguments, operands: list[str]) -> tuple[list[str], list[str]]:
    """The sources of a copy or a move, and the files that they become."""
    folder = found.value("--target-directory")
    sources = operands
    if folder is None:
        if len(operands) < 2:
            return [], []
        *sources, folder = operands
        if len(sources) == 1 and not folder.endswith(("/", ".")):
            return sources, [folder]
    return sources, [posixpath.join(folder, posixpath.basename(s.rstrip("/"))) for s in sources]
