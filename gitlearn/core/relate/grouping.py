"""Grouping texts that say the same, without joining two that are opposed.

When in doubt, texts stay apart: a wrong split costs a reviewer one more proposal, but a wrong join
loses a rule.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise, product

from gitlearn.core.relate import contrasts, wordlists
from gitlearn.core.relate.claims import Claim, claim_of
from gitlearn.core.relate.corpus import RECURRING, Corpus, Vector, cosine, unit, wording
from gitlearn.core.relate.relation import differ_in_first_term, relate
from gitlearn.core.relate.vocabulary import EDGE, term_of

# Two texts have one subject if the rarities of the recurring terms that they share add up to PROOF
# and their cosine reaches PROVEN_COSINE.
PROOF, PROVEN_COSINE = 5.0, 0.55
# Otherwise the cosine must reach LEAST_COSINE, plus CHANCE for each tenfold growth of the corpus,
# because more texts resemble each other by chance.
LEAST_COSINE, CHANCE = 0.4, 0.08
# Below this cosine, `relate` must also find the texts related.
SAME_BUT_DETAILS = 0.9
# A shared term names the subject if it is nearly as rare as the rarest shared term.
SUBJECT = 0.7
# A text joins a group by resembling one of its first few wordings, so a group cannot drift far.
ANCHORS = 4
# These bound the work for one text: terms looked up, anchors per term, and anchors compared.
KEY_TERMS, POSTINGS, COMPARISONS = 8, 200, 16
# A new text is checked for disagreement against at most this many of a group's members.
REPRESENTATIVES = 32
# "In X" is a choice if over 1 in OPTIONS of a subject's texts say it. If rarer, X is only a place,
# such as a module.
OPTIONS = 3
# A decision is often written in the past tense, which a rule is not.
_CHOOSING = wordlists.CHOOSING | {"chose", "picked", "selected", "adopted", "used", "using"}
_CIRCUMSTANCES = wordlists.PIVOTS | {"on", "at", "of"}
_EQUATING = frozenset(("be", "is", "are", "on", "as"))
_UNDOING = ("disable", "remove", "drop", "ignore", "exclude", "off", "abandon", "deprecate")


class _Text:
    def __init__(self, text: str, claim: Claim, corpus: Corpus) -> None:
        self.text, self.claim = text, claim
        self.vector = corpus.vector(claim)
        self.terms = wording(claim)

    @cached_property
    def chosen(self) -> frozenset[str]:
        """What it says to use."""
        return self.claim.after(_CHOOSING) & self.terms

    @cached_property
    def means(self) -> frozenset[str]:
        """What it says to do something with or in, or names as the answer."""
        named = self.claim.after(_EQUATING) & self.claim.names
        return (self.claim.after(wordlists.MEANS) | named) & self.terms

    @cached_property
    def verbs(self) -> frozenset[str]:
        """The words that open its instructions, for which people have many synonyms."""
        verbs = set()
        for before, word in pairwise((EDGE, *self.claim.words)):
            opens_clause = before.role in ("stop", "comma", "negation")
            if opens_clause or before.text in wordlists.URGING or before.text == "we":
                verbs.add(word.term)
        return frozenset(verbs - self.claim.names)

    @cached_property
    def act(self) -> frozenset[str]:
        """Its terms up to the first word that says where, when or what for."""
        terms: set[str] = set()
        for word in self.claim.words:
            if terms and (word.text in _CIRCUMSTANCES or word.role in ("condition", "stop")):
                break
            if word.term:
                terms.add(word.term)
        return frozenset(terms) & self.terms

    @cached_property
    def stance(self) -> object:
        """What `_opposed` compares, except the order of words."""
        claim = self.claim
        return claim.stances.denied, claim.amounts, claim.choices, _undoes(claim)


class _Group:
    def __init__(self) -> None:
        self.members: list[_Text] = []
        # The first member to state each term or stance. New texts are compared only with these.
        self.representatives: list[_Text] = []
        self.terms: set[str] = set()
        self.stances: set[object] = set()

    def says_more(self, text: _Text, corpus: Corpus) -> bool:
        """Whether the text states a term or takes a stance that is new to the group."""
        stated = (text.terms & corpus.telling) | text.chosen | (text.means & text.claim.names)
        return text.stance not in self.stances or not stated <= self.terms

    def admits(self, text: _Text, corpus: Corpus) -> bool:
        others = self.representatives if self.says_more(text, corpus) else self.representatives[:1]
        return not any(
            _opposed(text.claim, other.claim) or _alternatives(text, other, corpus)
            for other in others
        )

    def add(self, text: _Text, corpus: Corpus) -> None:
        self.members.append(text)
        if self.says_more(text, corpus) and len(self.representatives) < REPRESENTATIVES:
            self.representatives.append(text)
            self.terms |= text.terms
            self.stances.add(text.stance)

    def centre(self) -> Vector:
        """What its members have in common. Their padding differs, and so averages out."""
        total: Vector = defaultdict(float)
        for term, weight in chain.from_iterable(text.vector.items() for text in self.members):
            total[term] += weight
        return unit(total)


class _Index:
    """Groups, found by the vectors that stand for them."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.entries: list[tuple[Vector, _Text, _Group]] = []
        self.holders: dict[str, list[int]] = defaultdict(list)

    def _keys(self, vector: Vector) -> list[str]:
        recurring = [term for term in vector if self.corpus.frequency[term] > 1]
        return sorted(recurring, key=lambda term: -vector[term])[:KEY_TERMS]

    def add(self, vector: Vector, text: _Text, owner: _Group) -> None:
        for term in self._keys(vector):
            self.holders[term].append(len(self.entries))
        self.entries.append((vector, text, owner))

    def near(self, vector: Vector, text: _Text, overlap: float) -> Iterator[_Group]:
        """The groups on the same subject, closest first."""
        postings = (self.holders[term][:POSTINGS] for term in self._keys(vector))
        shortlist = Counter(chain.from_iterable(postings)).most_common(COMPARISONS)
        closeness = {i: cosine(vector, self.entries[i][0]) for i, _ in shortlist}
        tried = []
        for i in sorted(closeness, key=lambda i: -closeness[i]):
            _, anchor, owner = self.entries[i]
            if owner not in tried and self._alike(text, anchor, closeness[i], overlap):
                tried.append(owner)
                yield owner

    def _alike(self, x: _Text, y: _Text, closeness: float, overlap: float) -> bool:
        corpus = self.corpus
        if closeness < LEAST_COSINE:
            return False
        shared = x.terms & y.terms & corpus.telling
        if math.fsum(map(corpus.rarity, shared)) >= PROOF and corpus.together(*shared) > RECURRING:
            return closeness >= PROVEN_COSINE
        if closeness < LEAST_COSINE + CHANCE * math.log10(corpus.size):
            return False
        relation = relate(x.text, y.text, overlap)
        return relation.kind != "conflict" if relation else closeness >= SAME_BUT_DETAILS


