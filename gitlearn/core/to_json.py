"""Results as JSON."""

from __future__ import annotations

import json
from typing import Any

# A rule's line in its file, and other tools' keys, are not part of the contract.
_INTERNAL = ("extra", "line", "cut")


def _fields(value: Any) -> dict[str, Any]:
    hidden = _INTERNAL if hasattr(value, "extra") else ()
    return {name: field for name, field in vars(value).items() if name not in hidden}


def to_json(value: Any, indent: int | None = 2) -> str:
    return json.dumps(value, default=_fields, indent=indent)
