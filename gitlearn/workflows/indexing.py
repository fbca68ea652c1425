"""Bringing the index up to date ahead of need."""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.adapters.models import embeddings
from gitlearn.stores.index import indexer
from gitlearn.stores.index.vectors import Progress
from gitlearn.stores.ledger import decisions
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import refresh


@dataclass(frozen=True)
class Indexed:
    learnings: int
    decisions: int
    # How many texts were embedded just now, or None if embeddings are not in use.
    embedded: int | None


def index(
    ws: Workspace, *, semantic: bool | None = None, download: bool = True, progress: Progress = iter
) -> Indexed:
    """Make a clone ready for its first prompt.

    With `download`, this fetches the default branch if the clone lacks it and, with the `semantic`
    extra, the embedding model.
    """
    if download and not ws.git.setting("trust"):
        refresh.fetch_if_missing(ws)
    snapshot = ws.trusted()
    masks = {"learnings": snapshot.everything, "decisions": decisions.mask(Events(ws))}
    if download and semantic is None:
        semantic = embeddings.installed()
    embedded = None
    if vectors := ws.vectors(semantic):
        vectors.patient, vectors.progress = True, progress
        embedded = sum(vectors.complete(kind, mask) for kind, mask in masks.items())
    indexer.prune(ws.db, snapshot.key, masks["learnings"].count(1))
    return Indexed(masks["learnings"].count(1), masks["decisions"].count(1), embedded)
