"""What one text claims: its terms, which it urges and which it forbids, its names and amounts."""

from __future__ import annotations

from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from gitlearn.core import lexicon
from gitlearn.core.words import fold, is_stop, split, stem


class Claim(NamedTuple):
    terms: frozenset[str]
    """The stems that carry meaning, and a topic for each that has alternatives."""
    urged: frozenset[str]
    denied: frozenset[str]
    """A term that is both urged and denied, or is only a circumstance, is in neither set."""
    words: tuple[Word, ...]


class Role(Enum):
    TERM = auto()
    FILLER = auto()
    NEGATION = auto()
    REJECTION = auto()
    CONDITION = auto()
    URGING = auto()
    COMMA = auto()
    STOP = auto()


class Word(NamedTuple):
    text: str
    role: Role
    term: str
    """Empty for a word that says nothing of the subject."""
    is_name: bool


_ROLES = {
    word: role
    for role, words in (
        (Role.FILLER, lexicon.FILLER | {"over"}),
        (Role.URGING, lexicon.CHOOSING | lexicon.URGING),
        (Role.NEGATION, lexicon.NEGATIONS),
        (Role.REJECTION, lexicon.REJECTIONS),
        (Role.CONDITION, lexicon.CONDITIONS),
        (Role.STOP, lexicon.TURNS),
        (Role.COMMA, ",、،()"),
    )
    for word in words
}
_TIMING = frozenset(word for group in lexicon.OPPOSITES for word in group) | {"unless", "except"}


@cache
def _synonyms() -> dict[str, str]:
    return {stem(word): stem(group[0]) for group in lexicon.SYNONYMS for word in group}


def term_of(word: str) -> str:
    root = stem(lexicon.NUMBERS.get(word, word))
    return _synonyms().get(root, root)


@cache
def topics() -> dict[str, str]:
    """Each term that has alternatives, with the topic it shares with them."""
    kinds = (("rival", lexicon.RIVALS), ("opposite", lexicon.OPPOSITES))
    return {
        term_of(word): f"{kind} {group[0]}"
        for kind, groups in kinds
        for group in groups
        for word in group
    }


def _word(written: str, quoted: bool) -> Word:
    text = fold(written)
    role = _ROLES.get(text, Role.STOP if is_stop(text) else Role.TERM)
    if quoted and text.isalpha():
        role = Role.TERM
    elif "\u3041" <= text <= "\u309f" and role is Role.TERM:
        role = Role.FILLER  # Hiragana spells endings and particles.
    is_term = role is Role.TERM or (role is Role.CONDITION and text in _TIMING)
    is_name = quoted or written[1:] != text[1:] or not text.isalpha()
    return Word(text, role, term_of(text) if is_term else "", is_name)


@lru_cache(maxsize=65536)
def _words(chunk: str) -> tuple[Word, ...]:
    return tuple(_word(written, "`" in chunk) for written in split(chunk))


def _stances(words: list[Word]) -> tuple[set[str], set[str]]:
    """The terms that are urged and those that are denied, clause by clause."""
    urged: set[str] = set()
    denied: set[str] = set()
    clause: list[str] = []
    stance: set[str] | None = urged
    previous = ""
    preferring = False
    for text, role, term, _ in words:
        if role is Role.TERM:
            clause.append(term)
        elif role is Role.NEGATION:
            stance = urged if stance is denied else denied
        elif role is Role.URGING:
            preferring = text in lexicon.PREFERRING
            if stance is None and previous == ",":
                stance = urged
        else:
            contrast = (previous, text) in lexicon.CONTRASTS or (text == "over" and preferring)
            if contrast or role is not Role.FILLER:
                if stance is not None:
                    stance.update(clause)
                clause = []
                if role is Role.REJECTION and previous == "to":
                    stance = None
                elif contrast or role is Role.REJECTION:
                    stance = urged if stance is denied else denied
                elif role is Role.CONDITION or (role is Role.COMMA and stance is denied):
                    stance = None
                else:
                    stance = urged
        previous = text
    if stance is not None:
        stance.update(clause)
    return urged, denied


@lru_cache(maxsize=16384)
def claim_of(text: str) -> Claim:
    words = [word for chunk in text.split() for word in _words(chunk)]
    terms = {word.term for word in words}
    terms.discard("")
    topic = topics()
    terms.update([topic[term] for term in terms if term in topic])
    urged, denied = _stances(words)
    return Claim(
        frozenset(terms), frozenset(urged - denied), frozenset(denied - urged), tuple(words)
    )
