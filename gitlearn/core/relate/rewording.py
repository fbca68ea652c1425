"""Whether an edit to a sentence has left its meaning as it was.

A rule stays enforced through such an edit, so every doubtful case counts as a change.
"""

from __future__ import annotations

import re
from itertools import pairwise

from gitlearn.core.relate import contrasts, wordlists
from gitlearn.core.relate.claims import Claim, claim_of
from gitlearn.core.relate.vocabulary import qualifiers
from gitlearn.core.relate.words import text_key
from gitlearn.core.text import CODE_SPAN

MAX_TERMS_ADDED_OR_DROPPED = 2
_SHORTEST_MISSPELLING = 5
# A reason that ends the sentence, and does not go on to make an exception.
_REASON = re.compile(
    r"[,;(]? ?\b(?:because|so that)\b(?!.*\b(?:but|except|unless|only|though)\b)[^;]*$", re.I
)
# These turn an order into advice.
_SOFTENING = frozenset({"prefer", "preferred", "recommended", "consider", "try", "discouraged"})
# What follows these says where a rule holds.
_PLACING = frozenset({"in", "on", "within", "at", "to", "from", "with"})


def is_rewording(old: str, new: str) -> bool:
    old, new = _REASON.sub("", old), _REASON.sub("", new)
    if text_key(old) == text_key(new):
        return True
    x, y = claim_of(_respelled(old, new)), claim_of(new)
    if not x.terms & y.terms or x.stances.denied != y.stances.denied:
        return False
    if _denials(x) != _denials(y) or _conditions(x) != _conditions(y) or x.force != y.force:
        return False
    if contrasts.qualified(x, y) or contrasts.exchanged(x, y):
        return False
    return x.terms == y.terms or _differ_in_detail(x, y)


def still_forbids(old: str, new: str) -> bool:
    """Whether the new sentence forbids all that the old one did, with no new exception."""
    x, y = claim_of(old), claim_of(new)
    if not x.stances.denied or not x.stances.denied <= y.stances.denied:
        return False
    if _denials(x) != _denials(y):
        return False
    added = y.terms - x.terms
    is_limited = added & qualifiers() or added & _placed(y) or not all(map(str.isalnum, added))
    is_softer = _conditions(y) - _conditions(x) or y.force - x.force
    return not (is_limited or is_softer or contrasts.negated(x, y) or contrasts.judges(y, x))


def may_limit(sentence: str, rule: str) -> bool:
    """Whether a sentence that follows a rule might take something back from it."""
    later, earlier = claim_of(sentence), claim_of(rule)
    if (later.terms - later.stances.denied) & earlier.stances.denied:
        return True
    if later.stances.denied & earlier.stances.urged:
        return True
    opening = [word.text for word in later.words if word.key][:2]
    points_back = not {"this", "that", "these", "it", "above"}.isdisjoint(opening)
    hedges = later.may_deny or later.force or _conditions(later) or later.terms & qualifiers()
    return points_back and bool(hedges)


def takes_back(heading: str) -> bool:
    """Whether a heading, such as "Deprecated", may cancel what stands under it."""
    claim = claim_of(heading)
    return bool(_denials(claim) or claim.terms & qualifiers())


def _denials(claim: Claim) -> int:
    """Counted, since a colon hides what the "Never" of "Never: push to main" denies."""
    return sum(word.role in ("negation", "rejection") for word in claim.words)


def _conditions(claim: Claim) -> set[str]:
    return {w.text for w in claim.words if w.role == "condition" or w.text in _SOFTENING}


def _differ_in_detail(x: Claim, y: Claim) -> bool:
    """Whether one text only adds a word or two that neither narrow the other nor judge it."""
    shorter, longer = sorted((x, y), key=lambda claim: len(claim.terms))
    extra = longer.terms - shorter.terms
    if not shorter.terms < longer.terms or len(shorter.terms) < 3:
        return False
    if len(extra) > MAX_TERMS_ADDED_OR_DROPPED or not all(map(str.isalpha, extra)):
        return False
    # In a language that has no word list here, the extra word could be its "not".
    is_known_language = any(word.role in ("urging", "negation") for word in shorter.words)
    if not is_known_language or longer.first_term in extra or extra & longer.names:
        return False
    return not (extra & _placed(longer) or contrasts.judges(longer, shorter))


def _placed(claim: Claim) -> set[str]:
    """Each term that follows a word such as "in", with or without an article between."""
    words = [w for w in claim.words if w.text in _PLACING or w.text not in wordlists.FILLER]
    return {second.term for first, second in pairwise(words) if first.text in _PLACING}


def _respelled(old: str, new: str) -> str:
    """The old text, with the new one's spelling of each word that differs only by a slip."""
    ours, theirs = _prose_words(old), _prose_words(new)
    for word in ours - theirs:
        for other in theirs - ours:
            if _is_slip(word, other):
                old = re.sub(rf"\b{word}\b", other, old)
    return old


def _prose_words(text: str) -> set[str]:
    return set(re.findall(rf"\b[a-z]{{{_SHORTEST_MISSPELLING},}}\b", re.sub(CODE_SPAN, "", text)))


def _is_slip(one: str, other: str) -> bool:
    """Two letters exchanged, or one left out, inside a word. Its ends carry too much meaning."""
    shorter, longer = sorted((one, other), key=len)
    for at in range(1, len(longer) - 1):
        without = longer[:at] + longer[at + 1 :]
        exchanged = longer[:at] + longer[at + 1] + longer[at] + longer[at + 2 :]
        if shorter in (without, exchanged):
            return True
    return False
