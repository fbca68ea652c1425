"""What reading a file gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gitlearn.core.markdown import storable
from gitlearn.core.model import Draft, ProposalNote

EXCERPT_LENGTH = 80
_DOUBTFUL = ("prose that gives no instruction", "a description", "an introduction", "a table")


class LeftOut(NamedTuple):
    line: int
    text: str
    reason: str


def line_of(draft: Draft) -> int:
    return int((draft.ref or "").rpartition("#L")[2])


@dataclass
class Rules:
    name: str
    kind: str  # "rules", "log" or "mulch"
    drafts: list[Draft] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    # The heading that is being read.
    heading: str = ""
    # What was left out only for its wording, in full, so that a model can judge it.
    doubtful: list[Draft] = field(default_factory=list)
    # By a draft's line, the headings and lead-in that were put before its own words.
    contexts: dict[int, str] = field(default_factory=dict)
    # Whether all the drafts have the file's scope, rather than each its own.
    has_file_scope: bool = False

    def _draft(self, line: int, body: str, **fields: Any) -> Draft:
        section = f"{self.name}: {self.heading}".removesuffix(": ")
        return Draft(
            storable(body), ref=f"{self.name}#L{line}", note=ProposalNote(section=section), **fields
        )

    def add(self, line: int, body: str, **fields: Any) -> None:
        self.drafts.append(self._draft(line, body, **fields))

    def leave_out(self, line: int, text: str, reason: str) -> None:
        excerpt = " ".join(text.split())
        if len(excerpt) > EXCERPT_LENGTH:
            excerpt = excerpt[: EXCERPT_LENGTH - 1] + "…"
        self.left_out.append(LeftOut(line, excerpt, reason))
        if reason in _DOUBTFUL:
            self.doubtful.append(self._draft(line, text))
