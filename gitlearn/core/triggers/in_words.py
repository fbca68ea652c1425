"""When a rule is given and what it refuses, for people."""

from __future__ import annotations

from gitlearn.core.model import Learning
from gitlearn.core.text import one_line
from gitlearn.core.triggers.implicit import implied


def _any_of(patterns: list[str]) -> str:
    return one_line(" or ".join(patterns))


def _on_branch(rule: Learning) -> str:
    return f"on branch {_any_of(rule.branches)}: " if rule.branches else ""


def _written_triggers(rule: Learning) -> list[str]:
    acts = []
    if rule.commands:
        acts.append(f"runs {_any_of(rule.commands)}")
    if rule.tools:
        acts.append(f"calls {_any_of(rule.tools)}")
    if rule.adds and rule.scope:
        acts.append(f"adds {_any_of(rule.adds)} to {_any_of(rule.scope)}")
    elif rule.adds:
        acts.append(f"adds {_any_of(rule.adds)}")
    elif rule.scope:
        acts.append(f"reads, edits or is asked about {_any_of(rule.scope)}")
    return acts


def _implied_triggers(rule: Learning) -> list[str]:
    paths, commands, adds = implied(rule.text)
    acts = []
    if commands:
        acts.append(f"runs {_any_of(commands)}")
    if adds:
        acts.append(f"adds {_any_of(adds)}")
    if paths:
        names = [path.removeprefix("**/") for path in paths]
        acts.append(f"reads, edits or is asked about {_any_of(names)}")
    return acts


def given(rule: Learning) -> str:
    if rule.tier == "core":
        text = "at the start of every session"
    elif rule.has_triggers or rule.folder:
        acts = ", or ".join(_written_triggers(rule))
        text = f"when the agent {acts}; and when a prompt matches it"
    else:
        text = "at the start if there is room, or else when a prompt matches it"
        if acts := ", or ".join(_implied_triggers(rule)):
            text += f"; and when the agent {acts}"
    return _on_branch(rule) + text


def _acts(rule: Learning) -> str:
    scope = _any_of(rule.scope)
    acts = []
    if rule.commands:
        where = f" in {scope}, or after edits there" if scope else ""
        acts.append(_any_of(rule.commands) + where)
    if rule.tools:
        where = f" on {scope}, or after edits there" if scope else ""
        acts.append(f"calling {_any_of(rule.tools)}{where}")
    if rule.adds:
        where = f" to {scope}" if scope else ""
        acts.append(f"adding {_any_of(rule.adds)}{where}")
    if acts:
        return ", and ".join(acts)
    if rule.needs:
        return f"finishing after edits to {scope or 'any file'}"
    return f"edits to {scope}" if scope else "nothing"


def refused_acts(rule: Learning) -> str:
    text = _on_branch(rule) + _acts(rule)
    if rule.unless:
        text += f", unless it has {_any_of(rule.unless)}"
    if rule.needs:
        text += f", until {_any_of(rule.needs)} has run"
    return text


def refused(rule: Learning) -> str | None:
    if not rule.enforce:
        return None
    how_often = "always" if rule.enforce == "block" else "once in a session"
    if rule.needs and not rule.names_an_act:
        how_often = "asked once in a turn"
    return f"{refused_acts(rule)} ({how_often})"


def lines(rule: Learning) -> dict[str, str]:
    """What a reviewer should know of a rule's triggers, by label."""
    found = {}
    if rule.has_triggers or rule.folder or rule.branches:
        found["given"] = given(rule)
    if text := refused(rule):
        found["refuses"] = text
    return found
