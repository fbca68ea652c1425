"""Counting the same error and cure across sessions, until they make a lesson."""

from __future__ import annotations

import json
from collections.abc import Sequence

from gitlearn.core.detect.cures import Cure, cures
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Draft
from gitlearn.core.transcript import Turn
from gitlearn.core.triggers import commands
from gitlearn.stores import hook_state
from gitlearn.stores.workspace import Workspace

SESSIONS = 3


def lessons(ws: Workspace, turns: Sequence[Turn], run: str) -> list[Draft]:
    """Those that this session makes recurrent. The counts stay in this clone."""
    drafts = []
    for cure in dict.fromkeys(cures(turns)):
        key = json.dumps([cure.error, cure.cure])
        runs = hook_state.get(ws.folder, "cures", key) or []
        if run not in runs and len(runs) < SESSIONS:
            hook_state.put(ws.folder, "cures", key, [*runs, run])
            drafts += [_draft(cure)] if len(runs) + 1 == SESSIONS else []
    return drafts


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
