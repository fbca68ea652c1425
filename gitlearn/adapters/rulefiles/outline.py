"""A Markdown file as sections of blocks, each with its source text and line."""

from __future__ import annotations

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from gitlearn.adapters.rulefiles import wording
from gitlearn.core import markdown
from gitlearn.core.errors import GitlearnError

# Prompts are often wrapped in tags and banners, which Markdown would join to the text beside them.
_WRAPPER = re.compile(r"</?[A-Za-z][\w-]*(?:\s[^<>]*)?>|={3,} .* ={3,}")
_SUMMARY = re.compile(
    r"^ *(?:<details[^<>]*>\s*)?<summary[^<>]*>(.{0,300}?)</summary> *$", re.S | re.M
)
# A generator that joins several files into one puts such a line before each.
_NEXT_SOURCE = re.compile(r"<!--\s*(?:source|begin)\b:?\s*\S+\.mdc?\s*-->", re.I)
_TABLE_RULE = re.compile(r"^(?=.*\|)(?=.*-)[ |:-]+$", re.M)
_MARKER = re.compile(r" *(?:[-*+]|\d{1,9}[.)])(?= |$)")


@dataclass(frozen=True)
class Block:
    kind: str  # A mistune token type, or "table".
    line: int
    text: str

    @property
    def ordered(self) -> bool:
        return self.text.lstrip()[0].isdigit()

    def items(self) -> Iterator[Block]:
        """The top-level items of a list, without their markers, with their children."""
        lines = self.text.expandtabs(4).split("\n")
        starts, content_column = [0], len(lines[0]) + 1
        for index, line in enumerate(lines):
            marker = _MARKER.match(line)
            indent = len(line) - len(line.lstrip())
            if marker and indent < content_column:
                if index > 0:
                    starts.append(index)
                content_column = marker.end() + 1
        for start, end in pairwise([*starts, len(lines)]):
            first = markdown.unbulleted(lines[start])
            rest = textwrap.dedent("\n".join(lines[start + 1 : end]))
            yield Block("item", self.line + start, f"{first}\n{rest}".strip())


@dataclass(eq=False)
class Section:
    """A heading and the blocks up to the next one. Text above any heading has level 0."""

    heading: str
    level: int
    line: int
    parent: Section | None = None
    blocks: list[Block] = field(default_factory=list)
    # A lone top heading names the file, not a topic in it.
    is_title: bool = False
    # The name of a tag such as <forbidden> that it is inside, whatever headings lie between.
    tag: str = ""

    def lineage(self) -> list[Section]:
        """This section and those that hold it, innermost first."""
        return [self, *self.parent.lineage()] if self.parent else [self]


def _tokens(text: str) -> list[dict[str, Any]]:
    """mistune's block tokens, each with the place where it starts, which mistune does not keep."""
    # Loading it takes a tenth of a capture, which usually finds the passages remembered.
    from mistune import BlockParser, BlockState

    class State(BlockState):
        def append_token(self, token: dict[str, Any]) -> None:
            if token["type"] == "block_code":  # Indented code can bypass `parse_method`.
                token["start"] = self.cursor
            super().append_token(token)

        def add_paragraph(self, text: str) -> None:
            super().add_paragraph(text)
            self.tokens[-1].setdefault("start", self.cursor)

    class Parser(BlockParser):
        def parse_method(self, m: re.Match[str], state: BlockState) -> int | None:
            count = len(state.tokens)
            end = super().parse_method(m, state)
            # A list or quote also parses the block that ends it, and may be put before that one.
            for token in state.tokens[max(count - 1, 0) :]:
                token.setdefault("start", m.start())
            return end

    state = State()
    state.process(text)
    Parser().parse(state)
    return sorted(state.tokens, key=lambda token: token["start"])


