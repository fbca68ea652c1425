"""Finding the commands that a line of shell would run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.core.triggers import runners

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_CHARACTERS = 200_000
# Scripts inside scripts, as in `sh -c "eval '…'"`.
MAX_DEPTH = 5
# Stands for the repository's root in a run's folder.
ROOT = "/<root>"


class SimpleCommand(NamedTuple):
    """One simple command."""

    # Its words as written, then again after each runner: `sudo pip list`, then `pip list`.
    forms: list[list[str]]
    # All of it on one line, with its variables and whatever runs it.
    line: str
    # Its place among the runs, and that of the first link of its `&&` chain.
    place: int
    chain: int
    # Where it runs, from where the script starts, as far as the `cd`s before it show.
    folder: str


@lru_cache(maxsize=1)
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


@lru_cache(maxsize=8)
def parse(script: str) -> list[SimpleCommand]:
    """Quoted text, comments and heredoc data are not commands. Substitutions in them are."""
    runs: list[SimpleCommand] = []
    _collect(script[:MAX_CHARACTERS], runs, outer="", chain=None, folder=".", depth=0)
    return runs


def _collect(
    script: str, runs: list[SimpleCommand], outer: str, chain: int | None, folder: str, depth: int
) -> None:
    variables: dict[str, str] = {}
    # Not by recursion: a long chain makes a deep tree.
    todo = [(_parser().parse(script.encode("utf-8", "replace")).root_node, chain, [folder, folder])]
    while todo:
        node, chain, folders = todo.pop()
        if node.type in ("subshell", "command_substitution"):
            folders = list(folders)
        elif node.type == "list":
            is_chain = any(child.type == "&&" for child in node.children)
            chain = (len(runs) if chain is None else chain) if is_chain else None
        elif node.type == "variable_assignment" and (value := node.child_by_field_name("value")):
            variables[_text(node).partition("=")[0]] = _word(value, variables)
        elif node.type == "command" and (words := list(_words(node, variables))):
            prefix = [_text(c) for c in node.children if c.type == "variable_assignment"]
            line = " ".join(filter(None, [outer, *prefix, *words]))
            forms = runners.forms(words)
            first = len(runs) if chain is None else chain
            where = folders[-1]
            for option in filter(None, map(runners.folder_option, forms)):
                where = _folder(where, option)
            runs.append(SimpleCommand(forms, line, len(runs), first, where))
            _follow(words, folders)
            inner = runners.script_of(forms[-1], _input(node))
            if inner and depth < MAX_DEPTH:
                _collect(inner, runs, line.replace(inner, ""), chain, folders[-1], depth + 1)
        # In `a && (b; c)`, c runs whether or not b fails.
        is_sequence = node.type in ("program", "subshell", "compound_statement")
        children = [
            (c, None if is_sequence and n else chain, folders)
            for n, c in enumerate(node.named_children)
        ]
        todo += reversed(children)


def _follow(words: list[str], folders: list[str]) -> None:
    """Keep up one shell's folders: that for `cd -`, those for `popd`, and last the present one."""
    previous, present = folders[0], folders[-1]
    if words[0] == "popd" and len(folders) > 2:
        folders[:] = [present, *folders[1:-1]]
    elif words[0] in ("cd", "pushd"):
        target = previous if words[-1] == "-" else _folder(present, words[-1] if words[1:] else "~")
        kept = folders[1:] if words[0] == "pushd" else folders[1:-1]
        folders[:] = [present, *kept, target]


def _folder(present: str, target: str) -> str:
    if found := re.match(r"\$(?:\(.*\)|\{\w+\}|\w+)", target):
        # What cannot be known is taken for the root, which is what agents keep in a variable.
        known = {"pwd": present, "home": "~"}
        return known.get(found[0].strip("$(){}").lower(), ROOT) + target[found.end() :]
    return target if target.startswith("~") else posixpath.normpath(posixpath.join(present, target))


def _text(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace")


def _words(command: Node, variables: dict[str, str]) -> Iterator[str]:
    if name := command.child_by_field_name("name"):
        # A variable in this place may hold a program with its first arguments.
        is_variable = _text(name).startswith("$")
        word = _word(name, variables)
        yield from word.split() if is_variable else [word]
        for argument in command.children_by_field_name("argument"):
            yield _word(argument, variables)
        # The grammar takes the words after a redirection for more of its target.
        parent = command.parent
        for node in parent.children if parent and parent.type == "redirected_statement" else []:
            for extra in node.children_by_field_name("destination")[1:]:
                yield _word(extra, variables)


def _word(node: Node, variables: dict[str, str]) -> str:
    """A word without its quotes. What is known only when it runs stays as written."""
    text = _text(node)
    if node.type in ("command_name", "concatenation"):
        return "".join(_word(child, variables) for child in node.children)
    if node.type in ("raw_string", "ansi_c_string"):
        return text.removeprefix("$")[1:-1]
    if node.type == "string":
        inside = re.sub(r'\\([\\"$`])', r"\1", text[1:-1])
        return variables.get(inside.strip("${}"), inside) if inside.startswith("$") else inside
    if node.type in ("simple_expansion", "expansion"):
        return variables.get(text.strip("${}"), text)
    return re.sub(r"\\(.)", r"\1", text) if node.type == "word" else text


def _input(command: Node) -> str:
    """The heredoc or here-string that a command reads."""
    parent = command.parent
    beside = parent.children if parent and parent.type == "redirected_statement" else []
    for node in [*command.children, *beside]:
        if node.type == "herestring_redirect" and node.named_children:
            return _word(node.named_children[-1], {})
        if node.type == "heredoc_redirect":
            return "".join(_text(part) for part in node.children if part.type == "heredoc_body")
    return ""
