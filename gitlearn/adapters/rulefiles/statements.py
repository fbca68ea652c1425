"""A passage as statements: its sentences and sub-bullets, each with what stands over it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from gitlearn.adapters.rulefiles import wording
from gitlearn.adapters.rulefiles.passages import Passage
from gitlearn.core import markdown
from gitlearn.core.relate.rewording import is_rewording, may_limit, takes_back
from gitlearn.core.relate.words import text_key
from gitlearn.core.text import one_line, sentences

_MAX_HEADINGS = 5
# What import adds from a file's front matter is not part of any line.
_OCCASION = re.compile(r"\n\n\(Applies to: .*\)$")


class Statement(NamedTuple):
    # The headings, lead-in and parent bullets above it, outermost first.
    labels: tuple[str, ...]
    # One sentence, and any after it that may limit it.
    words: str

    @property
    def text(self) -> str:
        """Its words, after the labels that they cannot do without."""
        return " ".join([*(f"{label}:" for label in self.needed_labels), self.words])

    @property
    def needed_labels(self) -> list[str]:
        """Those that forbid or limit it. A mere topic counts only if the words say too little."""
        return [label for label in self.labels if self._needs(label)]

    def _needs(self, label: str) -> bool:
        if wording.forbids(label):
            return not wording.is_firm(self.words)
        if wording.qualifies(label) or takes_back(label):
            return True
        if wording.instructs(self.words):
            return False
        # "Always use" over "uv", or any heading straight over a name or another language.
        is_lead_in = wording.instructs(f"{label} it")
        is_nearest = label == self.labels[-1]
        return is_lead_in or (is_nearest and not wording.is_english_sentence(self.words))

    @property
    def is_plain(self) -> bool:
        """Whether its words keep their sense without its labels, which "Never" would not."""
        return not any(wording.forbids(label) for label in self.needed_labels)

    def means_the_same(self, new: Statement) -> bool:
        if not is_rewording(self.words, _without_stress(new.words, self.words)):
            return False
        # Whether a label is needed depends on the words, so both are judged by the same ones.
        ours, theirs = self.needed_labels, new._replace(words=self.words).needed_labels
        return len(ours) == len(theirs) and all(map(is_rewording, ours, theirs))


def _without_stress(new: str, old: str) -> str:
    """A new opening such as "IMPORTANT:" changes nothing."""
    label, colon, rest = new.partition(":")
    is_stress = colon and label.strip("*_ ").isalpha() and not wording.topic_words(label)
    return rest if is_stress and label not in old else new


def of_passage(passage: Passage) -> tuple[Statement, ...]:
    return _split(passage.context, passage.text.removeprefix(passage.context))


def readings(text: str) -> Iterator[tuple[Statement, ...]]:
    """A rule's text as statements, for each place where its headings might end."""
    for end in _heading_ends(text):
        if found := _split(text[:end], text[end:]):
            yield found


def after_headings(text: str) -> str:
    """The part of a rule's text that is surely not a heading."""
    return text[_heading_ends(text)[-1] :]


def _heading_ends(text: str) -> list[int]:
    colons = re.finditer(r":(?= |$)", text.partition("\n")[0])
    return [0, *(colon.end() for colon in colons)][: _MAX_HEADINGS + 1]


def line_in(passage: Passage, statement: Statement) -> int:
    """The line of the file on which a statement of this passage starts."""
    keys = [text_key(markdown.unbulleted(line)) for line in passage.source.split("\n")]
    opening = " ".join(text_key(statement.words).split()[:12])
    # The last line from which its opening can still be read.
    for offset in reversed(range(len(keys))):
        if f" {opening} " in f" {' '.join(filter(None, keys[offset:]))} ":
            return passage.line + offset
    return passage.line


@lru_cache(maxsize=4096)
def _split(context: str, text: str) -> tuple[Statement, ...]:
    headings = tuple(filter(None, map(str.strip, re.split(r":(?: |$)| / ", context))))
    found: list[Statement] = []
    # Each bullet that the next may be inside: its indentation, and the place of its last sentence.
    parents: list[tuple[int, int]] = []
    for indent, words in _blocks(_OCCASION.sub("", text).strip()):
        while parents and parents[-1][0] >= indent:
            parents.pop()
        labels = headings + tuple(_as_label(found[place].words) for _, place in parents)
        for number, sentence in enumerate(sentences(words)):
            is_child = bool(parents) and number == 0
            limited = parents[-1][1] if is_child else len(found) - 1
            if found and _limits(sentence, found[limited].words, is_same_block=number > 0):
                joined = f"{found[limited].words} {sentence}"
                found[limited] = found[limited]._replace(words=joined)
            else:
                found.append(Statement(labels, sentence))
        if found:
            parents.append((indent, len(found) - 1))
    return tuple(found)


def _as_label(words: str) -> str:
    return words.replace("**", "").rstrip(":：. ")


def _limits(sentence: str, rule: str, *, is_same_block: bool) -> bool:
    if wording.amends(sentence):
        return True
    # "Deprecated." or "Not any more."
    is_terse = len(sentence.split()) <= 3 and not wording.instructs(sentence)
    return (is_terse and is_same_block) or may_limit(sentence, rule)


def _blocks(text: str) -> list[tuple[int, str]]:
    """Each bullet with its indentation, and each paragraph with -1. Code joins what is above it."""
    lines = text.split("\n")
    blocks: list[tuple[int, list[str]]] = []
    after_blank = True
    for line, is_code in zip(
        lines, markdown.in_code([each.strip() for each in lines]), strict=True
    ):
        indent = len(line) - len(line.lstrip())
        if not line.strip():
            after_blank = True
            continue
        if blocks and is_code:
            blocks[-1][1].append(line)
        elif markdown.BULLET.match(line):
            blocks.append((indent, [markdown.unbulleted(line)]))
        elif after_blank:
            blocks.append((indent - 1, [line]))
        else:
            blocks[-1][1].append(line)
        after_blank = False
    return [(indent, one_line(" ".join(block))) for indent, block in blocks]
