"""Files that a program wrote, and that nobody should mend by hand."""

from __future__ import annotations

import re

_HEADER = r"(?im)^\W{1,8}(?:@generated\b|.{0,80}\bgenerated\b.{0,120}\bdo not edit\b)"
_HEADER_CHARACTERS = 600


def has_generated_header(text: str) -> bool:
    return bool(re.search(_HEADER, text[:_HEADER_CHARACTERS]))
