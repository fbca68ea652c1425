"""Moving a rule into an agent's standing instructions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from gitlearn.adapters import markup
from gitlearn.adapters.git import worktree
from gitlearn.adapters.hosts import settings
from gitlearn.core.decoding import decode, encode_like
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import graduated
from gitlearn.core.layout import SHARED
from gitlearn.core.model import Change, Learning
from gitlearn.core.prompt import rule_text
from gitlearn.core.text import line_ending
from gitlearn.stores.learnings import changesets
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
    learning = accepted(ws, id)
    named = ws.agent(agent)
    if to:
        target = worktree.relative(ws.git, to)
    elif named and named.file:
        target = named.file
    else:
        target = _home_of(ws, learning)
    source = worktree.read(ws.git, learning.file)
    # Both edits are worked out before either is made, so that a refusal changes nothing.
    changesets.editor([Change(learning, None)])({learning.file: source} if source else {})
    data = worktree.read(ws.git, target)
    text = _with_rule(decode(data or b"", target), learning)
    if not dry_run:
        worktree.write(ws.git, target, encode_like(data, text))
        changesets.write_working_files(ws.git, [Change(learning, None)])
        # In git's history alone, a graduation would look like a retirement.
        ledger.record(ws, [graduated(learning.id, to=target)])
    if target == "AGENTS.md" and _claude_misses_it(ws):
        ws.note("Claude Code does not read AGENTS.md: add the line `@AGENTS.md` to CLAUDE.md.")
    return Graduated(learning, target)


def _claude_misses_it(ws: Workspace) -> bool:
    in_use = "claude" in settings.detect(lambda path: Path(ws.git.root, path).exists())
    if not in_use or Path(ws.git.root, "CLAUDE.md").is_symlink():
        return False
    return not re.search(rb"@(\./)?AGENTS\.md", worktree.read(ws.git, "CLAUDE.md") or b"")


def _home_of(ws: Workspace, learning: Learning) -> str:
    layout = ws.trusted().layout
    location = layout.location_of(learning.file)
    if location == SHARED:
        return "AGENTS.md"
    owners = [
        str(file)
        for file, agent in layout.agents.items()
        if location in layout.own_locations(agent)
    ]
    if len(owners) != 1:
        message = (
            f"{learning.id} belongs to no single agent file: name its new home with --to FILE."
        )
        raise GitlearnError("agent", message)
    return owners[0]


def _with_rule(text: str, learning: Learning) -> str:
    newline = line_ending(text)
    scope = ""
    if learning.paths:
        patterns = ", ".join(f"`{pattern}`" for pattern in learning.paths)
        scope = f"For {patterns}: "
    rule = markup.without_imports(f"- {scope}{rule_text(learning)}".replace("\n", "\n  "))
    rule = re.sub(r"(?m)^ +$", "", rule).replace("\n", newline) + newline
    if rule in text:
        return text
    if section := re.search(rf"(?m)^{HEADING}[ \t]*\r?\n(\r?\n)?", text):
        return text[: section.end()] + rule + text[section.end() :]
    if text:
        # A blank line goes above the new heading.
        text += newline if text.endswith("\n") else newline * 2
    return f"{text}{HEADING}{newline}{newline}{rule}"
