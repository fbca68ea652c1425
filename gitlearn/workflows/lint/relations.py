"""Rules about pairs of entries: duplicate, conflict and similar."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from gitlearn.core import scopes
from gitlearn.core.findings import Finding
from gitlearn.core.guards import redact_secrets
from gitlearn.core.meaning import is_close
from gitlearn.core.model import Learning
from gitlearn.core.pairs import related_pairs
from gitlearn.core.relation import Relation
from gitlearn.core.text import one_line
from gitlearn.workflows.lint.subject import Subject, finding
from gitlearn.workflows.neighbours import CLOSE_IN_MEANING, Neighbours

# Up to this many entries, asking the index about each is quicker than pairing the whole store.
FEW = 200
# Templated rules all resemble each other, and one warning says so as well as five.
MAX_PER_ENTRY = {"duplicate": 3, "conflict": 3, "similar": 1}
Pair = tuple[Learning, Learning, Relation]
_MESSAGES = {
    "duplicate": "repeats {}: remove one, or add `distinct:{}`",
    "conflict": "conflicts with {}: retire one, scope them with `paths`, or add `distinct:{}`",
    "similar": "resembles {}: merge them, or add `distinct:{}`",
}


def related(subject: Subject) -> Iterator[Finding]:
    reported: Counter[tuple[int, str]] = Counter()
    for earlier, later, relation in _clashes(subject):
        reported[id(later), relation.kind] += 1
        if reported[id(later), relation.kind] <= MAX_PER_ENTRY[relation.kind]:
            sure = relation.sure and not scopes.differ(earlier.paths, later.paths)
            name = f'{earlier.id} "{one_line(redact_secrets(earlier.title), 60)}"'
            message = _MESSAGES[relation.kind].format(name, earlier.id)
            yield finding(relation.kind, "error" if sure else "warning", later, message, earlier.id)


def _clashes(subject: Subject) -> Iterator[Pair]:
    """Each pair whose later entry is being checked, once, the surest and closest first."""
    place = {(entry.id, entry.file): n for n, entry in enumerate(subject.entries)}
    pairs = _by_index(subject) if len(subject.focused) <= FEW else _all_pairs(subject)
    seen = set()
    for one, other, relation in sorted(pairs, key=lambda p: (not p[2].sure, -p[2].overlap)):
        first, last = sorted(place.get((entry.id, entry.file), -1) for entry in (one, other))
        if first < 0 or last < subject.first_focused or (first, last) in seen:
            continue
        seen.add((first, last))
        earlier, later = subject.entries[first], subject.entries[last]
        if _comparable(subject, earlier, later):
            yield earlier, later, relation


def _comparable(subject: Subject, one: Learning, other: Learning) -> bool:
    declared = one.id in other.distinct or other.id in one.distinct
    together = subject.snapshot.layout.seen_together(one.file, other.file)
    return one.id != other.id and together and not declared


def _by_index(subject: Subject) -> Iterator[Pair]:
    neighbours = Neighbours(subject.snapshot, subject.config.duplicate_overlap, subject.vectors)
    for entry in subject.arrived:
        neighbours.add(entry, "accepted")
    for entry in subject.focused:
        if entry.active:
            yield from ((entry, match.learning, match.relation) for match in neighbours.find(entry))


def _all_pairs(subject: Subject) -> Iterator[Pair]:
    active = [entry for entry in subject.entries if entry.active]
    texts = [entry.text for entry in active]
    for i, j, relation in related_pairs(texts, subject.config.duplicate_overlap):
        yield active[i], active[j], relation
    if subject.vectors:
        rows = subject.snapshot.rows
        for i, j, cosine in subject.vectors.nearest("learnings", subject.snapshot.everything):
            if is_close(rows[i].text, rows[j].text, cosine):
                yield rows[i], rows[j], CLOSE_IN_MEANING
