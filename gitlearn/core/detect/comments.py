"""Telling by its wording whether a review comment states a rule for future work."""

from __future__ import annotations

import re

from gitlearn.core.detect.cues import BARE_VERB, DONT, ENGLISH, KIND, OPENING, VERB, search
from gitlearn.core.detect.own_words import Sentence, unfenced_lines
from gitlearn.core.detect.standing_rules import capitalised, point, standing_language, stated_rules

_USUALLY = r"(?:usually|generally|typically|normally|conventionally|consistently|tend to|try to)"
# A reviewer, unlike someone steering a task, is expected to generalise, so weaker cues count.
_CUSTOM = "|".join(
    (
        rf"\bwe(?:'ve| have)?(?: {DONT}| do| should)? {_USUALLY}\b(?! (?:get|see|receive|hit)\b)",
        rf"\b(?:{_USUALLY}|in general|as a rule),? (?:(?:in|for) [^,]{{1,40}}, )?"
        rf"(?:we|you should|prefer|avoid|use|{DONT})\b",
        rf"\b{_USUALLY} (?:not )?(?:a )?(?:good|bad|better|best|prefer|discouraged|recommended)",
        r"\b(?:should|must|need to|have to|want to|better to|best to) (?:almost )?(?:always|never)"
        r" (?!(?:happen|be (?:reached|called|hit|null|none|true|false|empty|anything))\b)",
        rf"\b(?:should|good idea to|best to) {_USUALLY}\b",
        r"\bwe(?: (?:should|try to|want to|like to|strongly|would))? (?:prefer|avoid|discourage)\b",
        rf"(?:^|, )we (?:only |always |never |{DONT} |no longer )?(?:use|allow|follow|require) ",
        rf"\bwe (?:should not|shouldn'?t|must not) (?:use|be using|rely|depend|expose|add {KIND})",
        r"\b(?:by|our|the|usual|naming|project|coding|code|existing|follows?) conventions?\b",
        r"\b(?:(?:best|good|bad|common|standard) practices?|conventionally|idiomatic|anti-?pattern"
        r"|rule of thumb|style ?guide|house style|our (?:policy|standard|style|guidelines)"
        r"|(?:is|are) (?:preferred|discouraged|not allowed))\b",
        r"\b(?:should|must|please|let'?s|try to|best to|better to|like to) (?:\w+ )?avoid\b"
        r"(?! (?:the|this|that) .*\b(?:this|here)\b)",
        r"\b(?:should|must)(?: not| never|n'?t) be used\b|\b(?:should be|best) avoided\b",
        r"\b(?:where|wherever|when|whenever) possible\b|\bas much as possible\b",
        r"\b(?:for consistency|consistent with|(?:rest of|throughout|across) (?:the|our) "
        r"(?:code ?base|code|project|repo|docs|documentation|site))\b",
        r"\bwe (?:\w+ ){1,8}?(?:everywhere|elsewhere|throughout|in (?:all )?other \w+)\b",
        rf"\bwe (?:always|never|{DONT}(?: want to)?|like to|aim to|strive to|only) {VERB} ",
        r"\b(?:always|never) (?:use|prefer)\b|\balways (?:better|best|good|safer|preferable)\b",
        rf"^(?:{_USUALLY}|in general)\b.*\b(?:should|better|best|good)\b",
        r"\b(?:i|we) (?:\w+ )?prefer (?:not )?(?:to \w+|\w+ing) (?!the |this |it |that )",
        r"\blet'?s (?:\w+ ){0,2}(?:always|never)\b",
    )
)
_DEFINITE = r"(?:the|this|that|these|those|it|them|here|my|your)\b"
# Instructions that are about a kind of thing, provided that they point at nothing in particular.
_GENERIC = "|".join(
    (
        rf"{OPENING}(?:avoid|prefer|favou?r) (?!{_DEFINITE})",
        rf"{OPENING}{DONT} (?!worry|think|need|know|forget|merge|bother|understand|like|want|mind"
        rf"|care|remember|believe|feel){BARE_VERB} (?!{_DEFINITE}|_)\w",
        rf"{OPENING}(?:use|keep|write|put|start|end|spell out|capitali[sz]e|cite|limit|name|prefix)"
        rf" (?!{_DEFINITE})(?:{KIND}|.* (?:for|in|with|on) (?:all |every |{KIND})|.* when \w+ing)",
        rf"(?:^|, |\b(?:think|believe|imo|that) )(?:all |our )?{KIND} "
        r"(?:should|must|need to|have to)(?:n't)? (?!(?:pass|work|be (?:fine|green|ok))\b)",
        rf"^(?:all |our )?{KIND} (?:need|require) {KIND}",
        r"^(?:every|each|any|no) (?:[\w-]+ ){1,3}(?:should|must|needs)\b",
        rf"^no (?!need|worries|problem|idea|thanks|changes|issues|comments\W*$|objections|concerns"
        rf"|further|more|other|strong){KIND} (?:in|as|for|on)\b",
    )
)
_PARTICULAR = (
    r"\b(?:here|above|below|(?:this|that|these|those) \w+|(?:line|paragraph|section|page|step)s?"
    r" (?:\d+|one|two|three|four|five)|the (?:first|second|third|last))\b"
)
_UNSURE = (
    r"\b(?:for now|this time|i wonder|not sure|(?:do not|don't) know|is there|let me know|lmk)\b"
    r"|\b(?:looks? (?:good|fine|great)|lgtm|this (?:one )?is (?:fine|ok))\b"
    r"|^(?:why|how|what|do (?:we|you)|does|is|are)\b"
)
_REMEMBER = re.compile(r" {0,3}/remember:?\s+(\S.*)", re.I)


def durable_rule(comment: str) -> str | None:
    """The rule in the commenter's own words, or None if the comment is only about this change."""
    rules = [capitalised(rule) for rule in dict.fromkeys(stated_rules(comment, _is_rule))]
    return " ".join(rules) or None


def remembered(comment: str) -> list[str]:
    """The RULE of each `/remember RULE` line."""
    matches = map(_REMEMBER.match, unfenced_lines(comment))
    return [found[1] for found in matches if found]


def _is_rule(sentence: Sentence) -> bool:
    words = sentence.masked
    if _REMEMBER.match(words) or search(_UNSURE, words):
        return False
    if standing_language(sentence):
        return True
    if search(_CUSTOM, words):
        return not search(r"\bdo (?:this|that|it|so)(?: again)?\W*$", words)
    return bool(
        search(_GENERIC, words)
        and not search(_PARTICULAR, point(words))
        and not search(ENGLISH.passing, point(words))
    )
