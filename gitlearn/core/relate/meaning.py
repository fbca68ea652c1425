"""When embeddings show two rules to be alike that their words do not."""

from __future__ import annotations

from gitlearn.core.relate import contrasts
from gitlearn.core.relate.claims import claim_of

LEAST_COSINE = 0.4


def is_close(a: str, b: str, cosine: float) -> bool:
    """Shared words raise the cosine whatever they mean, so only what lies beyond them counts."""
    x, y = claim_of(a), claim_of(b)
    overlap = len(x.subject & y.subject) / (len(x.subject | y.subject) or 1)
    if cosine - overlap < LEAST_COSINE:
        return False
    # The model reads English, and gives all texts in a script that it lacks much the same vector.
    if not (_is_latin(a) and _is_latin(b)):
        return False
    return not (contrasts.names_other_subject(x, y) or contrasts.fills_template(x, y))


def _is_latin(text: str) -> bool:
    return text.isascii() or 2 * sum(character > "\u024f" for character in text) < len(text)
