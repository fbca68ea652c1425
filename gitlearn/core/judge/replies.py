"""Checking the judge's reply. Whatever code can check is not taken on trust."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from gitlearn.core.judge.questions import Piece, Question, Rule
from gitlearn.core.judge.work import FileChange, Line, without_secrets
from gitlearn.core.text import one_line
from gitlearn.core.triggers.added import ALLOW


class Claim(NamedTuple):
    """A finding as the model gave it."""

    rule: str
    path: str
    quote: str
    why: str
    sure: bool


class Judged(NamedTuple):
    """A finding that passed the checks."""

    rule: Rule
    # Empty for conduct: a command, or the agent's last message.
    path: str
    # Zero where there is no file, or only an excerpt of it.
    line: int
    quote: str
    why: str

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class _Place(NamedTuple):
    change: FileChange
    line: int
    is_whole_line: bool = True


def parse(reply: Any) -> list[Claim]:
    """Raises a ValueError that tells the model what is wrong, unless the reply is the schema."""
    listed = reply.get("findings") if isinstance(reply, dict) else None
    if not isinstance(listed, list):
        raise ValueError('it is not an object with a "findings" list')
    claims = []
    for item in listed:
        if not isinstance(item, dict):
            raise ValueError("each finding must be an object")
        item = {**item, "path": item.get("path") or ""}
        for key in ("rule", "path", "quote", "why"):
            if not isinstance(item.get(key), str):
                raise ValueError(f'each finding needs "{key}" as a string')
        if not isinstance(item.get("sure"), bool):
            raise ValueError('each finding needs "sure" as true or false')
        claims.append(Claim(*(item[key] for key in Claim._fields)))
    return claims


def checked(question: Question, claims: list[Claim]) -> tuple[list[Judged], int]:
    """The sure findings that hold, and how many named a rule or quoted work that is not there."""
    findings, unfounded = [], 0
    for claim in claims:
        if not claim.sure:
            continue
        rule = question.rules.get(claim.rule.strip("[] "))
        if rule is None or not _squeezed(claim.quote):
            unfounded += 1
            continue
        quote = one_line(claim.quote, 200)
        why = one_line(without_secrets(claim.why), 400)
        places = _places(question.pieces, claim, rule)
        is_conduct = any(_squeezed(claim.quote) in _squeezed(said) for said in question.own_words)
        if is_conduct and not (places and claim.path):
            findings.append(Judged(rule, "", 0, quote, why))
        elif not places:
            unfounded += 1
        else:
            open_places = [place for place in places if not allows(*place[:2], rule.id)]
            # The same line may be at fault in several places, with a claim for each.
            taken = {finding.place for finding in findings if finding.rule is rule}
            for change, number, _ in open_places:
                finding = Judged(rule, change.path, 0 if change.is_excerpt else number, quote, why)
                if finding.place not in taken:
                    findings.append(finding)
                    break
    return findings, unfounded


def allows(change: FileChange, number: int, id: str) -> bool:
    """Whether a line, or a comment alone on the line above, exempts it from a rule."""
    if ALLOW not in (change.after or ""):
        return False
    lines = ["", *(change.after or "").split("\n")]
    mark = rf"{ALLOW}\b.*(?<![\w/.-]){re.escape(id)}(?![\w-])"
    is_above = re.match(rf"\W*{mark}", lines[number - 1])
    return bool(is_above or re.search(mark, lines[number]))


def _squeezed(text: str) -> str:
    """Models copy words well, and white space badly."""
    return "".join(text.split())


def _places(pieces: list[Piece], claim: Claim, rule: Rule) -> list[_Place]:
    """Where the work holds the quote: in the file that was named if it is there, else in any."""
    unmarked = re.sub(r"(?m)^[+-]", "", claim.quote)
    found: list[_Place] = []
    for piece in pieces:
        change = piece.change
        if not rule.covers([change.path, change.renamed_from or change.path]):
            continue
        is_named_anew = change.before is None or change.after is None or change.renamed_from
        if is_named_anew and claim.quote.strip() == change.path:
            found.append(_Place(change, 1))
        for quote in dict.fromkeys([_squeezed(claim.quote), _squeezed(unmarked)]):
            for other_side in "-+":
                side = [line for line in piece.lines if line.mark not in ("@", other_side)]
                found += _occurrences(change, side, quote)
    named = [place for place in found if place.change.path == claim.path.removeprefix("./")]
    found = named or found
    return [place for place in found if place.is_whole_line] or found


def _occurrences(change: FileChange, lines: list[Line], quote: str) -> Iterator[_Place]:
    """Those that take in a changed line. A quote of the context alone is not this work."""
    if not quote:
        return
    texts = [_squeezed(line.text) for line in lines]
    starts = [0, *accumulate(map(len, texts))]
    for found in re.finditer(re.escape(quote), "".join(texts)):
        first, last = (bisect_right(starts, at) - 1 for at in (found.start(), found.end() - 1))
        for position in range(first, last + 1):
            if lines[position].mark != " " and texts[position]:
                is_whole = (starts[first], starts[last + 1]) == found.span()
                yield _Place(change, lines[position].number, is_whole)
                break
