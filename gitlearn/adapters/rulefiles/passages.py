"""A rule file as passages, each with its place."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

from gitlearn.adapters.rulefiles.following import Reached
from gitlearn.adapters.rulefiles.result import line_of
from gitlearn.core import markdown


class Passage(NamedTuple):
    """A bullet with its children, or a paragraph, as `import` would cut it."""

    file: str
    line: int
    heading: str
    # It stands alone, since it opens with its `context`.
    text: str
    # Gitignore patterns from the repository's root. None means everywhere.
    paths: list[str]
    # False where only its wording says that it is no rule: a description or a table, say.
    is_rule: bool
    # The headings and the lead-in that were put before its own words.
    context: str
    # The file's lines, from its first up to the next passage.
    source: str
    # False for a record of a log or of another tool's store, which no rule is linked to.
    is_instruction: bool

    @property
    def id(self) -> str:
        return f"{self.file}:{self.line}"


def passages_in(file: Reached) -> list[Passage]:
    rules = file.rules()
    lines = markdown.split_lines(file.text)
    drafts = [(draft, True) for draft in rules.drafts]
    drafts += [(draft, False) for draft in rules.doubtful]
    drafts.sort(key=lambda pair: line_of(pair[0]))
    starts = [*(line_of(draft) for draft, _ in drafts), len(lines) + 1]
    passages = []
    for draft, is_rule in drafts:
        line = line_of(draft)
        end = starts[min(bisect_right(starts, line), len(starts) - 1)]
        section = (draft.note and draft.note.section) or ""
        passages.append(
            Passage(
                file=file.path,
                line=line,
                heading=section.partition(": ")[2],
                text=draft.body,
                paths=draft.paths,
                is_rule=is_rule,
                context=rules.contexts.get(line, "") if is_rule else "",
                source="\n".join(lines[line - 1 : end - 1]).rstrip(),
                is_instruction=rules.kind == "rules",
            )
        )
    return passages
