"""The line that a host runs for a hook. One line serves sh and PowerShell, and always exits 0.

A team commits these lines, and cannot know which shell or host will run them: Copilot and Cursor
also run Claude Code's. Any other exit status makes some host refuse the prompt or the tool call.
gitlearn comes first in the line, because Cursor on Windows pipes the event into the line's start.
"""

from __future__ import annotations

import json
import re
from typing import Any

# Ends the line if the command before it succeeded. Windows PowerShell has no `&&`, and sh cannot
# parse PowerShell's `if`, so each half is a comment to the other shell: `#...` to sh, and <#...#>
# to PowerShell. PowerShell also passes gitlearn the argument "#", which it ignores.
_STOP_ON_SUCCESS = "`# <#` && exit `#>; if ($?) { exit } `"
_CALL = r"(?P<call>[^;|&`]*gitlearn hook[^;|&`]*?)"
_WRITTEN_NOW = re.compile(rf"{_CALL}(?: {re.escape(_STOP_ON_SUCCESS)} ; echo '[^']*')?; exit 0")
# Versions 0.1 and 0.2 wrote this, which only sh can run.
_WRITTEN_BEFORE = re.compile(
    rf"if command -v gitlearn >/dev/null 2>&1; then {_CALL}(?: \|\| true)?; "
    r"(?:else echo '[^']*'; )?fi"
)


def line(call: str, on_failure: dict[str, Any]) -> str:
    """`on_failure` is the reply when gitlearn is missing or cannot start.

    Its text must hold no quote and no backslash, which the shells would read differently.
    """
    if not on_failure:
        return f"{call}; exit 0"
    return f"{call} {_STOP_ON_SUCCESS} ; echo '{json.dumps(on_failure)}'; exit 0"


def call_in(text: str) -> str | None:
    """The command in a line that `install` wrote, with any runner or flag that a team added."""
    found = _WRITTEN_NOW.fullmatch(text) or _WRITTEN_BEFORE.fullmatch(text)
    return found["call"] if found else None


def hooks_in(entry: Any) -> list[Any]:
    """An entry in an event's list is a group of hooks or, for some hosts, one hook."""
    if isinstance(entry, dict) and isinstance(entry.get("hooks"), list):
        return list(entry["hooks"])
    return [entry]


def text_of(hook: Any) -> str:
    return str(hook.get("command") or hook.get("bash")) if isinstance(hook, dict) else ""


def runs_gitlearn(hook: Any) -> bool:
    return "gitlearn hook" in text_of(hook)


def gitlearn_hooks(entries: Any) -> list[dict[str, Any]]:
    """Those of an event's hooks that run gitlearn, whoever wrote them."""
    if not isinstance(entries, list):
        return []
    found: list[dict[str, Any]] = []
    for entry in entries:
        found += filter(runs_gitlearn, hooks_in(entry))
    return found
