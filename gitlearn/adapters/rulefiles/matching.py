"""Finding a rule's words among the passages of instruction files."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from gitlearn.adapters.rulefiles import statements
from gitlearn.adapters.rulefiles.passages import Passage
from gitlearn.adapters.rulefiles.statements import Statement
from gitlearn.core.events import digest
from gitlearn.core.relate import wordlists
from gitlearn.core.relate.claims import claim_of
from gitlearn.core.relate.relation import Relation, relate
from gitlearn.core.relate.rewording import is_rewording, still_forbids
from gitlearn.core.relate.words import text_key
from gitlearn.core.text import sentences

# A text is compared in full with this many passages: those that share most of its words.
SHORTLIST = 12
# The least share of a rule's own words that a rewording keeps, if it has enough to tell by.
_SHARED_AFTER_REWORDING = 0.6
_TELLING_WORDS = 4
# The share of their terms that a passage has in common with the one that it has replaced.
_SUCCESSOR_OVERLAP = 0.5


def mark(text: str) -> str:
    """What a rule's `of` key holds: a digest of the words that it was made from."""
    return digest(text_key(text), digits=8)


class Found(NamedTuple):
    """A whole passage or, if there are `parts`, those statements of it."""

    passage: Passage
    parts: tuple[Statement, ...] = ()

    @property
    def line(self) -> int:
        return statements.line_in(self.passage, self.parts[0]) if self.parts else self.passage.line

    @property
    def id(self) -> str:
        return f"{self.passage.file}:{self.line}"

    @property
    def text(self) -> str:
        if not self.parts:
            return self.passage.text
        return "\n\n".join(part.text for part in self.parts)

    @property
    def is_most_of_passage(self) -> bool:
        return not self.parts or 2 * len(self.parts) >= len(statements.of_passage(self.passage))


def _found(passage: Passage, parts: list[Statement]) -> Found:
    is_whole = set(parts) == set(statements.of_passage(passage))
    return Found(passage, () if is_whole else tuple(parts))


class Matcher:
    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages

    @cached_property
    def _by_mark(self) -> dict[str, list[Passage]]:
        found = defaultdict(list)
        for passage in self.passages:
            found[mark(passage.text)].append(passage)
        return found

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, passage in enumerate(self.passages):
            for word in _word_starts(passage.text):
                found[word].append(number)
        return found

    def _likely(self, text: str, least: float = 1 / 3) -> list[Passage]:
        """The passages that hold at least this share of a text's words, in the files' order."""
        words = _word_starts(text)
        shared: Counter[int] = Counter()
        for word in words:
            shared.update(self._by_word.get(word, ()))
        enough = [number for number, total in shared.items() if total >= least * len(words)]
        # Of those that share as many words, the shortest are the most alike.
        ranked = sorted(enough, key=lambda n: (-shared[n], len(self.passages[n].text), n))
        return [self.passages[number] for number in sorted(ranked[:SHORTLIST])]

    def holding(self, text: str, original: str | None = None) -> list[Found]:
        """Each place that still says what a rule says. `original` is the rule's `of` key."""
        unchanged = self._by_mark.get(original or "") or self._by_mark.get(mark(text))
        if unchanged:
            return [Found(passage) for passage in unchanged]
        found = []
        # Its headings may have been renamed, and its reason dropped.
        own_words = statements.after_headings(text).partition(" because ")[0]
        likely = self._likely(own_words, _SHARED_AFTER_REWORDING)
        if len(_word_starts(own_words)) < _TELLING_WORDS:
            likely = self._likely(text)
        for passage in likely:
            # A person may have reworded the rule that one statement gave.
            current = statements.of_passage(passage) if original else ()
            parts = [part for part in current if mark(part.text) == original]
            parts = parts or _counterparts(text, passage)
            if parts:
                found.append(_found(passage, parts))
        return found

    def quoted(self, typed: str, *, to_forbid: bool = False) -> Found | None:
        """The place that a person means by its `FILE:LINE`, or by typing its words.

        The bare words of a line under "Never" say its opposite, unless they are typed `to_forbid`.
        """
        if place := re.fullmatch(r"(?:\./)?(\S+):(\d+)", typed.strip()):
            return self.at_line(place[1], int(place[2]))
        typed = re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+", "", typed)
        if found := self.holding(typed):
            return found[0]
        # They leave out the heading or the exception that goes with a line, but not its meaning.
        for passage in self._likely(typed):
            for part in statements.of_passage(passage):
                bare = sentences(part.words)[0]
                keeps_sense = to_forbid or Statement(part.labels, bare).is_plain
                if is_rewording(typed, bare) and keeps_sense:
                    return _found(passage, [part])
        return None

    def at_line(self, file: str, line: int) -> Found | None:
        for passage in self.passages:
            last = passage.line + passage.source.count("\n")
            if passage.file != file or not passage.line <= line <= last:
                continue
            parts = statements.of_passage(passage)
            starts = [statements.line_in(passage, part) for part in parts]
            start = max((each for each in starts if each <= line), default=passage.line)
            on_line = [part for part, at in zip(parts, starts, strict=True) if at == start]
            # A line that ends in a colon means little without those under it.
            if not on_line or on_line[-1].words.rstrip("*_").endswith(":"):
                return Found(passage)
            return _found(passage, on_line)
        return None

    def related(self, text: str, overlap: float) -> Iterator[tuple[Found, Relation]]:
        """Each statement that a text repeats, resembles or contradicts."""
        for passage in self._likely(text):
            for part in statements.of_passage(passage):
                if relation := relate(text, part.text, overlap):
                    yield _found(passage, [part]), relation

    def successor(self, text: str, file: str, taken: set[str]) -> Found | None:
        """What a file says now, where it once said this. `taken` are other rules' passages."""
        best, most = None, _SUCCESSOR_OVERLAP
        for passage in self._likely(text):
            if passage.file != file or passage.id in taken:
                continue
            choices = [Found(passage)]
            choices += [_found(passage, [part]) for part in statements.of_passage(passage)]
            for choice in choices:
                overlap = _overlap(text, choice)
                if overlap > most or (overlap == most and best is None):
                    best, most = choice, overlap
        return best


