"""Embeddings of rules and decisions, kept in the index."""

from __future__ import annotations

import json
from array import array
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from gitlearn.adapters.models import embeddings
from gitlearn.core.errors import MissingExtraError
from gitlearn.core.model import Learning
from gitlearn.stores.index.database import Database
from gitlearn.stores.index.snapshot import numbers_of

if TYPE_CHECKING:
    from gitlearn.adapters.models.onnx_encoder import Embedder

# Unasked, no more than this many texts are embedded: a fraction of a second.
INLINE_LIMIT = 64
BLOCK = 256
Progress = Callable[[list[list[int]]], Iterable[list[int]]]


def open_vectors(
    db: Database, note: Callable[[str], None], model: str, semantic: bool | None, wait: bool
) -> Vectors | None:
    folder = embeddings.locate(model)
    if not embeddings.installed():
        if semantic:
            raise MissingExtraError("semantic", "Semantic search")
        return None
    if folder is None and not wait:
        note(
            "The embedding model is not on disk, so only words were matched: run `gitlearn index`."
        )
        return None
    return Vectors(db, note, folder or embeddings.download(model), patient=bool(semantic) and wait)


def text_of(learning: Learning) -> str:
    return f"{learning.title}. {learning.body}" if learning.has_own_title else learning.text


class Vectors:
    def __init__(
        self, db: Database, note: Callable[[str], None], folder: str, *, patient: bool
    ) -> None:
        self.db, self.note, self.folder, self.patient = db, note, folder, patient
        self.progress: Progress = iter
        self._stored: dict[str, tuple[array[int], bytes]] = {}
        self._embedded: dict[str, bytes] = {}

    @cached_property
    def embedder(self) -> Embedder:
        return embeddings.load(self.folder)

    def _embed(self, text: str) -> bytes:
        if text not in self._embedded:
            self._embedded[text] = self.embedder.embed(text)
        return self._embedded[text]

    def compare(self, text: str, others: list[str]) -> list[float]:
        return self.embedder.cosines(self._embed(text), b"".join(map(self._embed, others)))

    def _read(self, kind: str) -> tuple[array[int], bytes]:
        if kind not in self._stored:
            query = "SELECT numbers, vectors FROM vectors WHERE kind = ? AND model = ?"
            rows = self.db.rows(query, kind, self.embedder.key)
            numbers = b"".join(row[0] for row in rows)
            vectors = b"".join(row[1] for row in rows)
            self._stored[kind] = numbers_of(numbers), vectors
        return self._stored[kind]

    def complete(self, kind: str, mask: bytearray) -> int:
        """Embed the masked rows that have no vector, if there is time. Returns how many."""
        lacking = bytearray(mask)
        for number in self._read(kind)[0]:
            if number <= len(lacking):
                lacking[number - 1] = 0
        if not lacking.count(1):
            return 0
        missing = [number for number, absent in enumerate(lacking, 1) if absent]
        if len(missing) > INLINE_LIMIT and not self.patient:
            noun = "rules" if kind == "learnings" else kind
            self.note(f"{len(missing):,} {noun} are not embedded yet: run `gitlearn index`.")
            return 0
        for block in self.progress([missing[i : i + BLOCK] for i in range(0, len(missing), BLOCK)]):
            vectors = b"".join(self.embedder.embed(text) for text in self._texts(kind, block))
            row = (kind, self.embedder.key, block[0], array("I", block).tobytes(), vectors)
            self.db.rows("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?, ?)", *row)
        del self._stored[kind]
        return len(missing)

    def _texts(self, kind: str, numbers: list[int]) -> list[str]:
        query = (
            "SELECT learning_json.json FROM json_each(?) AS wanted CROSS JOIN learning_json ON n "
            "= wanted.value"
        )
        if kind == "decisions":
            query = (
                "SELECT data FROM json_each(?) AS wanted CROSS JOIN decisions "
                "ON decisions.n = wanted.value JOIN events ON events.id = event"
            )
        rows = [json.loads(text) for (text,) in self.db.rows(query, json.dumps(numbers))]
        return [text_of(Learning(**row)) if kind == "learnings" else row["text"] for row in rows]

    def cosines(self, kind: str, text: str, mask: bytearray) -> dict[int, float]:
        self.complete(kind, mask)
        numbers, vectors = self._read(kind)
        if not numbers:
            return {}
        pairs = zip(numbers, self.embedder.cosines(self._embed(text), vectors), strict=True)
        size = len(mask)
        return {number: cosine for number, cosine in pairs if number <= size and mask[number - 1]}

    def distances_from_mean(self, kind: str) -> dict[int, float]:
        numbers, vectors = self._read(kind)
        return dict(zip(numbers, self.embedder.distances_from_mean(vectors), strict=True))

    def nearest(self, kind: str, mask: bytearray) -> list[tuple[int, int, float]]:
        """Each masked row, its closest other, and their cosine."""
        self.complete(kind, mask)
        numbers, vectors = self._read(kind)
        size = self.embedder.size
        places = {n: i for i, n in enumerate(numbers) if mask[n - 1 : n] == b"\1"}
        chosen = b"".join(vectors[i * size : (i + 1) * size] for i in places.values())
        order = list(places)
        return [(order[i], order[j], cosine) for i, j, cosine in self.embedder.nearest(chosen)]
