"""The words in which an agent is refused, and in which the person is told."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gitlearn.core.hook_event import REFUSAL_MARK
from gitlearn.core.text import one_line, printable
from gitlearn.core.triggers.trigger import Trigger

if TYPE_CHECKING:
    from gitlearn.core.triggers.steps import Run
    from gitlearn.core.triggers.violations import Violation

_MAX_RULES_IN_FULL = 5
_MAX_PLACES_NAMED = 10
_WHY_NO_PASS = {
    "failed": "Its last run failed.",
    "unknown": "Its last run was in a line that failed.",
    "hidden": "Its last run does not count, because the rest of the line hid its exit status.",
    "unfinished": "Its last run does not count, because it was not seen to finish.",
}


class Broken(NamedTuple):
    violation: Violation
    # The worktree or branch, in words, if it is not the session's own.
    where: str = ""
    # False if it may not be the agent's doing, or not this repository's business.
    is_sure: bool = True
    # How the last run of what the rule needs ended.
    last_outcome: str = ""

    @property
    def rule(self) -> Trigger:
        return self.violation.rule

    @property
    def is_final(self) -> bool:
        """Whether a retry is refused too."""
        return self.rule.enforce == "block" and self.is_sure

    @property
    def key(self) -> str:
        """The same for the same line, wherever in its file that moves."""
        return key_of(self.violation)


class Found(NamedTuple):
    broken: list[Broken]
    # The lines that break a `block` rule, and that the agent exempts with `gitlearn:allow`.
    exempted: list[Violation]


def key_of(violation: Violation) -> str:
    return f"{violation.rule.id} {violation.path} {violation.text[:200]}"


def rules_of(broken: list[Broken]) -> list[Trigger]:
    return list({each.rule.id: each.rule for each in broken}.values())


def call_message(broken: list[Broken]) -> str:
    lines = []
    for rule in rules_of(broken):
        first = next(each for each in broken if each.rule.id == rule.id)
        lines.append((rule, _with_need(_of_call(first), first, "first, after your last edit")))
    if any(each.is_final for each in broken):
        ending = "Do it the way the rule says. If the rule is wrong here, tell the user."
    else:
        ending = "Follow the rule. If it does not apply here, a retry of the same call will pass."
    return _message(f"This call was not run, because of {_whose(broken)}.", lines, ending)


def _of_call(broken: Broken) -> str:
    _, kind, path, _, text = broken.violation
    if kind == "command":
        return f"This runs `{text}`{broken.where}."
    if kind == "tool":
        return f"This calls {text}."
    if kind == "text":
        return f"This adds to {path}{broken.where}: {text[:100]}"
    if kind == "path":
        return f"This changes {path}{broken.where}, which agents may not edit."
    return text


def stop_message(broken: list[Broken]) -> str:
    lines = []
    for rule in rules_of(broken):
        own = [each for each in broken if each.rule.id == rule.id]
        # Where some of it is surely the agent's, the rest need not be brought up.
        own = [each for each in own if each.is_sure] or own
        lines.append((rule, _with_need(_of_turn(own), own[0], "now, and see that it passes")))
    whose = _whose(broken)
    if any(each.is_sure for each in broken):
        is_step = all(each.violation.kind == "step" for each in broken)
        what = "you have left out a step of" if is_step else "your changes break"
        opening = f"Before you finish: {what} {whose}."
    else:
        opening = f"Before you finish: files changed during your commands, and that breaks {whose}."
    return _message(opening, lines, "Fix that, or tell the user why not. You are asked only once.")


def _of_turn(broken: list[Broken]) -> str:
    first = broken[0]
    kind = first.violation.kind
    places = []
    for each in broken:
        line = f":{each.violation.line}" if kind == "text" else ""
        places.append(f"{each.violation.path}{line}{each.where}")
    named = ", ".join(places[:_MAX_PLACES_NAMED])
    if len(places) > _MAX_PLACES_NAMED:
        named += f" and {len(places) - _MAX_PLACES_NAMED} more"
    if not first.is_sure:
        return f"{named} changed while a command ran. If that was not your doing, leave it."
    if kind == "text":
        return f"Added at {named}."
    if kind == "limit":
        return f"You changed {named}. {first.violation.text}"
    if kind == "path":
        return f"You changed {named}. If a tool that the rule allows did that, leave it."
    return f"You changed {named}."


def _with_need(how: str, broken: Broken, when: str) -> str:
    if not broken.rule.needs:
        return how
    needed = " or ".join(f"`{need}`" for need in broken.rule.needs)
    return f"{how} Run {needed} {when}. {_WHY_NO_PASS.get(broken.last_outcome, '')}".rstrip()


def hidden_status_message(rule: Trigger, run: Run) -> str:
    if run.status == "piped":
        how = "The pipe hides its exit status. Start the line with `set -o pipefail;`."
    else:
        how = "The rest of the line hides its exit status. Run it last, or follow it with `&&`."
    opening = f"This call was not run, because its `{run.need}` would not count for this rule."
    return _message(opening, [(rule, how)], "You are told only once: a retry will run.")


def pause_notice(broken: list[Broken]) -> str:
    """For the person only: an agent that knew of `pause` would try it."""
    rules = rules_of(broken)
    words = printable(one_line(rules[0].text.removeprefix("- "), 80))
    if len(rules) > 1:
        words += f" (and {len(rules) - 1} more)"
    return f"gitlearn stopped the agent: {words} If that is wrong: gitlearn pause {rules[0].id}"


def stopped_call(broken: Broken, command: str | None) -> str:
    """What was stopped, in a few words, for `show` and `stats`."""
    rule, kind, path, _, text = broken.violation
    if kind == "step":
        return f"finishing without {rule.needs[0]}"
    if kind == "text":
        return f"{path}: {text}"
    return command or (f"an edit of {path}" if kind == "path" else text)


def exemption_notice(violation: Violation) -> str:
    """For the person."""
    where = printable(f"{violation.path}:{violation.line}")
    rule = printable(one_line(violation.rule.text.removeprefix("- "), 150))
    return f"The agent used `gitlearn:allow` at {where} to pass a rule that blocks: {rule}"


def _whose(broken: list[Broken]) -> str:
    personal = [each for each in broken if each.rule.is_personal]
    if not personal:
        return "a rule that this team accepted"
    if len(personal) == len(broken):
        return "a rule that the user set"
    return "rules that this team and the user set"


def _message(opening: str, lines: list[tuple[Trigger, str]], ending: str) -> str:
    """Each rule is named, however many there are, since most are raised only once."""
    rules = []
    for position, (rule, how) in enumerate(lines):
        text = rule.text if position < _MAX_RULES_IN_FULL else one_line(rule.text, 120)
        rules.append(f"{text}\n  ({printable(how)})")
    return "\n".join([f"{REFUSAL_MARK} {opening}", *rules, ending])
