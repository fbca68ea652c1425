"""Counting the same error and cure across sessions, until they make a lesson."""

from __future__ import annotations

import json
from collections.abc import Sequence

from gitlearn.core.detect.cures import Cure, cures
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Draft
from gitlearn.core.transcript import Turn
from gitlearn.core.triggers import commands
from gitlearn.stores.local.files import FIX_LINES, FIXES, StateFiles
from gitlearn.stores.workspace import Workspace

SESSIONS = 3


def lessons(ws: Workspace, turns: Sequence[Turn], run: str) -> list[Draft]:
    """Those that this session makes recurrent. The counts stay in this clone."""
    drafts = []
    for cure in dict.fromkeys(cures(turns)):
        # Operands that were the same each time are part of the cure.
        is_always_so = _recurs(ws, FIX_LINES, [cure.error, redact(cure.line)], run)
        if _recurs(ws, FIXES, [cure.error, cure.cure], run):
            drafts.append(_draft(cure._replace(cure=cure.line) if is_always_so else cure))
    return drafts


def _recurs(ws: Workspace, counts: StateFiles, what: list[str], run: str) -> bool:
    """Count a run, and say whether it is the one that makes enough."""
    key = json.dumps(what)
    runs = counts.get(ws.folder, key) or []
    if run in runs or len(runs) >= SESSIONS:
        return False
    counts.put(ws.folder, key, [*runs, run])
    return len(runs) + 1 == SESSIONS


def _draft(cure: Cure) -> Draft:
    remedy = f"run `{cure.cure}` " + ("instead" if cure.instead else "and then try again")
    error = cure.error.replace("`", "'")
    return Draft(
        redact(f"If `{cure.failed}` fails with `{error}`, {remedy}."),
        category="error-fix",
        source="auto",
        commands=[] if commands.why_never(cure.failed) else [cure.failed],
        evidence=f"the same error and the same cure in {SESSIONS} sessions",
    )