def _gathered(texts: list[_Text], corpus: Corpus, overlap: float) -> list[_Group]:
    """Each text joins the closest group that will have it."""
    index, groups = _Index(corpus), []
    for text in texts:
        near = index.near(text.vector, text, overlap)
        chosen = next((found for found in near if found.admits(text, corpus)), None)
        if chosen is None:
            chosen = _Group()
            groups.append(chosen)
        if len(chosen.members) < ANCHORS:
            index.add(text.vector, text, chosen)
        chosen.add(text, corpus)
    return groups


def _united(groups: list[_Group], corpus: Corpus, overlap: float) -> list[_Group]:
    """Join groups that began from distant wordings of one thing."""
    index, kept = _Index(corpus), []
    for small in sorted(groups, key=lambda found: -len(found.members)):
        centre, first = small.centre(), small.members[0]
        for large in index.near(centre, first, overlap):
            if all(large.admits(text, corpus) for text in small.representatives):
                for text in small.members:
                    large.add(text, corpus)
                break
        else:
            kept.append(small)
            if len(small.members) > 1:
                index.add(centre, first, small)
    return kept


def _opposed(x: Claim, y: Claim) -> bool:
    """Stricter than `relate`, which lets long texts disagree on a word."""
    ours, theirs = x.stances.denied & y.terms, y.stances.denied & x.terms
    return bool(
        bool(ours) != bool(theirs)
        or contrasts.negated(x, y)
        or contrasts.rivals(x, y)
        or contrasts.other_amounts(x, y)
        or contrasts.opposed(x, y)
        or _undoes(x) != _undoes(y)
    )


