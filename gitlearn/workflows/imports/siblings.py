"""How the drafts of one import relate to each other."""

from __future__ import annotations

from dataclasses import replace

from gitlearn.core import scopes
from gitlearn.core.events import random_id
from gitlearn.core.relate.pairs import related_pairs
from gitlearn.core.relate.relation import same_text
from gitlearn.workflows.capture.admission import Skipped
from gitlearn.workflows.imports.reading import File


def merge_copies(files: list[File], overlap: float) -> None:
    """Copies of one rule become one entry, which holds wherever any of them did."""
    rows = [(file, draft) for file in files for draft in file.drafts if not draft.id]
    kept = {place: draft for place, (_, draft) in enumerate(rows)}
    for first, second, relation in sorted(
        related_pairs([d.body for _, d in rows], overlap), key=lambda p: p[:2]
    ):
        (home, one), (file, copy) = rows[first], rows[second]
        # Within a file, like bullets share their heading's words and are each meant.
        is_copy = same_text(one.body, copy.body) or (
            relation.kind == "duplicate" and file is not home
        )
        both = kept.get(first, one).paths, copy.paths
        excludes = any(pattern.startswith("!") for scope in both for pattern in scope)
        if is_copy and first in kept and second in kept and not (excludes and both[0] != both[1]):
            merged = list(dict.fromkeys(both[0] + both[1])) if all(both) else []
            kept[first] = replace(kept[first], paths=merged)
            del kept[second]
            file.left_out.append(
                Skipped(copy.body, "duplicate", None, f"{copy.ref} is a copy of {one.ref}")
            )
    for file in files:
        own = [draft for place, draft in kept.items() if rows[place][0] is file]
        file.drafts = [draft for draft in file.drafts if draft.id] + own


def tell_apart(files: list[File], overlap: float) -> None:
    """The authors meant each of their rules, so only a sure conflict is left for lint to raise."""
    for file in files:
        file.drafts = [
            replace(draft, id=draft.id or random_id(), distinct=list(draft.distinct))
            for draft in file.drafts
        ]
    drafts = [draft for file in files for draft in file.drafts]
    for first, second, relation in related_pairs([draft.body for draft in drafts], overlap):
        earlier, later = (drafts[place] for place in sorted((first, second)))
        is_clash = (
            relation.kind == "conflict"
            and relation.sure
            and not scopes.differ(earlier.paths, later.paths)
        )
        is_known = earlier.id in later.distinct or later.id in earlier.distinct
        if relation.sure and not (is_clash or is_known or same_text(earlier.body, later.body)):
            later.distinct.append(earlier.id or "")
