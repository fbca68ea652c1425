"""Run an ONNX sentence encoder and compare its vectors. Get one from `embeddings.load`.

A stored vector is one signed byte per dimension, scaled so that its largest uses the whole range.
It is brought back to unit length when it is read.
"""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from gitlearn.core.errors import GitlearnError

if TYPE_CHECKING:
    from numpy.typing import NDArray

MAX_TOKENS = 256
# Raise this with any change that gives a text another vector: it retires the cached ones.
_FORMAT = 1
_BLOCK_ROWS = 512


class Embedder:
    def __init__(self, weights: str, tokenizer: str) -> None:
        self.key = _fingerprint(weights, tokenizer)
        with _blaming(tokenizer):
            self._tokenizer = Tokenizer.from_file(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        with _blaming(weights):
            self._session = _open_session(weights)
            self._inputs = [node.name for node in self._session.get_inputs()]
            self.size = len(self.embed(""))  # bytes in each vector

    def embed(self, text: str) -> bytes:
        """One text at a time: a quantized model's vectors depend on the rest of their batch."""
        # The tokenizer would read all of a huge text before truncating, and refuses surrogates.
        tokens = self._tokenizer.encode(text[: MAX_TOKENS * 32].encode(errors="replace").decode())
        ids = np.array([tokens.ids or [0]], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        mean = states.reshape(-1, states.shape[-1]).mean(axis=0)
        return bytes(np.rint(mean * (127 / np.abs(mean).max())).astype(np.int8))

    def cosines(self, query: bytes, vectors: bytes) -> list[float]:
        """The cosine of one vector with each of many, joined end to end."""
        [target] = _unit(self._rows(query))
        return list(self._along(target, self._rows(vectors)).tolist())

    def distances_from_mean(self, vectors: bytes) -> list[float]:
        """How far each vector is from the mean of all: little for a text about nothing special."""
        rows = self._rows(vectors)
        mean = _unit(rows[:: len(rows) // _BLOCK_ROWS + 1]).mean(axis=0)
        squares = 1 - 2 * self._along(mean, rows) + mean @ mean
        return list(np.sqrt(squares.clip(min=0.01)).tolist())

    def _along(self, target: NDArray[np.float32], rows: NDArray[np.int8]) -> NDArray[np.float32]:
        # A block at a time, which bounds memory and stays in the processor's cache.
        starts = range(0, max(len(rows), 1), _BLOCK_ROWS)
        return np.concatenate([_unit(rows[n : n + _BLOCK_ROWS]) @ target for n in starts])

    def nearest(self, vectors: bytes) -> list[tuple[int, int, float]]:
        """For each vector i, the closest other j, as (i, j, cosine)."""
        rows = _unit(self._rows(vectors))
        pairs: list[tuple[int, int, float]] = []
        if len(rows) < 2:
            return pairs
        for top in range(0, len(rows), _BLOCK_ROWS):
            scores = rows[top : top + _BLOCK_ROWS] @ rows.T
            own = np.arange(len(scores))
            scores[own, own + top] = -1
            best = scores.argmax(axis=1)
            pairs += zip(
                (own + top).tolist(), best.tolist(), scores[own, best].tolist(), strict=True
            )
        return pairs

    def _rows(self, vectors: bytes) -> NDArray[np.int8]:
        return np.frombuffer(vectors, dtype=np.int8).reshape(-1, self.size)


def _unit(rows: NDArray[np.int8]) -> NDArray[np.float32]:
    block = rows.astype(np.float32)
    # A row of zeros, which can stand for a text not yet embedded, gets cosine 0.
    block /= np.sqrt(np.einsum("ij,ij->i", block, block)).clip(min=1)[:, None]
    return block


def _open_session(weights: str) -> onnxruntime.InferenceSession:
    """Tuned for a process that embeds one text: further preparation costs more than it saves."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.intra_op_num_threads = 1
    options.log_severity_level = 4  # failures are raised as well as logged
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


def _fingerprint(*paths: str) -> str:
    """From the files' real names, sizes and dates, because hashing the weights is too slow."""
    facts = [(os.path.realpath(p), os.path.getsize(p), os.path.getmtime(p)) for p in paths]
    return f"{_FORMAT}-{facts[0][1]:x}-{zlib.crc32(repr(facts).encode()):08x}"


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except Exception:  # neither library's errors have a narrower base class
        raise GitlearnError(
            "embeddings",
            f"{os.path.realpath(path)} is damaged or is not part of a sentence encoder: "
            "delete it and run `gitlearn index`, or choose another model.",
        ) from None
