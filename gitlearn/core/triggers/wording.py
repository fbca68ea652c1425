"""What an English rule plainly recommends, forbids or requires. Anything subtler needs a model.

The patterns read a text whose code spans are numbered (`0`, `1`), so that code cannot mislead them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitlearn.core import markdown
from gitlearn.core.text import CODE_SPAN, sentences
from gitlearn.core.triggers import implicit

_SPAN = r"`\d+`"
# One span, or several in a list.
_SPANS = rf"{_SPAN}(?:(?:, {_SPAN})*,?(?: (?:or|nor|and) |/){_SPAN})*"
_PLACE = rf"(?: (?:in|under|inside) ({_SPANS}))?"

_CONTRAST = r"\b(?:instead of|rather than|not|never|don't|avoid|over)\b"
_CLAUSE_END = rf"[;:,—–]| - |\bbut\b|(?={_CONTRAST})"
_BANNED = r"(?:strictly )?(?:forbidden|prohibited|banned|not allowed)"
# A label that forbids what follows it: "FORBIDDEN: `x`", or a heading "Never" over a list.
_BANNING_LABEL = (
    rf"(?:^|(?<=: ))(?:❌ ?)?(?:(?:{_BANNED}|never|do not|don't|avoid): |{_BANNED} (?=`))"
)
_RECOMMENDING = (
    r"(?:^\W*(?:(?:always|only|please|just|instead) )*(?:use|run|call|prefer)"
    r"|^always(?= `)|\b(?:with|via|using|through))"
)
# "Run X only after Y" does not recommend X at all times.
_CONDITION = r"\b(?:only|unless|after|until|once|if)\b"
# "Never commit before `make test`" forbids neither committing nor testing.
_CIRCUMSTANCE = r"\b(?:without|before|after|until|unless|except|if|outside|other than|together)\b"
# What may stand between a "never" and the thing that it forbids. "Never skip `X`" forbids no X.
_AS_OBJECT = (
    r"(?:(?:ever|just|directly) )?"
    r"(?:(?:use|using|run|running|call|calling|invoke|execute|add|adding|write|do) )?"
    rf"(?:(?:the|an?|any|new|bare|plain|raw|\w+ like|\w+ such as) )*({_SPANS})(?! with `){_PLACE}"
)
_AS_MEANS = rf"[^`]*\b(?:with|via|using) ({_SPANS}){_PLACE}$"
# What follows one of these gives a reason, and limits nothing.
_REASON = r"\b(?:because|since|so that|so)\b|[;—–]"
_LIMIT = r"\b(?:when(?:ever)?|while|if|unless|except|during|on|in|inside|against)\b"
_PURPOSE = rf"\b(?:for|to)\b|{_SPAN} with\b"
# What may follow a forbidden command without limiting the ban, unlike "to main" or "twice".
_NO_LIMIT = (
    r"\W*(?:(?:directly|manually|yourself|by hand|ever|here|anywhere|at all|commands?)\b\W*)*"
    r"(?:(?:or|nor|etc|to (?:install|add|manage)|for (?:\w+ )?(?:packages?|dependenc\w+))\b.*)?"
)
_EXCEPTION = (
    r"\b(?:exceptions?:|except\b(?! `)|unless|only (?:use (?:it |`\d+` )?)?(?:when|if|for))"
)
_EXAMPLE = r"\bfor example\b|\be\.g\."

# An order to run something, unlike "CI will run" or "you can run".
_FROM_NOW = r"from (?:now|here) on|(?:going|moving) forwards?|in (?:the )?future|next time"
_ORDER = (
    rf"(?:^|[,:]|\b(?:{_FROM_NOW}|always|please|then|must|should"
    r"|(?:sure|remember|forg[eo]t) to|(?:make|be) sure you))\W*run"
)
_RUNNING = rf"(?:{_ORDER}|\bwithout running) ({_SPANS})|({_SPANS}) must (?:pass|succeed|exit 0)\b"
_EVERY = r"(?:(?:you|each|every|any|all|an?|the|your|making) )*"
_GIT_ACTS = {"git commit": r"\bcommit(?:s|ting)?\b", "git push": r"\bpush(?:es|ing)?\b"}
_FINISHING = r"\b(?:finish(?:ed|ing)?|done|complet(?:e|ed|ing))\b"
_STEP_LIMIT = r"\b(?:when|while|if|unless|except|only|optional(?:ly)?|ideally)\b|^for\b"
_CHANGING = rf"\bafter {_EVERY}(?:code )?(?:chang|edit|modif)\w*(?: to)?([^,:;]*)"


class Ban(NamedTuple):
    # The paths to which the words confine it.
    paths: list[str]
    # Whether it holds always, and not only "for JSON" or "in tests".
    is_outright: bool


class Advice(NamedTuple):
    recommended: list[str]
    forbidden: dict[str, Ban]


class Step(NamedTuple):
    """A command that must be run. Any one of `needs` will do."""

    needs: list[str]
    # The commands that wait for it. With none, it is due when the agent finishes.
    before: list[str]
    paths: list[str]
    # Whether it is always due, and not only "after changing Go code".
    is_outright: bool


class _Numbered:
    def __init__(self, text: str) -> None:
        self._spans: list[str] = []
        lines = text.replace("’", "'").split("\n")
        in_code = markdown.in_code([line.strip() for line in lines])
        prose = "\n".join(line for line, is_code in zip(lines, in_code, strict=True) if not is_code)
        self.text = re.sub(CODE_SPAN, self._number, prose).replace("**", "")

    def _number(self, span: re.Match[str]) -> str:
        self._spans.append(span[0].strip("`").strip())
        return f"`{len(self._spans) - 1}`"

    def code(self, words: str) -> str:
        """The words with each span's text put back."""
        return re.sub(r"`(\d+)`", lambda found: "".join(self._spans[int(found[1]) :][:1]), words)

    def spans(self, words: str) -> list[str]:
        return [self.code(span) for span in re.findall(_SPAN, words)]


