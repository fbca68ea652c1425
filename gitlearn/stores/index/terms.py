"""Turning text into search terms. SQLite's Porter tokenizer stems them afterwards."""

from __future__ import annotations

import re

# Scripts written without spaces: Thai, Lao, kana, Han and Hangul. Compiled only when met.
_UNSPACED = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+"
_COMPOUND = r"(?<![A-Za-z])[A-Za-z]*(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2})[A-Za-z]*"
_PART = r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+"
_MAX_QUERY_CHARACTERS = 20_000
# Ends a word's head, so that the stemmer leaves it alone and it cannot equal a whole word.
HEAD_MARK = "0"

_FUNCTION_WORDS = """
a about above actually after again all already also although am an and another any anything are
aren as at be because been before being below between both but by can cannot could couldn d did didn
do does doesn doing don done down during e each eg either else etc even ever every few for from
further g get gets getting go going got guess had has hasn have haven having he her here hers him
his how however i ie if imo in into is isn it its itself just know let lets like likely ll look
looks m many may maybe me might more most much must my need needed needs neither nit no nor not now
of off ok okay on once one only onto or other others our ours out over own perhaps please pls
probably quite rather re really s same see seem seems shall she should shouldn since so some
something still such sure t than thank thanks that the their theirs them then there these they thing
things think this those though through thus to too try under until up upon us ve very via want was
wasn way we well were what when where whether which while who whom whose why will with within
without won would wouldn yeah yes yet you your yours
"""
STOP_WORDS = frozenset(_FUNCTION_WORDS.split())
# Verbs and nouns that any request to an agent may hold. Sharing one says nothing of relevance.
WEAK_WORDS = (
    "add always avoid change check code create file fix give good help implement keep make never "
    "new project put run set show start take tell update use work write"
)


def searchable(text: str) -> str:
    """The text, plus the parts of its identifiers, with unspaced scripts as character pairs."""
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
        # Most such text has only a dash or an accent, and the pattern takes 4 ms to compile.
        if any(char >= "\u3040" or "\u0e00" <= char <= "\u0eff" for char in set(text)):
            text = re.sub(_UNSPACED, _pairs, text)
    # The tokenizer already splits snake_case and paths, but not camelCase.
    words = [word for word in text.split() if not word[1:].islower()]
    compounds = re.findall(_COMPOUND, " ".join(words)) if words else []
    parts = [part for word in compounds for part in re.findall(_PART, word)]
    return " ".join([text, *parts])


def indexed(text: str) -> str:
    """What the index holds of a text: its searchable words, then their heads."""
    words = searchable(text)
    heads = re.findall(r"([a-z]{4})[a-z]*", words.lower())
    return f"{words} {f'{HEAD_MARK} '.join([*heads, ''])}"


def head_of(word: str) -> str | None:
    """A word's first four letters, which join what stemming does not: `auth`, `authenticate`."""
    return word[:4] + HEAD_MARK if re.match(r"[a-z]{4}", word) else None


def _pairs(found: re.Match[str]) -> str:
    run = found[0]
    return " " + " ".join(run[i : i + 2] for i in range(max(1, len(run) - 1))) + " "


def query_text(text: str) -> str:
    """A query's content words. A query of nothing but stop words keeps them."""
    half = _MAX_QUERY_CHARACTERS // 2
    if len(text) > _MAX_QUERY_CHARACTERS:
        text = f"{text[:half]} {text[-half:]}"
    words = re.findall(r"[^\s!-/:-@\[-`{-~’\0]+", searchable(text).lower())
    content = " ".join(word for word in words if word not in STOP_WORDS)
    return (content or " ".join(words)).encode("utf-8", "ignore").decode()


def key_words(text: str) -> str:
    """The starts of a text's content words, for a quick guess at whether two texts agree."""
    words = searchable(text).lower().split()
    return " ".join({word.strip(".,;:!?`()")[:4] for word in words if word not in STOP_WORDS})
