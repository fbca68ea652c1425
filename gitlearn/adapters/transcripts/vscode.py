"""The transcripts that VS Code's agent writes for hooks, in Copilot CLI's format."""

from __future__ import annotations

import re

from gitlearn.adapters.transcripts.copilot import Copilot
from gitlearn.adapters.transcripts.records import Record, mapping


class VSCode(Copilot):
    format = "vscode"
    _has_started = False

    def recognises(self, record: Record) -> bool:
        # Only the first record tells the two apart.
        if record.get("type") == "session.start":
            self._has_started = "vscodeVersion" in mapping(record.get("data"))
        return self._has_started and super().recognises(record)

    def has_failed(self, data: Record, output: str) -> bool:
        # A command that fails is still a tool call that succeeded.
        exited_badly = re.search(r"(?m)^Command exited with code -?[1-9]", output)
        return super().has_failed(data, output) or bool(exited_badly)
