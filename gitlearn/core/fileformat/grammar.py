"""Reading a rule file."""

from __future__ import annotations

import hashlib
import io
import re
import unicodedata
from typing import NamedTuple

from gitlearn.core.decoding import decode, split_front_matter
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest
from gitlearn.core.fileformat import metadata
from gitlearn.core.markdown import Outline, outline
from gitlearn.core.model import CATEGORIES, Learning
from gitlearn.core.problem import Problem
from gitlearn.core.text import derive_title, keyword

MAX_ENTRY_CHARACTERS = 20_000
# `### [text](url)` and `### [text][label]` are links, not categories.
_HEADING = re.compile(r" {0,3}(#+)[ \t]*\\?\[([^\]\\]{1,40})\\?\](?![(\[]):?(.*)")
_SECTION = re.compile(r" {0,3}##?(?!#)")


class Entry(NamedTuple):
    """A rule and the zero-based, half-open line ranges that it occupies."""

    learning: Learning
    start: int
    end: int
    comment: tuple[int, int] | None
    body: tuple[int, int]
    pieces: list[str]


class Document(NamedTuple):
    lines: list[str]
    entries: list[Entry]
    problems: list[Problem]
    # Why the file's structure cannot be trusted, if so. Nothing is written to such a file.
    broken: Problem | None = None

    @property
    def learnings(self) -> list[Learning]:
        return [entry.learning for entry in self.entries]


def implicit_id(path: str, title: str) -> str:
    return hashlib.sha256(f"{path}\0{unicodedata.normalize('NFC', title)}".encode()).hexdigest()[:8]


def clean_body(text: str) -> str:
    """A body as it reads back from a file."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(lines[: _body_end(lines, 0, len(lines))]).strip()


def parse_bytes(data: bytes | None, path: str) -> Document:
    """Never raises: an absent file is empty, and an unreadable one is broken."""
    try:
        return parse(decode(data or b"", "the file"), path)
    except GitlearnError as error:
        problem = Problem(1, error.message.rstrip("."))
        return Document([], [], [problem], problem)


def parse(text: str, path: str) -> Document:
    lines = io.StringIO(text, newline="").readlines()
    bare = [line.rstrip("\r\n") for line in lines]
    if "###\xa0" in text:
        # On many keyboards `#` takes the Option key, and a space typed after it does not break.
        bare = [re.sub(r"^###\xa0(?=\[)", "### ", line) for line in bare]
    shape = outline(bare)
    if conflict := _conflict_marker(text, bare, shape):
        return Document(lines, [], [conflict], conflict)

    problems: list[Problem] = []
    entries = []
    stops = [n for n in shape.headings if _is_entry(bare[n]) or _SECTION.match(bare[n])]
    for start, end in zip(stops, [*stops[1:], len(bare)], strict=False):
        if _is_entry(bare[start]) and (entry := _entry(bare, start, end, path, problems)):
            entries.append(entry)
    # Nearly every file has only the headings and comments that its entries account for.
    comments = sum(bool(entry.comment) for entry in entries)
    if text.count("#") > 3 * len(entries) or text.count("<!--") > comments:
        problems += _near_misses(bare, shape, entries)

    broken = None
    if shape.unclosed_fence is not None:
        message = "this code fence is never closed, so it hides what follows: close it"
        broken = Problem(shape.unclosed_fence + 1, message)
        problems.append(broken)
    return Document(lines, entries, problems, broken)


def _is_entry(line: str) -> bool:
    heading = _HEADING.match(line)
    return heading is not None and heading[1] == "###"


def _entry(lines: list[str], start: int, end: int, path: str, found: list[Problem]) -> Entry | None:
    heading = _HEADING.match(lines[start])
    assert heading is not None
    if sum(map(len, lines[start:end])) > MAX_ENTRY_CHARACTERS:
        message = f"this entry is over the limit of {MAX_ENTRY_CHARACTERS:,} characters: split it"
        found.append(Problem(start + 1, message))
        return None

    first = _skip_blanks(lines, start + 1, end)
    comment, pieces, rest = _comment(lines, first, end)
    body_start = _skip_blanks(lines, comment[1], end) if comment else first
    body_end = _body_end(lines, body_start, end)
    body = "\n".join([rest, *lines[body_start:body_end]]).strip()
    title = heading[3].strip() or derive_title(body)
    if not title:
        found.append(Problem(start + 1, "this entry has no title and no text: write or remove it"))
        return None

    fields, wrong = metadata.read(pieces)
    fields["id"] = fields.get("id") or implicit_id(path, title)
    category = keyword(heading[2])
    found += [Problem(first + 1, message, "error", fields["id"]) for message in wrong]
    if category not in CATEGORIES:
        message = f"category '{category}' is unknown: use {', '.join(CATEGORIES)}"
        found.append(Problem(start + 1, message, "warning", fields["id"]))
    if body and fields.get("cut") and fields["cut"] == digest(title, digits=4):
        title = derive_title(body)
    learning = Learning(
        title=title, body=body, category=category, file=path, line=start + 1, **fields
    )
    return Entry(learning, start, end, comment, (body_start, body_end), pieces)


def _skip_blanks(lines: list[str], start: int, end: int) -> int:
    while start < end and not lines[start].strip():
        start += 1
    return start


def _body_end(lines: list[str], start: int, end: int) -> int:
    """Blank lines and `---` at the end separate entries, and belong to none."""
    while end > start and lines[end - 1].strip() in ("", "---", "***", "___"):
        end -= 1
    return end


def _comment(
    lines: list[str], first: int, end: int
) -> tuple[tuple[int, int] | None, list[str], str]:
    """The metadata comment's lines, its pieces, and any text after it on its last line."""
    if first < end and lines[first].lstrip().startswith("<!--"):
        for last in range(first, end):
            if "-->" in lines[last]:
                inside, _, rest = " ".join(lines[first : last + 1]).lstrip()[4:].partition("-->")
                pieces = metadata.split(inside)
                if not pieces or any(metadata.classify(piece)[0] for piece in pieces):
                    return (first, last + 1), pieces, rest
                break
    return None, [], ""


