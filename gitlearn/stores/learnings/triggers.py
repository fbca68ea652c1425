"""Making the trigger cache from the rules in force."""

from __future__ import annotations

import json
import os
from typing import Any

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
from gitlearn.stores.workspace import Workspace


def rebuild(ws: Workspace, place: RepoPaths, agent: str | None) -> trigger_cache.TriggerCache:
    found = in_force.agent_of_hook(ws, agent)
    stamps = trigger_cache.stamps(_sources(ws, place, found))
    ws.refresh()
    if found and not found.apply:
        return trigger_cache.save(place, agent, stamps, trigger_cache.pack([], 0))
    if not ws.is_quick_to_index():
        return trigger_cache.TriggerCache(trigger_cache.pack([], 0))
    rules = in_force.load(ws, Events(ws, quick=True), found)
    giving, binding = in_force.rows(rules, found), in_force.binding_rows(ws, rules, found)

    def compute() -> dict[str, Any]:
        pairs = zip(rules.snapshot.rule_rows(giving), rules.snapshot.load(giving), strict=True)
        triggers = [t for rule_row, rule in pairs if (t := _reminder(rule, rule_row.tokens))]
        places = links.places(ws)
        for rule in rules.snapshot.load(binding):
            triggers.append(binding_trigger(rule, places.get(rule.id)))
        return trigger_cache.pack(triggers, ws.config.budget)

    # A commit changes the stamps, and seldom the rules.
    key = digest(json.dumps([giving, binding, ws.config.budget, links.load(ws).key]))
    packed = ws.db.memo(f"watch:{agent}", key, compute) | {"judge": ws.git.flag("gitlearn.judge")}
    return trigger_cache.save(place, agent, stamps, packed)


def _sources(ws: Workspace, place: RepoPaths, agent: Agent | None) -> list[str]:
    remote = f"refs/remotes/{ws.remote}"
    trusted = [f"refs/{kind}/{ws.trust.name}" for kind in ("remotes", "heads")]
    refs = ["refs/gitlearn/proposals", f"{remote}/HEAD", remote, *trusted]
    settings = filter(None, [CONFIG_PATH, agent and agent.file])
    files = [os.path.join(place.root, path) for path in settings]
    return [*place.files_behind(refs), *files, *_personal_git_config(), *in_force.sources(ws)]


def _personal_git_config() -> list[str]:
    """A person may switch the judge on there."""
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    usual = [os.path.expanduser("~/.gitconfig"), os.path.join(folder, "git", "config")]
    return [os.environ["GIT_CONFIG_GLOBAL"]] if os.environ.get("GIT_CONFIG_GLOBAL") else usual


def _reminder(rule: Learning, tokens: int) -> Trigger | None:
    if rule.has_triggers or rule.folder:
        scope = scopes.compiled(rule.scope)
        return Trigger(
            rule.id, tokens, scope, rule.commands, rule.adds, rule.unless, tools=rule.tools
        )
    paths, commands, adds = found = implied(rule.text)
    scope = scopes.compiled(paths)
    return (
        Trigger(rule.id, tokens, scope, commands, adds, [], implicit=True) if any(found) else None
    )


def binding_trigger(rule: Learning, place: links.Place | None = None) -> Trigger:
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
