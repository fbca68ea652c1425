"""Moving a rule's words into an instruction file. An enforced rule stays, linked to its line."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

from gitlearn.adapters import markup
from gitlearn.adapters.git import worktree
from gitlearn.adapters.hosts import settings
from gitlearn.adapters.rulefiles.matching import Found
from gitlearn.core.decoding import decode, encode_like
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import graduated
from gitlearn.core.layout import SHARED
from gitlearn.core.model import Change, Learning
from gitlearn.core.prompt import rule_text
from gitlearn.core.text import derive_title, line_ending
from gitlearn.stores.learnings import changesets, instructions, link_check
from gitlearn.stores.ledger import ledger
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.revise import accepted

HEADING = "## Learned rules"


@dataclass(frozen=True)
class Graduated:
    learning: Learning
    to: str


def graduate(
    ws: Workspace,
    id: str,
    *,
    to: str | None = None,
    agent: str | None = None,
    dry_run: bool = False,
) -> Graduated:
    """Edit both files in the working tree. The person commits them together."""
    rule = accepted(ws, id)
    target = _target(ws, rule, to, agent)
    data = worktree.read(ws.git, target)
    text = decode(data or b"", target)
    if line := _line_holding(ws, target, text, rule.text, rule.original):
        ws.note(f"{line.id} says it already.")
    else:
        text = _with_rule(text, rule)
        line = _line_holding(ws, target, text, _bullet(rule).removeprefix("- "))

    change = Change(rule, _linked(rule, line, target) if rule.enforce else None)
    # Both edits are worked out before either is made, so that a refusal changes nothing.
    source = worktree.read(ws.git, rule.file)
    changesets.editor([change])({rule.file: source} if source else {})
    if not dry_run:
        worktree.write(ws.git, target, encode_like(data, text))
        changesets.write_working_files(ws.git, [change])
    if change.after and line:
        ws.note(f"{rule.id} stays enforced, for as long as {line.id} says this.")
    elif not dry_run:
        # In git's history alone, a graduation would look like a retirement.
        ledger.record(ws, [graduated(rule.id, to=target)])
    if target == "AGENTS.md" and _claude_misses_it(ws):
        ws.note("Claude Code does not read AGENTS.md: add the line `@AGENTS.md` to CLAUDE.md.")
    return Graduated(rule, target)


def _target(ws: Workspace, rule: Learning, to: str | None, agent: str | None) -> str:
    named = ws.agent(agent)
    if to:
        return worktree.relative(ws.git, to)
    if named and named.file:
        return named.file
    layout = ws.trusted().layout
    location = layout.location_of(rule.file)
    if location == SHARED:
        # One that came from an instruction file goes back to it, rather than into a second.
        return link_check.source_file(rule, instructions.on_disk(ws.git)) or "AGENTS.md"
    owners = []
    for file, owner in layout.agents.items():
        if location in layout.own_locations(owner):
            owners.append(str(file))
    if len(owners) != 1:
        problem = f"{rule.id} belongs to no single agent file"
        raise GitlearnError("agent", problem, "name its new home with --to FILE")
    return owners[0]


def _line_holding(
    ws: Workspace, target: str, text: str, words: str, original: str | None = None
) -> Found | None:
    """Where the target would say these words, if it held this text and is an instruction file."""
    real = instructions.DiskFiles(ws.git).resolve(target) or target
    files = instructions.on_disk(ws.git, {real: text})
    places = link_check.matcher_for(files).holding(words, original)
    return next((place for place in places if place.passage.file == real), None)


def _linked(rule: Learning, line: Found | None, target: str) -> Learning:
    if line is None or rule.shared_from:
        raise GitlearnError(
            "enforced",
            f"{rule.id} is enforced, and moving it to {target} would end that",
            f"leave it, or first run `gitlearn edit {rule.id} --enforce none`",
        )
    draft = link_check.linked_draft(line)
    title = rule.title if rule.has_own_title else derive_title(draft.body)
    return replace(
        rule, title=title, body=draft.body, ref=draft.ref, original=draft.original, link=draft.link
    )


def _claude_misses_it(ws: Workspace) -> bool:
    in_use = "claude" in settings.detect(lambda path: Path(ws.git.root, path).exists())
    if not in_use or Path(ws.git.root, "CLAUDE.md").is_symlink():
        return False
    return not re.search(rb"@(\./)?AGENTS\.md", worktree.read(ws.git, "CLAUDE.md") or b"")


def _bullet(rule: Learning) -> str:
    opening = ""
    if rule.scope:
        opening += f"For {markup.listed(rule.scope)}: "
    if rule.branches:
        opening += f"On branch {markup.listed(rule.branches)}: "
    bullet = markup.without_imports(f"- {opening}{rule_text(rule)}".replace("\n", "\n  "))
    return re.sub(r"(?m)^ +$", "", bullet)


def _with_rule(text: str, rule: Learning) -> str:
    newline = line_ending(text)
    bullet = _bullet(rule).replace("\n", newline) + newline
    if bullet in text:
        return text
    if section := re.search(rf"(?m)^{HEADING}[ \t]*\r?\n(\r?\n)?", text):
        return text[: section.end()] + bullet + text[section.end() :]
    if text:
        # A blank line goes above the new heading.
        text += newline if text.endswith("\n") else newline * 2
    return f"{text}{HEADING}{newline}{newline}{bullet}"
