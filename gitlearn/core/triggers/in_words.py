"""When a rule is given and what it refuses, for people."""

from __future__ import annotations

from gitlearn.core.model import Learning
from gitlearn.core.text import one_line
from gitlearn.core.triggers.implicit import implied


def _any_of(patterns: list[str]) -> str:
    return one_line(" or ".join(patterns))


def _moments(paths: list[str], commands: list[str], adds: list[str], narrows: bool) -> list[str]:
    moments = [f"runs {_any_of(commands)}"] if commands else []
    if adds:
        moments.append(f"adds {_any_of(adds)}" + f" to {_any_of(paths)}" * bool(paths and narrows))
    if paths and not (adds and narrows):
        moments.append(f"reads, edits or is asked about {_any_of(paths)}")
    return moments


def given(rule: Learning) -> str:
    if rule.tier == "core":
        return "at the start of every session"
    if rule.has_triggers or rule.folder:
        moments = _moments(rule.scope, rule.commands, rule.adds, narrows=True)
        return f"when the agent {', or '.join(moments)}; and when a prompt matches it"
    paths, commands, adds = implied(rule.text)
    moments = _moments([path.removeprefix("**/") for path in paths], commands, adds, narrows=False)
    hint = f"; and when the agent {', or '.join(moments)}" if moments else ""
    return f"at the start if there is room, or else when a prompt matches it{hint}"


def refused(rule: Learning) -> str | None:
    if not rule.enforce:
        return None
    scope = _any_of(rule.scope)
    acts = (
        [_any_of(rule.commands) + f" in {scope}, or after edits there" * bool(scope)]
        if rule.commands
        else []
    )
    acts += [f"adding {_any_of(rule.adds)}" + f" to {scope}" * bool(scope)] if rule.adds else []
    if not acts and rule.needs:
        acts = [f"finishing after edits to {scope or 'any file'}"]
    text = ", and ".join(acts) or (f"edits to {scope}" if scope else "nothing")
    text += f", unless it has {_any_of(rule.unless)}" if rule.unless else ""
    text += f", until {_any_of(rule.needs)} has run" if rule.needs else ""
    return f"{text} ({'always' if rule.enforce == 'block' else 'once in a session'})"


def lines(rule: Learning) -> dict[str, str]:
    """What a reviewer should know of a rule's triggers, by label."""
    found = {
        "given": given(rule) if rule.has_triggers or rule.folder else None,
        "refuses": refused(rule),
    }
    return {label: text for label, text in found.items() if text}
