"""What to fix next: rules that block wrongly, are out of date or are ignored."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from gitlearn.core.events import Event
from gitlearn.core.model import Learning
from gitlearn.core.text import count, parse_time, timestamp
from gitlearn.core.triggers import commands
from gitlearn.stores.learnings import history, instructions, links
from gitlearn.stores.ledger import recent
from gitlearn.stores.ledger.recent import Tally
from gitlearn.stores.local import stopped_calls
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.review.offers import Offers

Kind = Literal["blocks-wrongly", "disputed", "out-of-date", "ignored"]
_ORDER: tuple[Kind, ...] = ("blocks-wrongly", "disputed", "out-of-date", "ignored")
MAX_CALLS_NAMED = 3


@dataclass(frozen=True)
class Problem:
    kind: Kind
    id: str
    title: str
    why: str
    # The command that fixes it.
    fix: str
    # The calls that it stopped most often in this clone, with how often.
    calls: dict[str, int] = field(default_factory=dict)


def problems(
    ws: Workspace, rules: list[Learning], lately: dict[str, list[Event]], since: str
) -> list[Problem]:
    stale = links.load(ws).stale
    offers = Offers(ws)
    found = []
    for rule in rules:
        if rule.id in stale:
            change = f"its line in {(rule.ref or 'the file').partition('#')[0]} has changed or gone"
            found.append(Problem("out-of-date", rule.id, rule.title, change, "gitlearn import"))
        elif rule.id in lately and _problem(offers, rule, lately[rule.id], since):
            # What happened before the rule was last changed says nothing of it as it is now.
            changed = max(since, _last_changed(ws, rule))
            if problem := _problem(offers, rule, lately[rule.id], changed):
                found.append(problem)
    # The judge knows a passage of an instruction file by its `FILE:LINE`.
    for place in filter(instructions.is_place, lately):
        if why := _disputes(recent.tally(lately[place], since)):
            pause = shlex.join(["gitlearn", "pause", place, "--for", "1w"])
            found.append(Problem("disputed", place, place, f"{why}, so reword that line", pause))
    return sorted(found, key=lambda each: (_ORDER.index(each.kind), -len(lately.get(each.id, []))))


def _last_changed(ws: Workspace, rule: Learning) -> str:
    revisions = history.revisions(ws, ws.trust.commit, rule)
    edits = [revision.date for revision in revisions if revision.action == "edit"]
    return timestamp(parse_time(edits[-1])) if edits else ""


def _problem(offers: Offers, rule: Learning, events: list[Event], since: str) -> Problem | None:
    counts = recent.tally(events, since)
    if rule.enforce and (signs := _signs_of_wrong_block(counts)):
        stops = [stop for stop in stopped_calls.load(offers.ws.folder, rule.id) if stop.at >= since]
        calls = dict(Counter(stop.call for stop in stops).most_common(MAX_CALLS_NAMED))
        fix = _loosening(rule, [stop.call for stop in stops if calls.get(stop.call, 0) > 1])
        return Problem("blocks-wrongly", rule.id, rule.title, ", ".join(signs), fix, calls)
    if why := _disputes(counts):
        return Problem("disputed", rule.id, rule.title, why, f"gitlearn edit {rule.id}")
    if counts.corrected:
        why = f"people had to say it again {_times(counts.corrected)}"
        return Problem("ignored", rule.id, rule.title, why, _tightening(offers, rule))
    return None


def _disputes(counts: Tally) -> str | None:
    if len(counts.disputed) > 1 and _is_half(counts.disputed, counts.stopped):
        return f"agents disputed the judge in {count(len(counts.disputed), 'session')}"
    return None


def _signs_of_wrong_block(counts: Tally) -> list[str]:
    """One override is what `once` is for, so it takes two."""
    fought = counts.retried | counts.overridden
    is_fought = bool(counts.retried) or len(counts.overridden) > 1
    if not (counts.paused or (is_fought and _is_half(fought, counts.stopped))):
        return []
    signs = []
    if counts.retried:
        signs.append(f"retried in {count(len(counts.retried), 'session')}")
    if counts.overridden:
        signs.append(f"overridden in {count(len(counts.overridden), 'session')}")
    if counts.paused:
        signs.append(f"paused {_times(counts.paused)}")
    return signs


def _is_half(part: set[str], whole: set[str]) -> bool:
    return 2 * len(part) >= len(whole)


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def _loosening(rule: Learning, calls: list[str]) -> str:
    """Where a rule names a whole program, excuse the subcommands that it stopped. Else ease it."""
    programs = [pattern for pattern in rule.commands if " " not in pattern]
    excuses = list(rule.unless)
    for call in calls:
        for run in commands.matching(programs, excuses, call):
            excuses += [" ".join(words[:2]) for words in run.forms if words[0] in programs]
    edit = ["gitlearn", "edit", rule.id]
    if excuses == rule.unless or not set(excuses).isdisjoint(programs):
        return shlex.join([*edit, "--enforce", "once" if rule.enforce == "block" else "none"])
    for excuse in dict.fromkeys(excuses):
        edit += ["--unless", excuse]
    return shlex.join(edit)


def _tightening(offers: Offers, rule: Learning) -> str:
    edit = ["gitlearn", "edit", rule.id]
    if rule.enforce == "once":
        return shlex.join([*edit, "--enforce", "block"])
    offer = offers.for_rule(rule)
    if offer:
        triggers = offer.rule
        named = {"--command": triggers.commands, "--adds": triggers.adds}
        named |= {"--unless": triggers.unless, "--needs": triggers.needs}
        if triggers.paths != rule.paths:
            named["--path"] = triggers.paths
        for flag, values in named.items():
            for value in values:
                edit += [flag, value]
        return shlex.join([*edit, "--enforce", "once"])
    if not (rule.enforce or offers.ws.git.flag("gitlearn.judge")):
        return "git config gitlearn.judge true"
    return shlex.join(edit)
