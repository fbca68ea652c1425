"""How the drafts of one import relate to each other."""

from __future__ import annotations

from dataclasses import replace

from gitlearn.core import scopes
from gitlearn.core.events import random_id
from gitlearn.core.model import Draft
from gitlearn.core.relate.pairs import related_pairs
from gitlearn.core.relate.relation import same_text
from gitlearn.workflows.capture.admission import Skipped
from gitlearn.workflows.imports.reading import File


def merge_copies(files: list[File], overlap: float) -> None:
    """Copies of one rule become one entry, which holds wherever any of them did."""
    homes: list[File] = []
    drafts: list[Draft] = []
    for file in files:
        without_id = [draft for draft in file.drafts if not draft.id]
        homes += [file] * len(without_id)
        drafts += without_id
        file.drafts = [draft for draft in file.drafts if draft.id]

    dropped: set[int] = set()
    pairs = related_pairs([draft.body for draft in drafts], overlap)
    for first, second, relation in sorted(pairs, key=lambda pair: pair[:2]):
        one, copy = drafts[first], drafts[second]
        # Bullets of one file share their heading's words, so there only the same text is a copy.
        is_reworded_copy = relation.kind == "duplicate" and homes[first] is not homes[second]
        if not (is_reworded_copy or same_text(one.body, copy.body)) or dropped & {first, second}:
            continue
        scope = _joint_scope(one.paths, copy.paths)
        if scope is not None:
            drafts[first] = replace(one, paths=scope)
            dropped.add(second)
            why = f"{copy.ref} is a copy of {one.ref}"
            homes[second].left_out.append(Skipped(copy.body, "duplicate", None, why))
    for place, draft in enumerate(drafts):
        if place not in dropped:
            homes[place].drafts.append(draft)


def _joint_scope(one: list[str], other: list[str]) -> list[str] | None:
    """None where one's exclusions would take files away from the other."""
    if one != other and any(pattern.startswith("!") for pattern in one + other):
        return None
    return list(dict.fromkeys(one + other)) if one and other else []


def tell_apart(files: list[File], overlap: float) -> None:
    """Mark alike drafts `distinct`, since their authors meant each. A sure conflict is not."""
    drafts: list[Draft] = []
    for file in files:
        file.drafts = [
            replace(draft, id=draft.id or random_id(), distinct=list(draft.distinct))
            for draft in file.drafts
        ]
        drafts += file.drafts
    for first, second, relation in related_pairs([draft.body for draft in drafts], overlap):
        earlier, later = drafts[min(first, second)], drafts[max(first, second)]
        is_clash = relation.kind == "conflict" and not scopes.differ(earlier.paths, later.paths)
        is_known = earlier.id in later.distinct or later.id in earlier.distinct
        if relation.sure and not (is_clash or is_known or same_text(earlier.body, later.body)):
            later.distinct.append(earlier.id or "")
