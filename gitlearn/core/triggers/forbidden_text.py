"""Finding the lines where a change brings a rule's `adds` into the code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, chain, islice

from gitlearn.core.generated import has_generated_header
from gitlearn.core.triggers import languages, patterns
from gitlearn.core.triggers.added import Addition, lines_holding, statement
from gitlearn.core.triggers.trigger import Trigger

# For one rule in one file. No message lists more, and finding them all could take seconds.
MAX_LINES = 1000
# A file with more lines than this that hold a rule's text, old ones too, is not checked.
MAX_CANDIDATE_LINES = 20_000
# An edited line is compared with at most this many that are gone.
_MAX_COMPARED = 20
# A rule has to be able to quote what it forbids.
_RULE_FILES = (
    r"(^|/)(\.gitlearn/|(rules|instructions)/gitlearn/|(AGENTS|CLAUDE)\.md$)|\.learnings\.md$"
)
_COMMENT_MARK = r"(#|//|--|/\*)"
_LOOKS_LIKE_CODE = rf"\w\(|[=;{{}}]|^@\w|^{_COMMENT_MARK} ?([a-z]|[@\w-]+[:-])"
_GLOBAL_OBJECTS = ("builtins.", "__builtins__.", "window.", "globalThis.", "global.")
_LOWER_CASE = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}


class _TooManyError(Exception):
    pass


class Search:
    """The changes of one action. Each file is lexed at most once, for any number of rules."""

    def __init__(self, edits: Sequence[Addition]) -> None:
        self._edits = edits
        self._versions: dict[int, tuple[_Version, _Version]] = {}
        self._lexing_left = 2 * languages.MAX_LEXED_CHARACTERS

    def lines(self, rule: Trigger) -> Iterator[tuple[Addition, int | None]]:
        """Each file and line number where the rule's text is new. None is past the limit."""
        covered = [edit for edit in self._edits if rule.covers(edit.path)]
        moved = None
        for edit in covered:
            wanted = _Wanted(rule, edit.path)
            # All of a file that is moved into the rule's paths is new there.
            is_all_new = not rule.covers(edit.old_path)
            if re.search(_RULE_FILES, edit.path) or not wanted.may_be_in(edit.after):
                continue
            if not (is_all_new or wanted.may_be_in(edit.text)):
                continue
            # A header that this change adds to a file that people wrote does not count.
            if not rule.scope and has_generated_header(edit.before or edit.after):
                continue
            if moved is None:
                moved = _removed_lines(rule, covered)
            before, after = self._read(edit)
            if is_all_new:
                indexes = wanted.lines_in(after)
            else:
                indexes = _new_matches(wanted, edit, before, after, moved)
            try:
                for index in islice(indexes, MAX_LINES):
                    yield edit, index + 1
            except _TooManyError:
                yield edit, None

    def _read(self, edit: Addition) -> tuple[_Version, _Version]:
        if id(edit) not in self._versions:
            # Both versions are read in the same way, so that only the change tells them apart.
            size = len(edit.before) + len(edit.after)
            quickly = size > self._lexing_left or len(edit.after) > languages.MAX_LEXED_CHARACTERS
            if not quickly:
                self._lexing_left -= size
            before = _Version(edit.path, edit.before, quickly)
            self._versions[id(edit)] = before, _Version(edit.path, edit.after, quickly)
        return self._versions[id(edit)]