def advice(text: str) -> Advice:
    numbered = _Numbered(text)
    has_exception = re.search(_EXCEPTION, numbered.text, re.I) is not None
    recommended: list[str] = []
    discouraged: set[str] = set()
    forbidden: dict[str, Ban] = {}
    for sentence in map(_with_plain_negation, sentences(numbered.text)):
        for clause in _clauses(sentence):
            against = re.match(rf"{_CONTRAST} (.*)", clause, re.I)
            if not against:
                recommended += map(numbered.code, _recommended_in(clause))
                continue
            things, where = _forbidden_in(against[1])
            discouraged.update([*map(numbered.code, things), *numbered.spans(clause)[:1]])
            if re.search(_EXAMPLE, sentence[: sentence.find(clause[:5])], re.I):
                continue
            paths = [span for span in numbered.spans(where) if implicit.is_path(span)]
            statement = _statement_of(clause, sentence)
            if paths:
                statement = re.sub(rf" \w+ {_SPANS}$", "", statement)
            for thing in map(numbered.code, things):
                is_limited = _is_limited(thing, statement) or _is_qualified(against[1])
                is_outright = not (has_exception or is_limited)
                forbidden.setdefault(thing, Ban(paths, is_outright))
    recommended = [thing for thing in recommended if thing not in discouraged]
    return Advice(recommended[: implicit.MAX_SPANS], forbidden)


def _with_plain_negation(sentence: str) -> str:
    """Both "FORBIDDEN: `x`" and "`x` is forbidden" become "never `x`"."""
    sentence = re.sub(rf"({_SPANS}) (?:is|are) {_BANNED}", r"never \1", sentence, flags=re.I)
    sentence = re.sub(_BANNING_LABEL, "never ", sentence, flags=re.I)
    return re.sub(r"(?i)\bnever (?=never |do not |don't |avoid )", "", sentence)


def _clauses(sentence: str) -> Iterator[str]:
    # The commas of a list end no clause, nor does one before an exception.
    sentence = re.sub(r", (?=without|unless|except)", " ", sentence)
    joined = re.sub(_SPANS, lambda found: re.sub(r",(?: or)?", " or", found[0]), sentence)
    for part in re.split(_CLAUSE_END, joined.rstrip(".!"), flags=re.I):
        yield part.strip()


def _recommended_in(clause: str) -> Iterator[str]:
    for found in re.finditer(rf"{_RECOMMENDING} (?=({_SPAN}|.+)(.*))", clause, re.I):
        if not re.search(_CONDITION, found[1] + found[2], re.I):
            yield found[1]


