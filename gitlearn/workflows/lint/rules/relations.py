"""Lint rules about pairs of entries: duplicate, conflict and similar."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from gitlearn.core import scopes
from gitlearn.core.events import digest
from gitlearn.core.findings import Finding
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Learning
from gitlearn.core.relate.meaning import is_close
from gitlearn.core.relate.pairs import related_pairs
from gitlearn.core.relate.relation import VERBS, Relation
from gitlearn.core.text import one_line
from gitlearn.stores.index.database import Database
from gitlearn.stores.learnings.neighbours import CLOSE_IN_MEANING, Neighbours
from gitlearn.workflows.lint.subject import Rule, Subject, finding

# Up to this many entries, asking the index about each is quicker than pairing the whole store.
FEW = 200
# Templated rules all resemble each other, and one warning says so as well as five.
MAX_PER_ENTRY = {"duplicate": 3, "conflict": 3, "similar": 1}
Pair = tuple[Learning, Learning, Relation]
_ADVICE = {
    "duplicate": "remove one",
    "conflict": "retire one, scope them with `paths`",
    "similar": "merge them",
}


def clash_with(kind: str, other: Learning) -> str:
    return f'{VERBS[kind]} {other.id} "{one_line(redact_secrets(other.title), 60)}"'


def related(subject: Subject) -> Iterator[Finding]:
    reported: Counter[tuple[str, str, str]] = Counter()
    for earlier, later, relation in _clashes(subject):
        key = later.id, later.file, relation.kind
        reported[key] += 1
        if reported[key] <= MAX_PER_ENTRY[relation.kind]:
            sure = relation.sure and not scopes.differ(earlier.scope, later.scope)
            advice = f"{_ADVICE[relation.kind]}, or add `distinct:{earlier.id}`"
            message = f"{clash_with(relation.kind, earlier)}: {advice}"
            yield finding(relation.kind, "error" if sure else "warning", later, message, earlier.id)


def _clashes(subject: Subject) -> Iterator[Pair]:
    """Each pair whose later entry is being checked, once, the surest and closest first."""
    place = {(entry.id, entry.file): n for n, entry in enumerate(subject.entries)}
    pairs = _by_index(subject) if len(subject.focused) <= FEW else _all_pairs(subject)
    seen = set()
    for earlier, later, relation in sorted(pairs, key=lambda p: (not p[2].sure, -p[2].overlap)):
        first, last = (place.get((entry.id, entry.file), -1) for entry in (earlier, later))
        if first > last:
            earlier, later, last = later, earlier, first
        if last >= subject.first_focused and (earlier.id, earlier.file, last) not in seen:
            seen.add((earlier.id, earlier.file, last))
            is_meant = not relation.sure and earlier.was_imported_with(later)
            if not is_meant and _comparable(subject, earlier, later):
                # The subject's own copy is reported, since the index's has no line number.
                yield earlier, subject.entries[last], relation


def _comparable(subject: Subject, one: Learning, other: Learning) -> bool:
    together = subject.snapshot.layout.seen_together(one.file, other.file)
    # Two shared rules from one source are that source's to fix.
    together &= one.shared_from is None or one.shared_from != other.shared_from
    return one.id != other.id and together and not one.is_distinct_from(other)


def _by_index(subject: Subject) -> Iterator[Pair]:
    neighbours = Neighbours(subject.snapshot, subject.config.duplicate_overlap, subject.vectors)
    for entry in subject.arrived:
        neighbours.add(entry, "accepted")
    for entry in subject.focused:
        if not entry.active:
            continue
        for other, _, relation, _ in neighbours.find(entry):
            if other.id not in subject.superseded or other in subject.arrived:
                yield entry, other, relation


def _all_pairs(subject: Subject) -> Iterator[Pair]:
    active = [entry for entry in subject.whole_store() if entry.active]
    texts = [entry.text for entry in active]
    for i, j, relation in _remembered_pairs(subject.ws.db, texts, subject.config.duplicate_overlap):
        yield active[i], active[j], relation
    if subject.vectors:
        rows = subject.snapshot.rows
        for i, j, cosine in subject.vectors.nearest("learnings", subject.snapshot.everything):
            current = subject.superseded.isdisjoint((rows[i].id, rows[j].id))
            if current and is_close(rows[i].text, rows[j].text, cosine):
                yield rows[i], rows[j], CLOSE_IN_MEANING


def _remembered_pairs(
    db: Database, texts: list[str], overlap: float
) -> list[tuple[int, int, Relation]]:
    """The related pairs. They are remembered, since pre-commit runs lint many times."""
    keys = [digest(text) for text in texts]
    setting, last = db.recall("pairs")
    old_keys, rows = last if setting == str(overlap) else ([], [])
    pairs = [(i, j, Relation(*fields)) for i, j, *fields in rows]
    if old_keys != keys:
        text_of = dict(zip(keys, texts, strict=True))
        old = [text_of.get(key, "") for key in old_keys]
        known = {(old[i], old[j]): relation for i, j, relation in pairs if old[i] and old[j]}
        pairs = list(related_pairs(texts, overlap, known))
        rows = [(i, j, r.kind, r.overlap, r.sure) for i, j, r in pairs]
        db.remember("pairs", str(overlap), (keys, rows))
    return pairs


RULES = [
    Rule("duplicate", "Two entries say the same", related),
    Rule("conflict", "Two entries cannot both be followed", related),
    Rule(
        "similar", "Two entries probably say the same in other words", related, gates_accept=False
    ),
]