class _Version:
    """A file's text at one time."""

    def __init__(self, path: str, text: str, quickly: bool) -> None:
        self.path = path
        self.text = languages.code_of(path, text)
        self.lines = self.text.split("\n")
        self._quickly = quickly

    @cached_property
    def offsets(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    @cached_property
    def not_code(self) -> languages.Spans:
        return languages.not_code(self.path, self.text, quickly=self._quickly)

    def line(self, index: int) -> str:
        return self.lines[index].strip() if 0 <= index < len(self.lines) else ""


class _Wanted:
    """A rule's patterns, as they apply in one file."""

    def __init__(self, rule: Trigger, path: str) -> None:
        self.path = path
        # A rule about letter case or about quotes means its patterns exactly as they are written.
        is_about_case = re.search(r"(?i)(upper|lower)[ -]?case|capital|\bcaps\b", rule.text)
        self.ignores_case = languages.ignores_case(path) and not is_about_case
        self.any_quotes = not re.search(r"(?i)\bquot", rule.text)
        self.adds = self._spellings(rule.adds)
        self.unless = self._spellings(rule.unless)
        self.needles = {patterns.needle(pattern) for pattern in self.adds}
        self.is_prose = languages.is_prose(path)
        self.is_for_prose = any(
            languages.is_prose(glob) for glob, _, _, wanted in rule.scope if wanted
        )

    def _folded(self, text: str) -> str:
        # Only ASCII is folded, as folding other letters can change a text's length.
        return text.translate(_LOWER_CASE) if self.ignores_case else text

    def _spellings(self, written: list[str]) -> list[str]:
        found = []
        for pattern in map(self._folded, written):
            found.append(pattern)
            if self.any_quotes and re.search(r"[\"']\*?[\w@./]", pattern):
                found.append(pattern.translate(str.maketrans("\"'", "'\"")))
            # Tools read a directive with or without its spaces, as in `//@ts-ignore`.
            if directive := re.fullmatch(r"(# |// ?|-- )(\S.*)", pattern):
                mark, words = directive[1].strip(), directive[2]
                for spelling in (words, words.replace(": ", ":")):
                    found += [mark + spelling, f"{mark} {spelling}"]
        return list(dict.fromkeys(found))

    def may_be_in(self, text: str) -> bool:
        # A notebook stores its quotes escaped.
        text = self._folded(text.replace('\\"', '"') if self.path.endswith(".ipynb") else text)
        return any(needle in text for needle in self.needles)

    def lines_in(self, version: _Version) -> Iterator[int]:
        """The indexes of the lines that match in code, and that `unless` does not excuse."""
        candidates = lines_holding(self.needles, self._folded(version.text))
        for count, (index, _) in enumerate(candidates):
            if count >= MAX_CANDIDATE_LINES:
                raise _TooManyError
            if self.count(version, index) and not self._is_excused(version, index):
                yield index

    def count(self, version: _Version, index: int) -> int:
        line = self._folded(version.lines[index])
        columns = set()
        for pattern in self.adds:
            for column in islice(patterns.starts(pattern, line), MAX_LINES):
                if self._is_code(version, index, column, pattern):
                    columns.add(column)
        return len(columns)

    def _is_excused(self, version: _Version, index: int) -> bool:
        if not self.unless:
            return False
        lines = statement(version.lines, index)
        return any(patterns.occurs(self.unless, self._folded(line)) for line in lines)

    def _is_code(self, version: _Version, index: int, column: int, pattern: str) -> bool:
        """A match may start at the mark that opens a comment or string, but not inside one."""
        if self.is_prose and (self.is_for_prose or not re.search(_LOOKS_LIKE_CODE, pattern)):
            return True
        line_start = version.offsets[index]
        start = version.not_code.around(line_start + column)
        if start is None:
            return not self._is_method(version.lines[index][max(column - 20, 0) : column], pattern)
        # A comment after code may hold several directives: `x  # type: ignore`.
        mark = re.match(_COMMENT_MARK, pattern)
        if not mark or start < line_start or not version.text.startswith(mark[0], start):
            return False
        follows_code = version.text[max(line_start, start - 80) : start].strip()
        return bool(follows_code) and version.lines[index][column - 1].isspace()

    def _is_method(self, before: str, pattern: str) -> bool:
        """`model.eval()` is not the builtin `eval(`, and `def eval(` is no call of it."""
        if not before.endswith((".", "def ")) or before.endswith(("...", *_GLOBAL_OBJECTS)):
            return False
        call = re.match(r"(\w+)\(", pattern)
        return bool(call and languages.is_builtin(self.path, call[1]))


def _removed_lines(rule: Trigger, edits: list[Addition]) -> Counter[str]:
    """The lines that may only have moved from one of the rule's files to another."""
    removed: Counter[str] = Counter()
    if len(edits) > 1:
        for edit in edits:
            if rule.covers(edit.old_path) and _Wanted(rule, edit.path).may_be_in(edit.before):
                removed.update(edit.removed)
    return removed


def _new_matches(
    wanted: _Wanted, edit: Addition, before: _Version, after: _Version, moved: Counter[str]
) -> Iterator[int]:
    """The matching lines that are not old ones, whether those were kept, moved or edited."""
    matches = wanted.lines_in(after)
    old: dict[str, list[int]] = {}
    if wanted.may_be_in(before.text):
        for index in wanted.lines_in(before):
            old.setdefault(before.line(index), []).append(index)
    if old:
        # The lines that were kept come first, so that of two equal lines the new one is reported.
        new = set(edit.new)
        unmatched = []
        for index in sorted(matches, key=lambda index: index in new):
            if old.get(after.line(index)):
                old[after.line(index)].pop()
            else:
                unmatched.append(index)
        matches = iter(sorted(unmatched))
    gone = sorted(chain.from_iterable(old.values()))
    for index in matches:
        line = after.line(index)
        if moved.get(line) and line not in edit.removed:
            moved[line] -= 1
            continue
        for old_index in gone[:_MAX_COMPARED]:
            has_no_more = wanted.count(after, index) <= wanted.count(before, old_index)
            if has_no_more and _is_same_line(before, old_index, after, index):
                gone.remove(old_index)
                break
        else:
            yield index


def _is_same_line(before: _Version, old_index: int, after: _Version, index: int) -> bool:
    """Whether a line is an edit of an old one: it is in its place, or has most of its words."""
    if old_index == index:
        return True
    for step in (-1, 1):
        neighbour = after.line(index + step)
        if re.search(r"\w", neighbour) and neighbour == before.line(old_index + step):
            return True
    old_words = set(re.findall(r"\w+", before.line(old_index)[:1000]))
    words = set(re.findall(r"\w+", after.line(index)[:1000]))
    return len(old_words & words) > len(old_words | words) / 2
