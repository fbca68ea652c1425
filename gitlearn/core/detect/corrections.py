"""A person's durable corrections during a run, in their own words."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from gitlearn.core.constants import SOURCES
from gitlearn.core.detect.cues import DONT, ENGLISH, KIND, LANGUAGES, has_stem, search
from gitlearn.core.detect.own_words import Sentence
from gitlearn.core.detect.standing_rules import (
    capitalised,
    point,
    says,
    standing_language,
    stated_rules,
)
from gitlearn.core.model import Draft
from gitlearn.core.tools import TOOLS
from gitlearn.core.transcript import Turn

_CONVENTION = (
    r"\b(?:tabs|(?:snake|camel|kebab|pascal|title|sentence)[ _-]?case|(?:single|double) quotes"
    r"|semicolons|f-strings|(?:absolute|relative) imports|(?:named|default) exports|pathlib"
    r"|(?:british|american) (?:english|spelling)|emojis?|em[ -]dashes|conventional commits)\b"
)
# "Don't put emojis in commit messages" is about a kind of work; "don't touch the tests" is not.
_ABOUT_A_KIND = rf"^(?:{DONT} (?:use|put|add|include)|stop \w+ing) (?!the\b)[^,]* (?:in|to) {KIND}"
_OBJECTION = r"^\W*(?:no+|nope|wrong|nein|non|不对|不是|不|いいえ|いや|違う)[,.!，、。 ]"
_RETRACTION = r"^(?:\w+[,.!]? ){0,2}(?:(?:scratch|forget|disregard) that(?! \w)|i take that back)"
_TAKEN_BACK = r"\b(?:(?:scratch|forget|disregard|ignore) that|i take that back|never ?mind)(?! \w)"
_NAME = re.compile(r"[a-z][a-z0-9+-]*")


def corrections(turns: Sequence[Turn]) -> list[tuple[Turn, Draft]]:
    found: list[tuple[Turn, Draft]] = []
    programs = set(TOOLS)
    agent_acted = False
    previous = None
    for turn in turns:
        if turn.role != "person":
            agent_acted = True
            programs.update((turn.command or "").split(maxsplit=1)[:1])
            continue
        if search(_RETRACTION, turn.text[:60]):
            found = [(said, draft) for said, draft in found if said is not previous]
        previous = turn
        if not has_stem(turn.text):
            continue
        # Before the agent has done anything, "use X, not Y" only specifies the task.
        correcting = agent_acted or search(_OBJECTION, turn.text[:40])
        is_rule = partial(_is_rule, programs=programs if correcting else None)
        rules = dict.fromkeys(stated_rules(_after_retraction(turn.text), is_rule))
        found += [(turn, _draft(rule)) for rule in rules]
    return found


def _after_retraction(text: str) -> str:
    """The words after the last that the writer took back."""
    return re.split(_TAKEN_BACK, text, flags=re.I)[-1]


def may_correct(text: str) -> bool:
    """Whether these words would be a correction in the middle of a run."""
    return has_stem(text) and any(stated_rules(text, partial(_is_rule, programs=set(TOOLS))))


def _is_rule(sentence: Sentence, programs: set[str] | None) -> bool:
    if standing_language(sentence):
        return True
    if programs is None:
        return False
    if says(sentence, ENGLISH, _ABOUT_A_KIND):
        return True
    if not any(says(sentence, language, language.contrast) for language in LANGUAGES):
        return False
    # "Use the task queue" names no tool: a tool's name takes no article.
    words = re.sub(r"\b(?:the|an?|this|that|just|make sure) \S+", "", sentence.text.lower())
    return bool(programs.intersection(_NAME.findall(words)) or search(_CONVENTION, sentence.text))


def _draft(rule: str) -> Draft:
    forbids = any(search(language.prohibition, point(rule)) for language in LANGUAGES)
    return Draft(
        body=capitalised(rule),
        category="warning" if forbids else "pattern",
        source="approval",
        confidence=SOURCES["approval"],
        evidence=rule,
    )
