"""What kind of text a file holds, and which parts of it are comments, strings or prose."""

from __future__ import annotations

import json
import re
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

# Pygments reads about this much in a third of a second. More is read with one regular expression.
MAX_LEXED_CHARACTERS = 150_000
_MAX_LEXING_SECONDS = 0.7

_PROSE = ("md", "markdown", "mdx", "rst", "txt", "adoc")
_TXT_THAT_IS_CODE = ("requirements", "constraints", "cmakelists", "robots")
_IGNORES_CASE = ("sql", "psql", "pgsql", "ddl", "html", "htm", "ps1", "bat", "cmd", "vb", "f90")
_LEXED_AS = {"mts": "ts", "cts": "ts", "svelte": "ts", "ipynb": "python"}
_HOLDS_MARKUP = ("js", "jsx", "tsx", "vue", "svelte")
# In these, `x.eval()` is never the builtin `eval`. In Ruby it may be.
_HAS_FREE_BUILTINS = ("python", "javascript", "typescript", "jsx", "tsx", "go", "lua")
_APOSTROPHES = 200
# A sample of each way to write a comment or a string, and an expression that takes linear time.
_LITERALS = {
    '"""a\nb"""': r'"""[\s\S]*?(?:"""|\Z)',
    "'''a\nb'''": r"'''[\s\S]*?(?:'''|\Z)",
    "/* a\nb */": r"/\*[\s\S]*?(?:\*/|\Z)",
    "<!-- a\nb -->": r"<!--[\s\S]*?(?:-->|\Z)",
    "`a\nb`": r"`[^`]*`?",
    '"a b"': r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?',
    "'a b'": r"'[^'\\\n]*(?:\\.[^'\\\n]*)*'?",
    "// a b": r"//.*",
    "# a b": r"#.*",
    "-- a b": r"--.*",
}

Span = tuple[int, int]


class Spans:
    """Parts of a text that are not code."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted(spans):
            if self._ends and start < self._ends[-1]:
                self._ends[-1] = max(end, self._ends[-1])
            else:
                self._starts.append(start)
                self._ends.append(end)

    def around(self, offset: int) -> int | None:
        """The start of the span that an offset is inside. Its opening mark is not inside it."""
        index = bisect_left(self._starts, offset) - 1
        return self._starts[index] if index >= 0 and offset < self._ends[index] else None


def _extension(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def is_prose(path: str) -> bool:
    is_code = _extension(path) == "txt" and any(name in path.lower() for name in _TXT_THAT_IS_CODE)
    return _extension(path) in _PROSE and not is_code


def ignores_case(path: str) -> bool:
    return _extension(path) in _IGNORES_CASE


def code_of(path: str, text: str) -> str:
    """Of a notebook, the code cells' lines, each on the line where it is stored. Else the text."""
    if _extension(path) != "ipynb" or not re.match(r'\s*\{\s*\n\s*"', text):
        return text
    lines = []
    is_code_cell = in_source = False
    for line in map(str.strip, text.split("\n")):
        code = ""
        if line.startswith('"cell_type":'):
            is_code_cell = '"code"' in line
        elif line == '"source": [' or line.startswith("]"):
            in_source = line.endswith("[")
        elif is_code_cell and (in_source or line.startswith('"source": "')):
            with suppress(ValueError):
                source = str(json.loads(line.removeprefix('"source":').removesuffix(",")))
                code = source.rstrip("\n").replace("\n", "\r")
        lines.append(code)
    return "\n".join(lines)


def is_builtin(path: str, name: str) -> bool:
    """Whether a function of this name is the language's own, and a method of it something else."""
    lexer = _lexer(path)
    if lexer is None or not set(lexer.aliases) & set(_HAS_FREE_BUILTINS):
        return False
    _, token, text = next(iter(lexer.get_tokens_unprocessed(f"{name}(x)\n")))
    return bool(token[:2] == ("Name", "Builtin") and text == name)


@lru_cache(maxsize=8)
def not_code(path: str, text: str, *, quickly: bool) -> Spans:
    """The comments, strings and page text of code, or all of prose but its fenced blocks."""
    if is_prose(path):
        return Spans(_outside_fences(text))
    lexer = _lexer(path)
    if lexer is None:
        return Spans([])
    spans = None if quickly else _lexed(lexer, text)
    if spans is None:
        spans = [found.span() for found in re.finditer(_literal_expression(lexer), text)]
    if _extension(path) in _HOLDS_MARKUP:
        spans += _page_text(text)
    return Spans(spans)