def keeps_triggers(old: str, new: Found, trigger_texts: list[str]) -> bool:
    """Whether what a changed rule said of its triggers still stands, or has only grown stricter."""
    trigger_words = _word_starts(" ".join(trigger_texts))
    current = statements.of_passage(new.passage)
    for reading in statements.readings(old):
        concerned = [part for part in reading if _word_starts(part.words) & trigger_words]
        if all(_still_stands(part, current) for part in concerned or reading):
            return True
    return False


def _still_stands(old: Statement, current: tuple[Statement, ...]) -> bool:
    return any(old.means_the_same(new) or still_forbids(old.text, new.text) for new in current)


def _counterparts(text: str, passage: Passage) -> list[Statement]:
    """The passage's statements that say all that a text says. Empty if it does not."""
    current = statements.of_passage(passage)
    has_steps = re.search(r"(?m)^ *\d+[.)] ", text) is not None
    for reading in statements.readings(text):
        places = [_place_of(old, current) for old in reading]
        if -1 not in places and (places == sorted(places) or not has_steps):
            return [current[place] for place in dict.fromkeys(places)]
    return []


def _place_of(old: Statement, current: tuple[Statement, ...]) -> int:
    words = _word_starts(old.words.partition(" because ")[0])
    for place, new in enumerate(current):
        # Comparing meanings is slow, and most statements share too few words to need it.
        if 2 * len(words & _word_starts(new.words)) >= len(words) and old.means_the_same(new):
            return place
    return -1


def _overlap(text: str, found: Found) -> float:
    """Headings are left out, since all the bullets under one share its words."""
    headings = claim_of(found.passage.context).subject
    ours, theirs = claim_of(text).subject - headings, claim_of(found.text).subject - headings
    return len(ours & theirs) / len(ours | theirs) if ours | theirs else 0.0


@lru_cache(maxsize=8192)
def _word_starts(text: str) -> frozenset[str]:
    """A quick stand-in for stems. Scripts without spaces give a word for each character."""
    if not text.isascii():
        text = "".join(f" {each} " if "\u3040" <= each <= "\u9fff" else each for each in text)
    words = re.findall(r"[^\W_]+", text.casefold())
    return frozenset(word[:4] for word in words if word not in wordlists.FILLER)
