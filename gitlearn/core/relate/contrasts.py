"""The ways in which two texts with much the same words say different things. All are symmetric."""

from __future__ import annotations

from itertools import accumulate, chain, pairwise

from gitlearn.core.relate import wordlists
from gitlearn.core.relate.claims import Claim
from gitlearn.core.relate.vocabulary import EDGE, qualifiers, topics


def negated(x: Claim, y: Claim) -> frozenset[str]:
    """The terms that one text urges and the other denies."""
    return _defied(x, y) | _defied(y, x)


def _defied(denier: Claim, other: Claim) -> frozenset[str]:
    """What one text denies and the other urges: most of a phrase, as one word may be chance."""
    defied: frozenset[str] = frozenset()
    if not denier.may_deny:
        return defied
    for phrase in denier.stances.denials:
        if phrase.isdisjoint(other.terms):
            continue
        theirs = other.stances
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
    return bool(_alternatives(x, y, "opposite") or wordlists.ORDERING & exchanged(x, y))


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
    return frozenset(chain.from_iterable(ours | theirs)) - {""}


def chooses_otherwise(x: Claim, y: Claim) -> bool:
    """Whether these are "use X for this" and "use Y for this"."""
    if not len(x.terms) == len(y.terms) == len(x.terms & y.terms) + 1:
        return False
    return x.terms - y.terms <= _tools(x) and y.terms - x.terms <= _tools(y)


def _tools(claim: Claim) -> set[str]:
    """What a text says to use for a purpose. A plural, as in "use timeouts", is no one tool."""
    words = claim.words
    return {
        tool.term
        for verb, tool, after in zip(words, words[1:], words[2:], strict=False)
        if verb.text in wordlists.CHOOSING
        and after.text in ("for", "to", "as")
        and (tool.is_name or not tool.text.endswith("s"))
        and tool.term in claim.stances.urged
    }


def names_other_subject(x: Claim, y: Claim) -> bool:
    """Whether the texts say one thing of two named subjects, such as Ansible and Terraform."""
    ours, theirs = x.terms - y.terms, y.terms - x.terms
    if max(len(ours), len(theirs)) > 2:
        return False
    return _names_a_subject(x, ours) and _names_a_subject(y, theirs)


def _names_a_subject(claim: Claim, terms: frozenset[str]) -> bool:
    """Whether one of the terms is a name, and not only a means, as in "store it in Redis"."""
    subjects = claim.names - claim.after(wordlists.MEANS)
    return any(term.isalpha() for term in terms & subjects)


def fills_template(x: Claim, y: Claim) -> bool:
    """Whether the texts are the same sentence about a different thing."""
    ours, theirs = x.terms - y.terms, y.terms - x.terms
    if not (0 < len(ours) <= 3 and 0 < len(theirs) <= 3):
        return False
    differing = ours | theirs
    # Other numbers are instances of one thing, and other ideographs are often synonyms.
    if not all(term.isalpha() and len(term) > 1 for term in differing):
        return False
    return _words_without(x, differing) == _words_without(y, differing) and substituted(x, y)


def _words_without(claim: Claim, terms: frozenset[str]) -> list[str]:
    return [word.key for word in claim.words if word.key and word.term not in terms]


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
    if own:
        slots.add((before, ""))
    return slots


def qualified(x: Claim, y: Claim) -> bool:
    """Whether one text adds a number, an exception or a denial that changes the other's sense."""
    if bool(x.stances.denied) != bool(y.stances.denied):
        return True
    denied_by_one = x.stances.denied ^ y.stances.denied
    if denied_by_one & x.terms & y.terms:
        return True
    if any(term in qualifiers() or _is_label(term) for term in x.terms ^ y.terms):
        return True
    return not _directions(x).isdisjoint((not to, term) for to, term in _directions(y))


def judges(claim: Claim, other: Claim) -> bool:
    """Whether a text gives an opinion of what the other says, and so does not repeat it.

    With "X" as the other text, "it was a mistake to X" and "X is slow" both do.
    """
    own = claim.terms - other.terms
    shared_yet = after_copula = False
    for word, following in pairwise([*claim.words, EDGE]):
        if word.text in wordlists.REASONS or (word.role == "stop" and shared_yet):
            break
        governs = not shared_yet and (following.text == "to" or following.text.endswith("ing"))
        if word.term in own and (after_copula or governs):
            return True
        shared_yet = shared_yet or word.term in other.terms
        after_copula = word.text in wordlists.COPULAS or (after_copula and not word.term)
    return False


def same_condition(x: Claim, y: Claim) -> bool:
    """Whether these are "not X until Y" and "X only after Y", which agree."""

    def has(claim: Claim, *texts: str) -> bool:
        return any(word.text in texts for word in claim.words)

    return any(
        a.opens_with_denial
        and not b.opens_with_denial
        and has(a, "until", "unless", "except", "before", "without", "outside")
        and has(b, "only")
        and not (has(a, "before") and has(b, "before"))
        for a, b in ((x, y), (y, x))
    )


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
    theirs = {word: index for index, word in enumerate(_sequence(y, ignored))}
    ours = [word for word in _sequence(x, ignored) if word in theirs]
    indexes = [theirs[word] for word in ours]
    highest = accumulate(indexes, max)
    lowest = reversed(list(accumulate(reversed(indexes), min)))
    around = zip(ours, indexes, highest, lowest, strict=True)
    return {word for word, index, high, low in around if high > index > low}


def _sequence(claim: Claim, ignored: frozenset[str]) -> dict[str, None]:
    return dict.fromkeys(
        word.text if word.text in wordlists.PIVOTS else word.term
        for word in claim.words
        if (word.term or word.text in wordlists.PIVOTS) and word.term not in ignored
    )
