"""Shell text as statements, pipelines and words, read with tree-sitter."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# Heredocs' text does not count towards these. The parser's memory grows as the square of a pipe.
MAX_CHARACTERS = 200_000
_MAX_PIPES = 2000
_CHUNK_BYTES = 1024
_JOINING = ("list", "pipeline", "redirected_statement", "negated_command")
_OPERATORS = ("&&", "||", "|", "|&")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_HOLDS_COMMANDS = ("command_substitution", "process_substitution", "subshell", "command")


class Unit(NamedTuple):
    """A simple or compound command. With no node, it is only redirections, as in `> log`."""

    node: Node | None
    redirects: list[Node]


class Pipeline(NamedTuple):
    # What joins it to the pipeline before: `&&`, `||` or nothing.
    operator: str
    is_negated: bool
    units: list[Unit]


class Statement:
    def __init__(self) -> None:
        self.pipelines: list[Pipeline] = []
        self.is_background = False


class Redirect(NamedTuple):
    # Such as `>`, `>>` or `<`.
    operator: str
    target: str


@lru_cache(maxsize=1)
def _parser() -> Parser:
    # These take 26 ms to import, and most tool calls need no parser.
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


class Source:
    """A parsed script. Parsing ends early if the process's CPU time passes the deadline."""

    def __init__(self, script: str, deadline: float) -> None:
        end = _end_within_limits(script)
        self.is_whole = end == len(script)
        self._data = script[:end].encode("utf-8", "replace")
        self._deadline = deadline
        self.root = _parser().parse(self._read).root_node

    def _read(self, offset: int, _point: object) -> bytes:
        # Some malformed scripts take the parser quadratic time. An early end of input stops it.
        if time.process_time() > self._deadline:
            return b""
        return self._data[offset : offset + _CHUNK_BYTES]

    def text(self, node: Node) -> str:
        return self._data[node.start_byte : node.end_byte].decode("utf-8", "replace")

    def word(self, node: Node, variables: Mapping[str, str]) -> str:
        """A word without its quotes. What is known only when it runs stays as written."""
        if node.type in ("command_name", "concatenation"):
            return "".join(self.word(child, variables) for child in node.children)
        text = self.text(node)
        if node.type in ("raw_string", "ansi_c_string"):
            return text.removeprefix("$")[1:-1]
        if node.type == "string":
            return _expanded(text[1:-1], variables)
        if node.type in ("simple_expansion", "expansion"):
            return _expanded(text, variables)
        return re.sub(r"\\(.)", r"\1", text) if node.type == "word" else text

    def words(
        self, command: Node, redirects: list[Node], variables: Mapping[str, str]
    ) -> list[str]:
        name = command.child_by_field_name("name")
        if name is None:
            return []
        words = [self.word(name, variables)]
        if self.text(name).startswith("$"):
            # A variable in this place may hold a program with its first arguments.
            words = words[0].split()
        arguments = command.children_by_field_name("argument")
        for redirect in redirects:
            # The grammar takes the words after a redirection for more of its target.
            arguments += redirect.children_by_field_name("destination")[1:]
            arguments += redirect.children_by_field_name("argument")
        words += [self.word(argument, variables) for argument in arguments]
        # After `!` or `time`, the grammar takes a block's brace for a word.
        for opening in (["{"], ["time", "{"]):
            if words[: len(opening)] == opening:
                return words[len(opening) :]
        return words

    def files(self, redirects: list[Node], variables: Mapping[str, str]) -> list[Redirect]:
        found = []
        for node in redirects:
            target = node.child_by_field_name("destination")
            operators = [child.type for child in node.children if not child.is_named]
            if target and operators and target.type != "process_substitution":
                found.append(Redirect(operators[0], self.word(target, variables)))
        return found

    def input(self, redirects: list[Node]) -> str | None:
        """The heredoc or here-string that a command reads."""
        for node in redirects:
            if node.type == "herestring_redirect" and node.named_children:
                return self.word(node.named_children[-1], {})
            if node.type == "heredoc_redirect":
                return "".join(self.text(c) for c in node.children if c.type == "heredoc_body")
        return None


def _end_within_limits(script: str) -> int:
    """How much of a script may be parsed."""
    if len(script) <= MAX_CHARACTERS and script.count("|") <= _MAX_PIPES:
        return len(script)
    characters = pipes = offset = 0
    heredoc_end = None
    for line in script.split("\n"):
        if heredoc_end is None:
            if characters + len(line) > MAX_CHARACTERS or pipes + line.count("|") > _MAX_PIPES:
                start = line[: max(MAX_CHARACTERS - characters, 0)]
                return offset + len("|".join(start.split("|")[: _MAX_PIPES - pipes]))
            characters += len(line) + 1
            pipes += line.count("|")
            heredoc = re.search(r"(?<!<)<<-? *[\"'\\]?([\w.-]+)", line)
            heredoc_end = heredoc[1] if heredoc else None
        elif line.strip() == heredoc_end:
            heredoc_end = None
        offset += len(line) + 1
    return len(script)


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    """Text in double quotes, without its escapes, and with the variables that are known."""

    def value(found: re.Match[str]) -> str:
        return found[1] or variables.get(found[2] or found[3], found[0])

    return re.sub(r'\\([\\"$`])|\$(\w+)|\$\{(\w+)\}', value, text)


def statements(nodes: Sequence[Node]) -> list[Statement]:
    """Group commands as the shell does.

    The grammar's own grouping is wrong around redirections: it reads `a && b 2>&1 | c` as
    `(a && b) | c`. So only the order of the commands and operators is taken from it.
    """
    found: list[Statement] = []
    operator, is_negated = "", False
    for part in _in_order(nodes):
        kind = part.type if part else "command"
        if kind in _OPERATORS:
            operator = kind
        elif kind == "!":
            is_negated = True
        elif kind == "&" and found:
            found[-1].is_background = True
        elif part and kind in _REDIRECTS:
            if found:
                found[-1].pipelines[-1].units[-1].redirects.append(part)
        elif part is None or (part.is_named and kind != "comment"):
            unit = Unit(part, part.children_by_field_name("redirect") if part else [])
            if not (operator and found):
                found.append(Statement())
            if operator in ("|", "|&") and found[-1].pipelines:
                found[-1].pipelines[-1].units.append(unit)
            else:
                found[-1].pipelines.append(Pipeline(operator, is_negated, [unit]))
            operator, is_negated = "", False
    return found


def _in_order(nodes: Sequence[Node]) -> Iterator[Node | None]:
    """Commands, operators and redirections as they are written. None is an empty command."""
    # Not by recursion: a long chain makes a deep tree.
    todo = list(reversed(nodes))
    while todo:
        node = todo.pop()
        if node.type in _JOINING:
            children = node.children
            if children and children[0].type in _REDIRECTS:
                yield None
            todo += reversed(children)
            continue
        yield node
        if node.type == "heredoc_redirect":
            # The rest of the line after `<<EOF` is inside this node.
            rest = node.children_by_field_name("right")
            kinds = ("pipeline", "file_redirect", *_OPERATORS)
            todo += [c for c in reversed(node.children) if c.type in kinds or c in rest]


def nested(nodes: Sequence[Node]) -> Iterator[Node]:
    """The outermost substitutions and commands inside words, redirections or broken text."""
    todo = list(reversed(nodes))
    while todo:
        node = todo.pop()
        if node.type in _HOLDS_COMMANDS:
            yield node
        elif node.type == "heredoc_redirect":
            todo += [child for child in node.children if child.type == "heredoc_body"]
        else:
            todo += reversed(node.named_children)
