"""Splitting text into words, in any script."""

from __future__ import annotations

import re
import unicodedata
from functools import cache, lru_cache

import snowballstemmer

from gitlearn.core.relate import wordlists

_IDEOGRAPHS = "\u3400-\u9fff"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
_PUNCTUATION = r"\x00-/:-@\[-`{-\xbf\u060c\u061b\u061f\u0964\u2000-\u206f\u3000-\u3040\u30fb\ufeff"
# Defined by exclusion because `\w` omits the vowel signs of Indic scripts, and emoji.
_LETTER = rf"[^{_PUNCTUATION}\u3041-\u9fff]"
_NEVER = "(?!)"
_STOPS = frozenset(".,;:!?()—–。、،؛؟।")


@cache
def _word_pattern(has_unspaced: bool) -> re.Pattern[str]:
    """Chinese and Japanese take ten times as long to compile, so other text does without them."""
    phrases, letter, unspaced = _NEVER, f"[^{_PUNCTUATION}]", _NEVER
    if has_unspaced:
        phrases = "|".join(sorted(wordlists.UNSPACED, key=len, reverse=True))
        letter, unspaced = _LETTER, f"[{_KATAKANA}]+ | [{_IDEOGRAPHS}{_HIRAGANA}]"
    return re.compile(
        rf"""
          (?<![A-Za-z0-9_-]) --?[A-Za-z][A-Za-z0-9-]*     # an option
        | (?:(?<![\w-])-)? [0-9]+ (?:[.,][0-9]+)* (?![A-Za-z]+[0-9])
        | {phrases}
        | {letter}+ (?:'{letter}+)* (?:\+\+|\#)?
        | {unspaced}
        | (?<=`) [^\w`]{{1,3}} (?=`)                      # punctuation that is the subject
        | [<>=!]=+ | && | \|\| | \?[.?](?=\w) | \.\./ | [<>=+%^~$]
        | [.:!?](?![A-Za-z0-9/]) | [,;()—–。、،؛؟।]
        """,
        re.VERBOSE,
    )


def split(chunk: str) -> list[str]:
    """The words, symbols and stops of a run of text that holds no white space."""
    if chunk.isascii() and chunk.isalpha():
        return [chunk]
    chunk = unicodedata.normalize("NFKC", chunk).replace("’", "'")
    return _word_pattern(max(chunk, default="") >= "\u3041").findall(chunk)


def fold(word: str) -> str:
    """A word without its case, which only a short option such as `-F` keeps."""
    if word[0] == "-" and word[1:2] != "-":
        return word
    # Apostrophes are dropped, unless they are the whole word, as in "escape `'`".
    return word.casefold().replace("'", "") or word


def is_stop(word: str) -> bool:
    return word in _STOPS


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The English stem of a folded word. Other words pass through."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return word
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


def text_key(text: str) -> str:
    """What is left of a text without its case, punctuation and white space."""
    words = []
    for chunk in text.split():
        words += [fold(word) for word in split(chunk) if not is_stop(word)]
    return " ".join(words) or "".join(text.split())


def same_text(a: str, b: str) -> bool:
    """Whether two texts are equal but for case, punctuation and white space."""
    return text_key(a) == text_key(b)
