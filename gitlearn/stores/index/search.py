"""Ranking rules or decisions against a text."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.stores.index.database import TOKENIZER, Database
from gitlearn.stores.index.snapshot import IN_MASK, mask_of
from gitlearn.stores.index.terms import WEAK_WORDS, head_of, query_text

if TYPE_CHECKING:
    from gitlearn.stores.index.vectors import Vectors

MAX_TERMS = 32
# Scoring takes time for each row that holds a term, so a query's terms may cover this many rows.
MAX_POSTINGS = 3000
# A word's head is its first four letters. A text of more words than this is matched without them.
MAX_HEADS = 60
COMMON_ROWS = 100
TITLE_WEIGHT = 2.0
CANDIDATES = 100
# A match much weaker than the best one is filler.
SHARE_OF_BEST = 0.35
RELEVANT_COSINE = 0.32
UNRELATED_COSINE = 0.15
COSINE_WEIGHT = 0.8


class Hit(NamedTuple):
    number: int
    score: float
    # Whether it is a clear match, and not only the best of poor ones.
    relevant: bool
    why: str


class Term(NamedTuple):
    word: str
    rows: int
    uses: int
    weak: bool


class Query(NamedTuple):
    terms: list[Term]
    heads: list[Term]
    # How many words that could show relevance the text has, whether or not any row has them.
    strong: int


def _any_of(terms: list[Term]) -> str:
    """Quoted, so that no word is an operator. Naming a word twice doubles its weight."""
    words = []
    for term in terms:
        words.append(f'"{term.word}"')
        if term.uses > 1:
            words.append(f'"{term.word}"')
    return " OR ".join(words)


def _stems(db: Database, words: list[str]) -> dict[str, str]:
    """Ask the index's own tokenizer, so that the two cannot disagree."""
    db.rows(
        "CREATE VIRTUAL TABLE IF NOT EXISTS temp.query "
        f"USING fts5 (word, content='', columnsize=0, tokenize=\"{TOKENIZER}\")"
    )
    db.rows("CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab (query, instance)")
    db.rows("INSERT INTO query (query) VALUES ('delete-all')")
    db.rows(
        "INSERT INTO query (rowid, word) SELECT key, value FROM json_each(?)", json.dumps(words)
    )
    return {words[n]: stem for n, stem in db.rows("SELECT doc, term FROM stems WHERE offset = 0")}


def _query(db: Database, kind: str, text: str) -> Query:
    words = query_text(text).split()
    weak_words = WEAK_WORDS.split()
    stems = _stems(db, list(dict.fromkeys(words + weak_words)))
    weak = {stems[word] for word in weak_words}
    spelling = {stems[word]: word for word in words if word in stems}
    uses = Counter(stems[word] for word in words if word in stems)
    known = [Term(spelling[s], n, uses[s], s in weak) for s, n in _rows_with(db, kind, uses)]
    # A word of four letters is often short for a longer one, so its head is a term in its place.
    short = {head_of(word): stem for stem, word in spelling.items() if len(word) == 4}
    known += [Term(h, n, 1, short[h] in weak) for h, n in _rows_with(db, kind, filter(None, short))]
    terms = _most_telling(known)
    heads = Counter(head_of(word) for word in words if len(word) > 4 and len(words) <= MAX_HEADS)
    found = [Term(h, n, heads[h], True) for h, n in _rows_with(db, kind, filter(None, heads))]
    return Query(terms, _most_telling(found), len(uses.keys() - weak))


def _rows_with(db: Database, kind: str, stems: Iterable[str]) -> list[tuple[str, int]]:
    """How many rows hold each stem that any holds."""
    wanted = list(stems)
    common = _common_stems(db, kind) if len(wanted) > MAX_HEADS else {}
    query = f"SELECT term, doc FROM json_each(?) CROSS JOIN {kind}_terms ON term = value"
    counted = db.rows(query, json.dumps([stem for stem in wanted if stem not in common]))
    return counted + [(stem, common[stem]) for stem in wanted if stem in common]


def _common_stems(db: Database, kind: str) -> dict[str, int]:
    """Counting a common stem means reading all its rows, so it is redone only as they grow."""
    growth = round(math.log(db.value(f"SELECT max(n) FROM {kind}"), 1.2))
    query = f"SELECT term, doc FROM {kind}_terms WHERE doc > {COMMON_ROWS}"
    return dict(db.memo(f"common:{kind}", str(growth), lambda: dict(db.rows(query))))


def _most_telling(terms: list[Term]) -> list[Term]:
    """The rarest in the index and the commonest in the text, within what is quick to score."""
    chosen: list[Term] = []
    postings = 0
    for term in sorted(terms, key=lambda term: term.rows / term.uses**2):
        if len(chosen) < MAX_TERMS and (postings + term.rows <= MAX_POSTINGS or len(chosen) < 2):
            chosen.append(term)
            postings += term.rows
    return chosen