def _forbidden_in(words: str) -> tuple[list[str], str]:
    """Of the words after a "never": the things that it forbids, and the spans that say where."""
    if re.search(_CIRCUMSTANCE, words, re.I):
        return [], ""
    if "`" not in words:
        thing = re.sub(r"(?i)^(?:use|run|call|with) ", "", words)
        return [re.split(f"{_LIMIT}|{_PURPOSE}|{_REASON}", thing)[0].strip() or thing], ""
    found = re.match(_AS_OBJECT, words, re.I) or re.match(_AS_MEANS, words, re.I)
    things, where = found.groups("") if found else ("", "")
    return re.findall(_SPAN, things), where


def _statement_of(clause: str, sentence: str) -> str:
    """The sentence up to the reason that it gives for a clause."""
    start = max(sentence.find(clause[:12]), 0)
    return (sentence[:start] + re.split(_REASON, sentence[start:], flags=re.I)[0]).rstrip(".! ")


def _is_limited(thing: str, statement: str) -> bool:
    # `grep` has many purposes, and "for JSON" picks one. `pip install` has only the one.
    has_many_purposes = " " not in thing
    limit = f"{_LIMIT}|{_PURPOSE}" if has_many_purposes else _LIMIT
    return re.search(limit, statement, re.I) is not None


def _is_qualified(words: str) -> bool:
    """Whether the words after a "never" say more of their code spans than that they are banned."""
    found = re.match(_AS_OBJECT, words, re.I)
    if not found:
        return False
    following = re.split(_REASON + r"|\(", words[found.end() :], flags=re.I)[0]
    # "Don't just run `X`" asks for more than X, and does not forbid it.
    return words.lower().startswith("just ") or not re.fullmatch(_NO_LIMIT, following, re.I)


def is_preference(text: str) -> bool:
    """Whether it says "avoid" or "prefer", which leave room for exceptions."""
    return re.search(r"(?i)\b(?:avoid|prefer)\b", _Numbered(text).text) is not None


def step(text: str) -> Step | None:
    """What "Run `X` before you commit" asks for, or "Never push without running `X`"."""
    numbered = _Numbered(text)
    for sentence in sentences(numbered.text):
        running = re.search(_RUNNING, sentence, re.I)
        if not running:
            continue
        opening, closing = sentence[: running.start()], sentence[running.end() :]
        order = running[0].lower()
        if order.startswith("without"):
            opening = re.sub(r"(?i)\b(?:never|do not|don't)\b", "before", opening)
        elif order.startswith("forg"):
            opening = ""
            closing += "" if "before" in closing else " before finishing"
        if re.search(_CONTRAST, opening, re.I):
            continue
        rest = re.split(_REASON, f"{opening},{closing}", flags=re.I)[0]
        listed = running[1] or running[2]
        # Any one of `needs` will do, so of "`a` and `b`" only the last is asked for.
        needs = numbered.spans(listed) if " or " in listed else numbered.spans(listed)[-1:]
        if found := _when_due(needs, rest, numbered):
            return found
    return None


def _when_due(needs: list[str], words: str, numbered: _Numbered) -> Step | None:
    """`words` are the sentence without the command."""
    paths = []
    is_outright = not re.search(_STEP_LIMIT, words, re.I)
    changing = re.search(_CHANGING, words, re.I)
    if changing:
        what = re.sub(r"(?i)\bbefore\b.*", "", changing[1])
        paths = [span for span in numbered.spans(what) if implicit.is_path(span)]
        is_anything = re.fullmatch(rf"(?i)\W*{_EVERY}(?:code|files?|anything)?\W*", what)
        is_outright = is_outright and bool(paths or is_anything)
    acts = " ".join(
        re.findall(rf"(?i)\bbefore {_EVERY}((?:commit|push|finish|are|call)[^:]*)", words)
    )
    before = [command for command, act in _GIT_ACTS.items() if re.search(act, acts, re.I)]
    if re.search(_FINISHING, acts, re.I):
        return Step(needs, [], paths, is_outright)
    return Step(needs, before, paths, is_outright) if before or changing else None
