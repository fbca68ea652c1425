"""Letting any model answer a benchmark's prompts, without seeing the labels.

The first run writes FOLDER/NAME.prompt.txt for each question. Once something has put the replies
beside them as NAME.reply.json, a second run scores those.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from gitlearn.adapters.models.json_reply import extract_json


class Exchange:
    def __init__(self, folder: Path) -> None:
        self.folder, self.unanswered = folder, 0
        folder.mkdir(parents=True, exist_ok=True)

    def ask(self, name: str, system: str, request: str) -> Any:
        """The reply's JSON, or None if there is none yet."""
        (self.folder / f"{name}.prompt.txt").write_text(
            f"{system}\n\n{request}\n", encoding="utf-8"
        )
        reply = self.folder / f"{name}.reply.json"
        self.unanswered += not reply.exists()
        return extract_json(reply.read_text(encoding="utf-8")) if reply.exists() else None

    def require_answers(self) -> None:
        if self.unanswered:
            raise SystemExit(f"{self.unanswered} prompts in {self.folder} await their replies.")