def _undoes(claim: Claim) -> bool:
    """Whether it says to do away with something, as "drop the cache" does without a negation."""
    return not claim.stances.urged.isdisjoint(map(term_of, _UNDOING))


def _alternatives(x: _Text, y: _Text, corpus: Corpus) -> bool:
    """Whether the texts choose differently, as "cache in Redis" and "cache in memory" do."""
    if x.terms <= y.terms or y.terms <= x.terms:
        return False
    if x.chosen - y.terms and y.chosen - x.terms:
        return True
    if _ask_different_things(x, y, corpus):
        return True
    shared = x.terms & y.terms
    named = [text.means & text.claim.names - shared for text in (x, y)]
    # Too few texts say "in Redis" to show whether it is a choice or a place.
    if all(named) and any(corpus.frequency[term] < RECURRING for term in chain(*named)):
        return True
    rarest = max(map(corpus.rarity, shared), default=0)
    for subject in shared & corpus.telling:
        if corpus.rarity(subject) < SUBJECT * rarest:
            continue
        ours, theirs = _options(x, shared, subject, corpus), _options(y, shared, subject, corpus)
        if any(corpus.exclude_each_other(a, b, subject) for a, b in product(ours, theirs)):
            return True
    return False


def _ask_different_things(x: _Text, y: _Text, corpus: Corpus) -> bool:
    """Whether they differ only in the act itself, where a place or a reason would not matter."""
    # "Log the password" and "mask the password". Only listed synonyms are known to be one verb.
    if differ_in_first_term(x.text, y.text) and differ_in_first_term(y.text, x.text):
        return True
    # "Add retries to the client" and "add metrics to the client", among too few texts to tell.
    ours, theirs = x.act - y.terms, y.act - x.terms
    is_rare = all(corpus.frequency[term] < RECURRING for term in ours | theirs)
    return bool(ours and theirs) and is_rare and x.terms - x.act == y.terms - y.act


def _options(text: _Text, shared: frozenset[str], subject: str, corpus: Corpus) -> list[str]:
    """The terms that only this text has, and that may be its choice for the subject."""

    def is_usual_means(term: str) -> bool:
        times = corpus.together(term, subject) if term in text.means else 0
        return times >= RECURRING and times * OPTIONS > corpus.frequency[subject]

    own = text.terms - shared - text.verbs
    return [term for term in own if corpus.is_tied(term, subject) or is_usual_means(term)]


def group(texts: Sequence[str], overlap: float) -> list[list[int]]:
    """The indexes of the texts, in groups. A group begins with a common, plain wording."""
    claims = [claim_of(text) for text in texts]
    copies: dict[str, list[int]] = defaultdict(list)
    for index, claim in enumerate(claims):
        copies[claim.key].append(index)
    corpus = Corpus(claims)
    # The commonest and then the plainest wordings go first, and so become the anchors.
    order = sorted(copies.values(), key=lambda same: (-len(same), len(texts[same[0]]), same))
    distinct = [_Text(texts[first], claims[first], corpus) for first, *_ in order]
    groups = []
    for found in _united(_gathered(distinct, corpus, overlap), corpus, overlap):
        indexes = []
        for text in found.members:
            indexes += copies[text.claim.key]
        groups.append(indexes)
    return groups
