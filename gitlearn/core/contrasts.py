"""The ways in which two texts with much the same words say different things. All are symmetric."""

from __future__ import annotations

from itertools import accumulate, pairwise

from gitlearn.core import lexicon
from gitlearn.core.claims import Claim
from gitlearn.core.stances import Stances
from gitlearn.core.vocabulary import qualifiers, topics


def negated(x: Claim, y: Claim) -> frozenset[str]:
    """The terms that one text urges and the other denies."""
    return _defied(x.stances, y.stances) | _defied(y.stances, x.stances)


def _defied(ours: Stances, theirs: Stances) -> frozenset[str]:
    """What one text denies and the other urges: most of a phrase, as one word may be chance."""
    defied: frozenset[str] = frozenset()
    for phrase in ours.denials:
        urged = phrase & theirs.urged
        most = 2 * len(urged) > len(phrase) or urged == theirs.urged
        if most and phrase.isdisjoint(theirs.denied):
            defied |= urged
    return defied


def rivals(x: Claim, y: Claim) -> frozenset[str]:
    """The terms of two choices that exclude each other, such as tabs and spaces."""
    return _alternatives(x, y, "rival")


def opposed(x: Claim, y: Claim) -> bool:
    """Whether texts with one subject pull in opposite directions, though both might be followed."""
    return bool(_alternatives(x, y, "opposite") or lexicon.ORDERING & exchanged(x, y))


def _alternatives(x: Claim, y: Claim, kind: str) -> frozenset[str]:
    if not (x.choices and y.choices):
        return frozenset()
    topic = topics()
    ours, theirs = x.choices - x.stances.denied, y.choices - y.stances.denied
    ours, theirs = ours - theirs, theirs - ours
    contested = {topic[term] for term in ours} & {topic[term] for term in theirs}
    return frozenset(
        term for term in ours | theirs if topic[term] in contested and topic[term].startswith(kind)
    )


def other_amounts(x: Claim, y: Claim) -> frozenset[str]:
    """The numbers and units of two texts that each give an amount that the other does not."""
    ours, theirs = x.amounts - y.amounts, y.amounts - x.amounts
    if not (ours and theirs):
        return frozenset()
    return frozenset(part for amount in ours | theirs for part in amount if part)


def chooses_otherwise(x: Claim, y: Claim) -> bool:
    """Whether these are "use X for this" and "use Y for this", of two named things."""
    ours, theirs = x.terms - y.terms, y.terms - x.terms
    return len(ours) == len(theirs) == 1 and all(
        own <= claim.names & claim.after(lexicon.CHOOSING) for own, claim in ((ours, x), (theirs, y))
    )


def names_other_subject(x: Claim, y: Claim) -> bool:
    """Whether the texts say one thing of two named subjects, such as Ansible and Terraform."""
    ours, theirs = x.terms - y.terms, y.terms - x.terms
    return max(len(ours), len(theirs)) <= 2 and all(
        any(term.isalpha() for term in own & claim.names - claim.after(lexicon.MEANS))
        for own, claim in ((ours, x), (theirs, y))
    )


def substituted(x: Claim, y: Claim) -> bool:
    """Whether each text names something of its own, or has its own word in the same place."""
    if x.names - y.names and y.names - x.names:
        return True
    return not _slots(x, y).isdisjoint(_slots(y, x))


def _slots(claim: Claim, other: Claim) -> set[tuple[str, str]]:
    """The shared terms on each side of every run of terms that only `claim` has."""
    slots = set()
    before, own = "", False
    for word in claim.words:
        if word.term in other.terms:
            if own:
                slots.add((before, word.term))
            before, own = word.term, False
        elif word.term:
            own = True
    return slots | {(before, "")} if own else slots


def qualified(x: Claim, y: Claim) -> bool:
    """Whether one text adds a number, an exception or a denial that changes the other's sense."""
    if (x.stances.denied ^ y.stances.denied) & x.terms & y.terms or bool(x.stances.denied) != bool(y.stances.denied):
        return True
    if any(term in qualifiers() or _is_label(term) for term in x.terms ^ y.terms):
        return True
    return not _directions(x).isdisjoint((not to, term) for to, term in _directions(y))


def _is_label(term: str) -> bool:
    return term[-1].isdigit() or (len(term) == 1 and term.isascii())


def _directions(claim: Claim) -> set[tuple[bool, str]]:
    """Each term that follows "to" (true) or "from" (false)."""
    words = [word for word in claim.words if word.term or word.text in ("to", "from")]
    return {(a.text == "to", b.term) for a, b in pairwise(words) if b.term and not a.term}


def exchanged(x: Claim, y: Claim, ignored: frozenset[str] = frozenset()) -> set[str]:
    """The words whose two sides have changed places, as in "A before B" and "B before A".

    Moving a clause, as in "before B, A", leaves no three words in reverse order.
    """
    theirs = {word: place for place, word in enumerate(_sequence(y, ignored))}
    ours = [word for word in _sequence(x, ignored) if word in theirs]
    places = [theirs[word] for word in ours]
    highest = accumulate(places, max)
    lowest = reversed(list(accumulate(reversed(places), min)))
    around = zip(ours, places, highest, lowest, strict=True)
    return {word for word, place, high, low in around if high > place > low}


def _sequence(claim: Claim, ignored: frozenset[str]) -> dict[str, None]:
    return dict.fromkeys(
        word.text if word.text in lexicon.PIVOTS else word.term
        for word in claim.words
        if (word.term or word.text in lexicon.PIVOTS) and word.term not in ignored
    )
