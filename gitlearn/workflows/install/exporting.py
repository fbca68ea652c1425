"""Writing the trusted rules where an agent with no hook will read them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from gitlearn.adapters import markup
from gitlearn.adapters.rulefiles import exports
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.model import Learning
from gitlearn.core.text import count
from gitlearn.stores.learnings import in_force, instructions, link_check
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import choice
from gitlearn.workflows.install.edits import Edits, Written

AGENTS_FILE = "AGENTS.md"
CODEX_CONFIG = ".codex/config.toml"
# Codex reads this much of the AGENTS.md files from the root down to its folder, and drops the rest.
CODEX_BYTES = 32 * 2**10
MAX_IDS_NAMED = 8


def export(
    ws: Workspace, targets: Sequence[str], *, agent: str | None = None, dry_run: bool = False
) -> Written:
    """With no target, refresh those that were exported before."""
    ws.check_config()
    edits = Edits(ws)
    chosen = [choice("target", target, exports.TARGETS) for target in targets] or _in_use(edits)
    if not chosen:
        raise UsageError(
            f"Name what to export to: {', '.join(exports.TARGETS)}, or give --decisions."
        )
    found = ws.agent(agent)
    snapshot = ws.trusted(found)
    rules = snapshot.load(in_force.rows(in_force.load(ws, Events(ws), found), found, snapshot))
    if not rules:
        again = " ".join(["gitlearn export", *chosen])
        ws.note(f"There is no accepted rule to export: run `{again}` once there is.")
    names = instructions.DiskFiles(ws.git).team_files()
    for target in chosen:
        lacking = _not_loaded(ws, target, rules, names)
        if target == "agents-md":
            _write_block(edits, lacking, names)
        else:
            _write_folder(edits, target, lacking)
    return edits.finish(dry_run)


def _not_loaded(
    ws: Workspace, target: str, rules: list[Learning], names: list[str]
) -> list[Learning]:
    """The rules that are in none of the files which the target's tool reads by itself."""
    loaded = instructions.read(
        exports.loaded_by(target, names),
        instructions.DiskFiles(ws.git),
        imports=exports.follows_imports(target),
    )
    matcher = link_check.matcher_for(loaded)
    lacking = []
    for rule in rules:
        # A line that has just been taken out of a file must not come back as an export.
        if link_check.source_file(rule, loaded) in loaded.real_paths:
            continue
        places = matcher.holding(rule.text, rule.original)
        if not any(link_check.covers(place.passage, rule) for place in places):
            lacking.append(rule)
    if held := len(rules) - len(lacking):
        ws.note(f"{target}: left out {count(held, 'rule')} that the tool's own files hold.")
    return lacking


def _exported(edits: Edits, target: str) -> list[str]:
    folder = exports.export_folder(target)
    place = os.path.join(edits.ws.git.root, folder)
    names = sorted(os.listdir(place)) if os.path.isdir(place) else []
    paths = [f"{folder}/{name}" for name in names if name.endswith((".md", ".mdc"))]
    return [path for path in paths if markup.is_export(edits.read(path) or "")]


def _in_use(edits: Edits) -> list[str]:
    targets = [t for t in exports.TARGETS if t != "agents-md" and _exported(edits, t)]
    if markup.BEGIN in (edits.read(AGENTS_FILE) or ""):
        targets.append("agents-md")
    return targets


def _write_folder(edits: Edits, target: str, rules: list[Learning]) -> None:
    files: dict[str, str | None] = dict.fromkeys(_exported(edits, target))
    for path, text in (files | exports.export_files(target, rules)).items():
        # A checkout under autocrlf has other line ends, and is no less up to date.
        if (edits.read(path) or "").replace("\r\n", "\n") != text:
            edits.put(path, text)


def _write_block(edits: Edits, rules: list[Learning], names: list[str]) -> None:
    text = edits.read(AGENTS_FILE) or ""
    limit = _codex_limit(edits)
    room = limit - exports.size_without_rules(text) - _largest_nested(edits, names)
    fitting, left_out = [], []
    # They come strongest first, and the sort keeps that order within each kind.
    for rule in sorted(rules, key=lambda rule: (rule.tier != "core", not rule.enforce)):
        size = exports.size_in_block(rule)
        if size <= room:
            room -= size
            fitting.append(rule)
        else:
            left_out.append(rule.id)
    if left_out:
        more = " and more" if left_out[MAX_IDS_NAMED:] else ""
        edits.ws.note(
            f"{count(len(left_out), 'rule')} did not fit in the {limit >> 10} KiB of AGENTS.md "
            f"files that Codex reads: {', '.join(left_out[:MAX_IDS_NAMED])}{more}. Shorten the "
            f"files, or raise `project_doc_max_bytes` in {CODEX_CONFIG}."
        )
    edits.put(AGENTS_FILE, exports.with_block(text, fitting) or None)


def _codex_limit(edits: Edits) -> int:
    config = edits.read(CODEX_CONFIG) or ""
    setting = re.search(r"(?m)^\s*project_doc_max_bytes\s*=\s*(\d[\d_]*)", config)
    return int(setting[1].replace("_", "")) if setting else CODEX_BYTES


def _largest_nested(edits: Edits, names: list[str]) -> int:
    """The most bytes that nested AGENTS.md files add to the root's, in any one folder."""
    sizes = {}
    for name in names:
        if name.endswith(f"/{AGENTS_FILE}"):
            # One that cannot be read is no reason to stop.
            with suppress(GitlearnError):
                text = edits.read(name) or ""
                sizes[name.removesuffix(AGENTS_FILE)] = exports.size_on_windows(text)
    totals = [0]
    for folder in sizes:
        totals.append(sum(size for above, size in sizes.items() if folder.startswith(above)))
    return max(totals)
