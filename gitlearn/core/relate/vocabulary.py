"""Reading the words of a text: what each does in its sentence, and the term that it stands for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from gitlearn.core.relate import wordlists
from gitlearn.core.relate.words import fold, is_stop, split, stem

Role = Literal["term", "filler", "negation", "rejection", "condition", "urging", "comma", "stop"]


@dataclass(slots=True)
class Word:
    text: str
    role: Role
    key: str = ""
    """Empty for punctuation."""
    term: str = ""
    """Empty for a word that says nothing of the subject."""
    is_name: bool = False
    """Written as code, or with capitals or digits."""
    is_number: bool = False


EDGE = Word(".", "stop")
"""Stands for what lies beyond either end of a text."""

_CLASSES: dict[Role, frozenset[str]] = {
    "filler": wordlists.FILLER | wordlists.OTHER_FILLER,
    "urging": wordlists.CHOOSING | wordlists.URGING,
    "negation": wordlists.NEGATIONS,
    "rejection": wordlists.REJECTIONS,
    "condition": wordlists.CONDITIONS | wordlists.REASONS,
    "stop": wordlists.TURNS | wordlists.DISMISSALS,
    "comma": frozenset(",、،()"),
}
_ROLES: dict[str, Role] = {}
for _role, _words in _CLASSES.items():
    _ROLES.update(dict.fromkeys(_words, _role))


@lru_cache(maxsize=65536)
def read(chunk: str) -> tuple[Word, ...]:
    """The words of a run of text that holds no white space."""
    return tuple([_word(written, "`" in chunk) for written in split(chunk)])


@lru_cache(maxsize=65536)
def _word(written: str, quoted: bool) -> Word:
    key = fold(written)
    text = key
    # French joins an article or "ne" to the next word.
    if written[:2].lower() in ("n'", "l'", "d'"):
        text = key[1:]
    if is_stop(text):
        return Word(text, _ROLES.get(text, "stop"))
    role = _ROLES.get(text, "term")
    if (quoted and text.isascii()) or (written.isupper() and text in wordlists.OTHER_FILLER):
        role = "term"  # In backticks `any` is a type; in capitals MIT is not German "mit".
    elif role == "term" and "\u3041" <= text[0] <= "\u309f":
        role = "filler"  # Hiragana spells endings and particles.
    if role != "term" and text not in wordlists.LIMITING:
        return Word(text, role, key)
    term = term_of(text)
    is_number = term[-1].isdigit() and not term[0].isalpha()
    is_name = not is_number and (quoted or written != text or not text.isalpha())
    return Word(text, role, key, term, is_name, is_number)


def term_of(word: str) -> str:
    root = stem(wordlists.NUMBERS.get(word, word))
    return _synonyms().get(root, root)


@cache
def _synonyms() -> dict[str, str]:
    usual = {}
    for group in wordlists.SYNONYMS:
        for word in group:
            usual[stem(word)] = stem(group[0])
    return usual


@cache
def topics() -> dict[str, str]:
    """Each term that has alternatives, with a name for the choice between them."""
    found = {}
    for kind, groups in (("rival", wordlists.RIVALS), ("opposite", wordlists.OPPOSITES)):
        for group in groups:
            for word in group:
                found[term_of(word)] = f"{kind} {group[0]}"
    return found


@cache
def choices() -> frozenset[str]:
    return frozenset(topics())


@cache
def qualifiers() -> frozenset[str]:
    return frozenset(map(term_of, wordlists.QUALIFIERS))


@cache
def units() -> frozenset[str]:
    return frozenset(map(term_of, wordlists.UNITS))
