"""A token estimate that needs no tokenizer and errs on the high side."""

from __future__ import annotations

import re
from functools import lru_cache

# Letters split where a tokenizer would: at nine, and where the case turns upward.
_PIECE = r"[A-Z]?[a-z]{1,9}|[A-Z]{1,3}|[0-9]{1,3}|[!-/:-@\[-`{-~]{1,2}|\n|[ \t]{2,8}|[^\x00-\x7f]"


# A delivery measures each rule, and its frame, several times.
@lru_cache(maxsize=16)
def estimate(text: str) -> int:
    pieces = len(re.findall(_PIECE, text))
    # Emoji and rare ideographs take several tokens each, and two units of UTF-16.
    wide = len(text.encode("utf-16-le", "surrogatepass")) // 2 - len(text)
    return pieces + 2 * wide