def _scores(db: Database, kind: str, query: Query, mask: bytearray, limit: int) -> dict[int, float]:
    """A head only adds to the score of a row that shares a whole word."""
    if not query.terms:
        return {}
    select = (
        f"SELECT rowid, -bm25({kind}_text, {TITLE_WEIGHT}, 1) AS score FROM {kind}_text "
        f"WHERE {kind}_text MATCH ? AND {IN_MASK.format('rowid')} ORDER BY score DESC LIMIT ?"
    )
    match = _any_of(query.terms)
    if query.heads:
        match = f"({match}) AND ({_any_of(query.terms + query.heads)})"
    return dict(db.rows(select, match, mask, limit))


def is_in_some_rule(db: Database, text: str) -> bool:
    """Whether any rule holds one of a text's telling words."""
    return any(not term.weak for term in _query(db, "learnings", text).terms)


def shortlist(db: Database, text: str, mask: bytearray, limit: int = 25) -> list[int]:
    """The rules that share the most telling words with a text."""
    if mask.count(1) <= limit:
        return [number for number, present in enumerate(mask, 1) if present]
    return list(_scores(db, "learnings", _query(db, "learnings", text), mask, limit))


def _shared_words(
    db: Database, kind: str, terms: list[Term], numbers: list[int]
) -> dict[int, list[str]]:
    shared: dict[int, list[str]] = {number: [] for number in numbers}
    mask = mask_of(numbers)
    query = f"SELECT rowid FROM {kind}_text WHERE {kind}_text MATCH ? AND {IN_MASK.format('rowid')}"
    for term in terms:
        if term.weak:
            continue
        word = term.word[:4] if term.word == head_of(term.word) else term.word
        for (number,) in db.rows(query, f'"{term.word}"', mask):
            if word not in shared[number]:
                shared[number].append(word)
    return shared


def _words_needed(strong_terms: int, size: int) -> int:
    """The more words and rules there are, the more likely that some meet by chance."""
    if strong_terms <= 3 or strong_terms * size <= 2000:
        return 1
    return 2 if strong_terms <= 64 else 3


def rank(
    db: Database,
    kind: str,
    text: str,
    mask: bytearray,
    vectors: Vectors | None = None,
    limit: int = CANDIDATES,
    *,
    judge: bool = True,
) -> list[Hit]:
    """The best matches among the masked rows of `learnings` or `decisions`, best first.

    A caller that wants only their order can save the time it takes to `judge` their relevance.
    """
    size = mask.count(1)
    if not size:
        return []
    query = _query(db, kind, text)
    lexical = _scores(db, kind, query, mask, max(limit, 3 * CANDIDATES if vectors else 0))
    cosines = vectors.cosines(kind, query_text(text), mask) if vectors else {}
    scores = lexical
    if vectors and cosines:
        scores = _fused(lexical, _centred(cosines, vectors.distances_from_mean(kind)), size)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]

    shared = _shared_words(db, kind, query.terms if judge else [], best)
    needed = _words_needed(query.strong, size)
    top = max((lexical.get(n, 0) for n in best if len(shared[n]) >= needed), default=0)
    closest = max(cosines.values(), default=0)
    hits = []
    for number in best:
        words, cosine = shared[number], cosines.get(number, 0)
        by_words = len(words) >= needed and lexical.get(number, 0) >= SHARE_OF_BEST * top
        # Words can meet by chance in texts that the model sees have nothing in common.
        by_words &= cosines.get(number, 1) >= UNRELATED_COSINE or len(words) > needed
        by_meaning = cosine >= max(RELEVANT_COSINE, closest - 0.2)
        reasons = []
        if words:
            reasons.append(f"shares {', '.join(words[:5])}")
        if number in cosines:
            reasons.append(f"cosine {cosine:.2f}")
        if number in lexical or cosine >= UNRELATED_COSINE:
            why = "; ".join(reasons) or "shares only common words"
            hits.append(Hit(number, scores[number], by_words or by_meaning, why))
    return hits


def _centred(cosines: dict[int, float], distances: dict[int, float]) -> dict[int, float]:
    """Cosines as seen from the mean of the store, without what all its texts have in common."""
    mean = sum(cosines.values()) / len(cosines)
    return {number: (cosine - mean) / distances[number] for number, cosine in cosines.items()}


def _fused(lexical: dict[int, float], cosines: dict[int, float], size: int) -> dict[int, float]:
    """The sum of z-scores. A row with no vector yet counts as an average one."""
    word_spread = _spread(list(lexical.values()), size)[1]
    mean, spread = _spread(list(cosines.values()), len(cosines))
    scale = COSINE_WEIGHT / spread
    scores = {number: (cosine - mean) * scale for number, cosine in cosines.items()}
    for number, score in lexical.items():
        scores[number] = scores.get(number, 0) + score / word_spread
    return scores


def _spread(values: list[float], size: int) -> tuple[float, float]:
    """The mean and standard deviation of `size` values, of which those not listed are zero."""
    mean = sum(values) / size
    return mean, math.sqrt(max(sum(v * v for v in values) / size - mean * mean, 0)) or 1