def outline(lines: list[str]) -> list[Section]:
    sections, tag = [Section("", 0, 1)], ""
    lines = _with_summaries_as_headings(lines)
    for token, block in _blocks(lines):
        if _NEXT_SOURCE.fullmatch(block.text.strip()) and _has_content(sections[-1]):
            sections.append(Section("", 0, block.line))
            tag = ""
        elif block.kind == "heading":
            level = token["attrs"]["level"]
            parent = next(each for each in sections[-1].lineage() if each.level < level)
            heading = " ".join(token["text"].split())
            if lines[block.line - 1].lstrip().startswith("<"):
                tag = heading
            sections.append(Section(heading, level, block.line, parent, tag=tag))
        elif block.kind != "thematic_break":
            sections[-1].blocks.append(block)
    top_level = [section for section in sections if section.level == 1]
    if len(top_level) == 1 and top_level[0] is sections[1]:
        sections[1].is_title = True
    return sections


def _has_content(section: Section) -> bool:
    """Straight under a heading or a label, a comment only says where the list below came from."""
    return bool(section.blocks) and not section.blocks[-1].text.rstrip("*").endswith(":")


def _with_summaries_as_headings(lines: list[str]) -> list[str]:
    """Each `<summary>` on one line, however it was laid out, and every other line in its place."""

    def on_one_line(found: re.Match[str]) -> str:
        words = " ".join(re.sub(r"<[^<>]*>|\*\*", "", found[1]).split())
        return f"<summary>{words}</summary>" + "\n" * found[0].count("\n")

    changed = _SUMMARY.sub(on_one_line, "\n".join(lines)).split("\n")
    code = markdown.in_code(lines)
    return [old if is_code else new for old, new, is_code in zip(lines, changed, code, strict=True)]


def _as_markdown(line: str, following: str) -> str:
    """Markdown would drop a tag, and join a plain label to the text above it."""
    if summary := _SUMMARY.fullmatch(line):
        return f"###### {summary[1]}"
    if line.strip() == "</details>":
        return "######"
    if line.startswith(":::"):
        return ""  # The fence of an admonition.
    if _WRAPPER.fullmatch(line.rstrip()):
        label = re.sub(r"[\W_]+", " ", line).strip()
        if not (wording.forbids(label) or wording.qualifies(label)):
            return ""
        return "######" if line.startswith("</") else f"###### {label.capitalize()}"
    is_plain = line[:1] not in " \t#>|<" and not _MARKER.match(line)
    if is_plain and _MARKER.match(following) and wording.is_bare_label(line):
        return f"> {line.strip(' *_:：')}:"
    # The parser is quadratic in a run of spaces.
    return re.sub(r"(?<=\S)[ \t]{40,}", " ", line) if line.strip() else ""


def _blocks(lines: list[str]) -> Iterator[tuple[dict[str, Any], Block]]:
    code = markdown.in_code(lines)
    following = [next(filter(str.strip, lines[n + 1 : n + 3]), "") for n in range(len(lines))]
    lines = [
        line if is_code and line.strip() else _as_markdown(line, after)
        for line, is_code, after in zip(lines, code, following, strict=True)
    ]
    tokens = _tokens("\n".join(lines) + "\n")
    offsets = list(accumulate(len(line) + 1 for line in lines))
    starts = [bisect_right(offsets, token["start"]) for token in tokens]
    for token, (start, end) in zip(tokens, pairwise([*starts, len(lines)]), strict=True):
        text = "\n".join(lines[start:end]).rstrip()
        kind = token["type"]
        if kind == "paragraph" and _TABLE_RULE.search(text):
            kind = "table"
        if text:
            yield token, Block(kind, start + 1, text)


def select(sections: list[Section], wanted: str, name: str) -> list[Section]:
    """The sections under each heading that is `wanted`, or failing that contains it."""
    key = _key(wanted)
    named = {section for section in sections[1:] if _key(section.heading) == key}
    if not named:
        named = {section for section in sections[1:] if f" {key} " in f" {_key(section.heading)} "}
    if not named:
        headings = ", ".join(dict.fromkeys(f"'{section.heading}'" for section in sections[1:]))
        fix = f"choose from {headings}" if headings else "it has no headings, so drop --section"
        raise GitlearnError("section", f"{name} has no section '{wanted}': {fix}.")
    return [section for section in sections if named.intersection(section.lineage())]


def _key(heading: str) -> str:
    return " ".join(re.findall(r"\w[\w+#]*", heading.casefold()))
