"""Counting the same error and fix across sessions, until they make a rule."""

from __future__ import annotations

import json
from collections.abc import Sequence

from gitlearn.core.detect.repeated_fixes import Fix, possible_fixes
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Draft
from gitlearn.core.transcript import Turn
from gitlearn.core.triggers import commands
from gitlearn.stores.local.files import FIX_LINES, FIXES, StateFiles
from gitlearn.stores.workspace import Workspace

SESSIONS = 3


def drafts_from(ws: Workspace, turns: Sequence[Turn], run: str) -> list[Draft]:
    """A rule for each fix that has now come up in enough of this clone's sessions."""
    drafts = []
    for fix in dict.fromkeys(possible_fixes(turns)):
        # Operands that were the same each time are part of the fix.
        is_always_so = _recurs(ws, FIX_LINES, [fix.error, redact(fix.line)], run)
        if _recurs(ws, FIXES, [fix.error, fix.fix], run):
            drafts.append(_draft(fix._replace(fix=fix.line) if is_always_so else fix))
    return drafts


def _recurs(ws: Workspace, counts: StateFiles, what: list[str], run: str) -> bool:
    """Count a run, and say whether it is the one that makes enough."""
    key = json.dumps(what)
    runs = counts.get(ws.folder, key) or []
    if run in runs or len(runs) >= SESSIONS:
        return False
    counts.put(ws.folder, key, [*runs, run])
    return len(runs) + 1 == SESSIONS


def _draft(fix: Fix) -> Draft:
    remedy = f"run `{fix.fix}` " + ("instead" if fix.instead else "and then try again")
    error = fix.error.replace("`", "'")
    return Draft(
        redact(f"If `{fix.failed}` fails with `{error}`, {remedy}."),
        category="error-fix",
        source="auto",
        commands=[] if commands.why_never(fix.failed) else [fix.failed],
        evidence=f"the same error and the same fix in {SESSIONS} sessions",
    )