def _conflict_marker(text: str, lines: list[str], shape: Outline) -> Problem | None:
    if "<<<<<<<" in text or ">>>>>>>" in text:
        for number, line in enumerate(lines):
            if re.match(r"(<{7}|>{7})( |$)", line) and number not in shape.fenced:
                return Problem(number + 1, "this is a merge conflict marker: resolve the conflict")
    return None


def _near_misses(lines: list[str], shape: Outline, entries: list[Entry]) -> list[Problem]:
    """What its author meant as an entry, or meant to hide, and the grammar reads otherwise."""
    starts = {entry.start for entry in entries}
    taken = starts | {entry.comment[0] for entry in entries if entry.comment}
    problems = []
    commented = False
    # The line of the last malformed heading. Metadata just under it needs no report of its own.
    reported = -9
    for number, line in enumerate(lines):
        if number in shape.fenced or not line:
            continue
        message = None
        if number in starts and commented:
            message = "this entry is inside an HTML comment but is still read: remove one of them"
        elif number in taken:
            pass
        elif (heading := _HEADING.match(line)) and keyword(heading[2]) in CATEGORIES:
            if not (_is_entry(line) and number in shape.headings):
                message = f"this is not read as an entry: start the line with `### [{heading[2]}]`"
            reported = number
        elif "<!--" in line and number - reported > 2 and re.match(r"(?i) {0,3}<!--\s*id:", line):
            message = "this metadata belongs to no entry: put it under `### [category] Title`"
        if message:
            problems.append(Problem(number + 1, message))
        commented = "-->" not in line and (commented or line.lstrip().startswith("<!--"))
    return problems


def emptiness(document: Document) -> Problem | None:
    """The problem with a file in a collection that yields no entry."""
    if document.entries or document.problems:
        return None
    rest = split_front_matter("".join(document.lines))[1]
    has_prose = any(not re.match(r"\s*(# |<!--|$)", line) for line in rest.split("\n"))
    message = "this file holds no entry: start each with `### [category] Title`, or remove the file"
    return Problem(1, message, "error" if has_prose else "warning")
