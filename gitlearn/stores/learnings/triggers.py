"""Making the trigger cache from the rules in force."""

from __future__ import annotations

import json
import os
from typing import Any

from gitlearn.adapters.files import stamps
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core import prompt, scopes
from gitlearn.core.config import CONFIG_PATH
from gitlearn.core.events import digest
from gitlearn.core.layout import Agent
from gitlearn.core.model import Learning
from gitlearn.core.triggers.implicit import implied
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.learnings import in_force, links
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import trigger_cache
from gitlearn.stores.local.trigger_cache import TriggerCache
from gitlearn.stores.workspace import Workspace


def rebuild(ws: Workspace, repo: RepoPaths, agent_name: str | None) -> TriggerCache:
    agent = in_force.agent_of_hook(ws, agent_name)
    known = stamps(_sources(ws, repo, agent))
    ws.refresh()
    if agent and not agent.apply:
        return trigger_cache.save(repo, agent_name, known, *trigger_cache.pack([], 0))
    if not ws.is_quick_to_index():
        return TriggerCache(*trigger_cache.pack([], 0))
    rules = in_force.load(ws, Events(ws, quick=True), agent)
    snapshot = rules.snapshot
    # A rule is enforced on any branch, since a command may switch to its own.
    elsewhere = set(snapshot.for_other_branches(repo.branch))
    given = [number for number in in_force.rows(rules, agent) if number not in elsewhere]
    enforced = in_force.enforced_rows(ws, rules, agent)
    unmerged = [id for id, origin in rules.origins.items() if origin == prompt.UNMERGED]

    def compute() -> tuple[dict[str, Any], str]:
        triggers = []
        for row, rule in zip(snapshot.rule_rows(given), snapshot.load(given), strict=True):
            if trigger := _trigger_to_give(rule, row.tokens):
                triggers.append(trigger)
        places = links.places(ws)
        for rule in snapshot.load(enforced):
            trigger = enforced_trigger(rule, places.get(rule.id))
            if rule.id in unmerged:
                trigger = trigger._replace(text=f"{trigger.text} ({prompt.UNMERGED})")
            triggers.append(trigger)
        return trigger_cache.pack(triggers, ws.config.budget)

    linked = links.load(ws)
    # A commit changes the stamps, and seldom the rules.
    key = digest(json.dumps([given, enforced, unmerged, ws.config.budget, linked.key]))
    settings, body = ws.db.memo(f"triggers:{agent_name}", key, compute)
    settings["instruction_files"] = linked.guarded
    settings["judge"] = ws.git.flag("gitlearn.judge")
    return trigger_cache.save(repo, agent_name, known, settings, body)


def _sources(ws: Workspace, repo: RepoPaths, agent: Agent | None) -> list[str]:
    remote = f"refs/remotes/{ws.remote}"
    prefixes = ("", "refs/", "refs/remotes/", "refs/heads/", "refs/tags/")
    # HEAD is always looked at.
    trusted = [] if ws.trust.local else [prefix + ws.trust.name for prefix in prefixes]
    refs = ["refs/gitlearn/proposals", f"{remote}/HEAD", remote, *trusted]
    files = [os.path.join(repo.root, CONFIG_PATH)]
    if agent and agent.file:
        files.append(os.path.join(repo.root, agent.file))
    return [*repo.files_behind(refs), *files, *ws.git.config_files(), *in_force.sources(ws)]


def _trigger_to_give(rule: Learning, tokens: int) -> Trigger | None:
    """The rule's own trigger or, if it has none, the one that its code spans imply."""
    if rule.has_triggers or rule.folder:
        scope = scopes.compiled(rule.scope)
        return Trigger(
            rule.id, tokens, scope, rule.commands, rule.adds, rule.unless, tools=rule.tools
        )
    paths, commands, adds = implied(rule.text)
    if not (paths or commands or adds):
        return None
    return Trigger(rule.id, tokens, scopes.compiled(paths), commands, adds, [], implicit=True)


def enforced_trigger(rule: Learning, place: links.Place | None = None) -> Trigger:
    """A linked rule is refused in its file's words, with its line."""
    words = f"{place.id}: {place.text}" if place else prompt.rule_text(rule)
    return Trigger(
        rule.id,
        0,
        scopes.compiled(rule.scope),
        rule.commands,
        rule.adds,
        rule.unless,
        needs=rule.needs,
        enforce=rule.enforce,
        text=prompt.bullet(rule.id, words),
        is_personal=rule.is_personal,
        branches=rule.branches,
        tools=rule.tools,
    )
