"""The words in which an agent is refused."""

from __future__ import annotations

from gitlearn.core.hook_event import REFUSAL_MARK
from gitlearn.core.triggers.trigger import Trigger

MAX_RULES_NAMED = 5
# A rule, and how it is broken.
Broken = tuple[Trigger, str]


def call_message(broken: list[Broken]) -> str:
    if any(rule.enforce == "block" for rule, _ in broken):
        ending = "Do it the way the rule says. If the rule is wrong here, tell the user."
    else:
        ending = "Follow the rule. If it does not apply here, a retry of the same call will pass."
    return _message(f"This call was not run, because of {_whose(broken)}.", broken, ending)


def stop_message(broken: list[Broken]) -> str:
    opening = f"Before you finish: your changes break {_whose(broken)}."
    return _message(opening, broken, "Fix that, or tell the user why not. You are asked only once.")


def _whose(broken: list[Broken]) -> str:
    personal = [rule for rule, _ in broken if rule.is_personal]
    if not personal:
        return "a rule that this team accepted"
    if len(personal) == len(broken):
        return "a rule that the user set"
    return "rules that this team and the user set"


def _message(opening: str, broken: list[Broken], ending: str) -> str:
    rules = [f"{rule.text}\n  ({how})" for rule, how in broken[:MAX_RULES_NAMED]]
    return "\n".join([f"{REFUSAL_MARK} {opening}", *rules, ending])
