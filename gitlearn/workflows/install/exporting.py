"""Writing the trusted learnings where an agent with no hook will read them."""

from __future__ import annotations

import os
from collections.abc import Sequence

from gitlearn.adapters import markup
from gitlearn.adapters.rulefiles import exports
from gitlearn.core.errors import UsageError
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import in_force
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import choice
from gitlearn.workflows.install.edits import Edits, Written

AGENTS_FILE = "AGENTS.md"


def export(
    ws: Workspace, targets: Sequence[str], *, agent: str | None = None, dry_run: bool = False
) -> Written:
    """With no target, refresh those that were exported before."""
    _ = ws.config  # A broken one is an error here too.
    edits = Edits(ws)
    chosen = [choice("target", target, exports.TARGETS) for target in targets] or _in_use(edits)
    if not chosen:
        raise UsageError(
            f"Name what to export to: {', '.join(exports.TARGETS)}, or give --decisions."
        )
    found = ws.agent(agent)
    snapshot = ws.trusted(found)
    learnings = snapshot.load(in_force.rows(in_force.load(ws, Events(ws), found), found, snapshot))
    if not learnings:
        again = " ".join(["gitlearn export", *chosen])
        ws.note(f"There is no accepted learning to export: run `{again}` once there is.")
    for target in chosen:
        if target == "agents-md":
            text = exports.with_block(edits.read(AGENTS_FILE) or "", learnings)
            edits.put(AGENTS_FILE, text or None)
        else:
            _folder(edits, target, learnings)
    return edits.finish(dry_run)


def _exported(edits: Edits, target: str) -> list[str]:
    folder = exports.export_folder(target)
    place = os.path.join(edits.ws.git.root, folder)
    names = sorted(os.listdir(place)) if os.path.isdir(place) else []
    paths = [f"{folder}/{name}" for name in names if name.endswith((".md", ".mdc"))]
    return [path for path in paths if exports.is_export(edits.read(path) or "")]


def _in_use(edits: Edits) -> list[str]:
    text = edits.read(AGENTS_FILE) or ""
    has_block = markup.BEGIN in text
    return [t for t in exports.TARGETS if (has_block if t == "agents-md" else _exported(edits, t))]


def _folder(edits: Edits, target: str, learnings: list[Learning]) -> None:
    files: dict[str, str | None] = dict.fromkeys(_exported(edits, target))
    for path, text in (files | exports.export_files(target, learnings)).items():
        # A checkout under autocrlf has other line ends, and is no less up to date.
        if (edits.read(path) or "").replace("\r\n", "\n") != text:
            edits.put(path, text)
