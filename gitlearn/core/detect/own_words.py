"""A person's own sentences, apart from what they quoted or pasted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from gitlearn.core.detect.cues import FUTURE
from gitlearn.core.markdown import in_code
from gitlearn.core.text import one_line, sentence_spans, uncapitalised
from gitlearn.core.transcript import strip_injected

# Anything longer is not a rule, and the limit keeps every cue's search cheap.
_MAX_SENTENCE_CHARS = 500
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(details|blockquote|pre)>.*?(?:</\1>|\Z)", re.S)
_LIST_MARKER = re.compile(r" {0,6}(?:[-*•]|\d{1,2}[.)]) +")
_PASTED = re.compile(
    r" {4}|\t|\s*(?:[>$#|+{<]|//|/\*|@@|\[?\d{2,4}[-:/]\d\d|\[\w+\] |\S+:\d+[: ]|E {2}|npm [A-Zw]"
    r"|(?:\w*(?:Error|Warning|Exception)|error|warning|fatal|hint|remote):"
    r"|(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAILED|Traceback)\b)"
)
# A line that hands over someone else's words.
_INTRODUCES = re.compile(
    r"\b(?:says?|said|reads|wrote|logs?|output|error|message|translate|summari[sz]e|proofread"
    r"|rewrite|text|prompt|file|readme)\b[^.:]{0,40}:$",
    re.I,
)
_HANDS_OVER = re.compile(
    r"\b(?:translate|summari[sz]e|proofread|rewrite|reply to|pasted?|e-?mail|mail|ticket|article)\b"
    r"[^.:]{0,60}:$",
    re.I,
)
# A fence or quotation marks show where the text ends.
_FENCED_NEXT = re.compile(r":\s*\n\s*(?:```|~~~|>)")
_QUOTED = re.compile(
    r"`[^`]{1,400}`|\"[^\"]{1,400}\"|“[^“”]{1,400}”|„[^„“]{1,400}“|«[^«»]{1,400}»"
    r"|「[^「」]{1,400}」|(?<!\w)['‘][^'‘’]{1,400}['’](?!\w)"
)
# A line break, written as a tab, where the sentence plainly goes on.
_UNFINISHED = re.compile(
    r"(?:,|\b(?:the|an?|to|of|with|for|and|or|not|use|always|never|before|after|than))\t"
    r"|\w\t(?:unless|except|until|because|before|after|when|if|without|instead|rather|or|but)\b"
)
# "From now on:" over a list opens each of its items.
_HEADS_A_LIST = re.compile(
    rf"(?:please )?({FUTURE}|always|never)"
    r"(?:,? (?:please )?(?:\w+ )?(?:these|the following)(?: \w+)?)?:",
    re.I,
)


@dataclass(frozen=True)
class Sentence:
    text: str
    # The same length, with quotations and code blanked by underscores so that no cue matches there.
    masked: str

    def __getitem__(self, part: slice) -> Sentence:
        return Sentence(self.text[part], self.masked[part])


def unfenced_lines(text: str) -> Iterator[str]:
    """Every line, with those of code fences and hidden or quoting HTML left empty."""
    lines = _HIDDEN.sub("", strip_injected(text)).splitlines()
    for line, is_code in zip(lines, in_code(lines, chat=True), strict=True):
        yield "" if is_code else line.rstrip()


def paragraphs(text: str) -> Iterator[list[Sentence]]:
    """The sentences of each paragraph or list item that the writer wrote themselves."""
    for paragraph in _own_paragraphs(text):
        paragraph = re.sub(r"(?<![\w/`*])\*\*([^*`/]{1,400})\*\*", r"\1", paragraph)
        masked = _QUOTED.sub(lambda quote: "_" * len(quote[0]), paragraph).replace("’", "'")
        whole = Sentence(paragraph, masked)
        sentences = [whole[span] for span in sentence_spans(masked)]
        yield [sentence for sentence in sentences if len(sentence.text) <= _MAX_SENTENCE_CHARS]


def _own_paragraphs(text: str) -> Iterator[str]:
    """Each paragraph or list item on one line, leaving out what was pasted."""
    held: list[str] = []
    # Set from a line such as "the log says:" until the next blank line.
    quoting = False
    # A handed-over text that starts after a blank line may hold blank lines, so it runs to the end.
    just_introduced = False
    # What a heading such as "From now on:" puts before each item of its list.
    opening = ""
    for line in unfenced_lines(text):
        marker = _LIST_MARKER.match(line)
        words = one_line(line[marker.end() :] if marker else line)
        is_own = words and not quoting and (marker or not _PASTED.match(line))
        continues = held and not marker and _goes_on(held[-1], words)
        if held and not (continues and is_own):
            yield " ".join(held)
            held = []

        if words and not marker and not continues:
            opening = ""
            cue = _HEADS_A_LIST.fullmatch(words)
            if is_own and cue:
                opening = cue[1] + (", " if " " in cue[1] else " ")
                continue
        if is_own and marker and opening:
            held.append(opening + uncapitalised(words))
        elif is_own:
            held.append(words)

        if not words and just_introduced and not _FENCED_NEXT.search(text):
            break
        just_introduced = bool(_HANDS_OVER.search(words[-80:]))
        if not words:
            quoting = False
        elif just_introduced or _INTRODUCES.search(words[-60:]):
            quoting = True
    if held:
        yield " ".join(held)


def _goes_on(line: str, following: str) -> bool:
    """Whether a sentence wraps. Chat omits full stops, so a short line usually ends one."""
    unfinished = len(line) > 50 or _UNFINISHED.search(f"{line[-20:]}\t{following[:20]}")
    return bool(unfinished) and following[:1].islower()
