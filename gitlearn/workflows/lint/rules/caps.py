"""Lint rules about how many entries there are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from gitlearn.core.findings import Finding
from gitlearn.core.layout import SHARED
from gitlearn.core.prompt import rule_tokens
from gitlearn.workflows.lint.subject import Rule, Subject, finding


def run_cap(subject: Subject) -> Iterator[Finding]:
    cap = subject.config.max_per_run
    seen: Counter[str] = Counter()
    for entry, focused in subject.active():
        if entry.source == "auto" and entry.run:
            seen[entry.run] += 1
            if seen[entry.run] > cap and focused:
                message = f"run {entry.run} has over max_per_run ({cap}) auto rules: keep the best"
                yield finding("run-cap", "error", entry, message)


def core_cap(subject: Subject) -> Iterator[Finding]:
    config, layout = subject.config, subject.snapshot.layout
    core = [(entry, focused) for entry, focused in subject.active() if entry.tier == "core"]
    reported = set()
    for name, own in {"every agent": [], **layout.audiences}.items():
        rules = tokens = 0
        for entry, focused in core:
            if layout.location_of(entry.file) not in (SHARED, *own):
                continue
            rules, tokens = rules + 1, tokens + rule_tokens(entry)
            over = rules > config.core_rules or tokens > config.core_tokens
            if over and focused and id(entry) not in reported:
                reported.add(id(entry))
                message = (
                    f"this makes the core of {name} {rules} rules and {tokens} tokens, over "
                    f"{config.core_rules} or {config.core_tokens}: demote or shorten one"
                )
                yield finding("core-cap", "error", entry, message)


def apply_cap(subject: Subject) -> Iterator[Finding]:
    layout = subject.snapshot.layout
    patterns = [
        (entry, focused, layout.location_of(entry.file))
        for entry, focused in subject.active()
        if entry.tier != "core" and not entry.file.startswith(SHARED)
    ]
    for name, locations in layout.audiences.items():
        agent = layout.agents.get(name)
        cap = (agent and agent.max_applied) or subject.config.own_cap
        own = [(entry, focused) for entry, focused, place in patterns if place in locations]
        checked = [entry for entry, focused in own if focused]
        if len(own) > cap and checked:
            # In the order that delivery uses: the strongest first, and of equals the shortest.
            shortest = sorted((entry for entry, _ in own), key=rule_tokens)
            ranked = sorted(shortest, key=lambda entry: entry.strength, reverse=True)
            dropped = [entry.id for entry in ranked[cap:]]
            more = f" and {len(dropped) - 20} more" if len(dropped) > 20 else ""
            message = (
                f"{name} has {len(own)} rules but a run is given {cap}, so with no task "
                f"{', '.join(dropped[:20])}{more} fall off: merge or retire some, "
                "or raise max_applied or the agent's learning.max"
            )
            yield finding("apply-cap", "warning", checked[-1], message)


RULES = [
    Rule("run-cap", "One run produced more auto entries than max_per_run", run_cap),
    Rule(
        "apply-cap",
        "An agent's own collection holds more than a run is given",
        apply_cap,
        gates_accept=False,
    ),
    Rule("core-cap", "The core has too many rules or tokens", core_cap),
]