def _outside_fences(text: str) -> list[Span]:
    fences = [found.start() for found in re.finditer(r"(?m)^[ \t]*(?:```|~~~)", text)]
    edges = [-1, *fences, len(text)]
    return list(zip(edges[::2], edges[1::2], strict=False))


def _page_text(text: str) -> Iterator[Span]:
    """The words between JSX tags, which no lexer marks."""
    for found in re.finditer(r"([>}])([^<>{}=]+)(?=(</|<[A-Za-z]|\{))", text):
        left, words, right = found.groups()
        before = text[max(found.start() - 80, 0) : found.start()]
        # After a space, `>` is a comparison, unless it closes a tag of several lines.
        ends_tag = left == ">" and not re.search(r"[=-]\Z|\S[ \t]+\Z", before)
        is_code = re.search(r"\A\s*[():,;\[?|&]|(?<!\w);|\);|&&|\|\|", words)
        if not is_code and (ends_tag or right == "</"):
            yield found.start(), found.end()


def _is_string(token: Any) -> bool:
    return bool(token[:2] == ("Literal", "String") and token[2:] not in (("Affix",), ("Symbol",)))


def _is_comment(token: Any) -> bool:
    return bool(token[:1] == ("Comment",) and not "".join(token[1:]).startswith("Preproc"))


def _lexed(lexer: Any, text: str) -> list[Span] | None:
    """None if it takes too long, as some lexers do on some texts."""
    deadline = time.process_time() + _MAX_LEXING_SECONDS
    spans: list[Span] = []
    bare = set()
    in_string = False
    for count, (offset, token, piece) in enumerate(_tokens(lexer, text + "\n")):
        if count % 16 == 0 and time.process_time() > deadline:
            return None
        is_string, is_comment = _is_string(token), _is_comment(token)
        # Lexers give a string in pieces, and some give a block comment so too.
        goes_on = (in_string and is_string) or (is_comment and token[1:] == ("Multiline",))
        if goes_on and spans and spans[-1][1] == offset:
            spans[-1] = (spans[-1][0], offset + len(piece))
        elif is_string or is_comment:
            spans.append((offset + len(piece) - len(piece.lstrip() or piece), offset + len(piece)))
            if token == ("Literal", "String"):
                bare.add(spans[-1][0])
        in_string = is_string
    # Some lexers call any value a string, such as the image in a Dockerfile's `FROM nginx:1`.
    quoted = re.compile(r"[\"'`\[]")
    return [span for span in spans if span[0] not in bare or quoted.search(text, *span)]


def _tokens(lexer: Any, text: str) -> Iterator[tuple[int, Any, str]]:
    """In JSX a quote may be an apostrophe, which shows when its string would span lines."""
    may_hold_prose = not {"js", "jsx", "ts", "tsx"}.isdisjoint(lexer.aliases)
    start = 0
    for tries_left in reversed(range(_APOSTROPHES)):
        for offset, token, piece in lexer.get_tokens_unprocessed(text[start:]):
            is_quoted = token[:2] == ("Literal", "String") and piece[:1] in "'\""
            if may_hold_prose and tries_left and is_quoted and re.search(r"[^\\]\n", piece):
                start += offset + 1
                break
            yield start + offset, token, piece
        else:
            return


@lru_cache(maxsize=32)
def _literal_expression(lexer: Any) -> str:
    """The language's ways to write a comment or a string, found by showing its lexer samples."""
    expressions = []
    for sample, expression in _LITERALS.items():
        tokens = [token for _, token, text in _tokens(lexer, sample + "\n") if text.strip()]
        if tokens and all(_is_string(token) or _is_comment(token) for token in tokens):
            expressions.append(expression)
    return "|".join(expressions) or "(?!)"


def _lexer(path: str) -> Any:
    name = path.rpartition("/")[2]
    if is_prose(path):
        return None
    return _lexer_named(_LEXED_AS.get(_extension(name), _extension(name))) or _lexer_for_file(name)


# Pygments is imported only once some added line has matched, which is rare.
@lru_cache(maxsize=64)
def _lexer_named(name: str) -> Any:
    """This is ten times quicker than by file, and most languages are called by their extension."""
    from pygments import lexers
    from pygments.util import ClassNotFound

    with suppress(ClassNotFound):
        return lexers.get_lexer_by_name(name)


@lru_cache(maxsize=64)
def _lexer_for_file(name: str) -> Any:
    from pygments import lexers
    from pygments.util import ClassNotFound

    with suppress(ClassNotFound):
        return lexers.get_lexer_for_filename(name)
