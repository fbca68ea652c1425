"""The queue as a list to edit, like that of `git rebase --interactive`."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from gitlearn.core.text import one_line, printable
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.workflows.review.listing import masked, summary
from gitlearn.workflows.sitting.verdicts import Ruling, Sitting, own_look

VERBS = {
    "keep": Ruling("keep"),
    "core": Ruling("keep", {"tier": "core"}),
    "drop": Ruling("drop"),
    "skip": Ruling("skip"),
}
TEXT_CHARACTERS = 400
_ERROR = "# ERROR: "
_HELP = """\
# Change the first word of each line, then save and close.
#   keep (k)  accept it
#   core (c)  accept it as a core rule, which every session is given
#   drop (d)  reject it
#   skip (s)  leave it pending, as deleting its line does
# Only the first word counts: to reword a rule, use `gitlearn edit ID`.
"""


def _names(sitting: Sitting) -> dict[str, Item]:
    times = Counter(item.id for item in sitting.items)
    return {item.handle if times[item.id] > 1 else item.id: item for item in sitting.items}


def render(sitting: Sitting) -> str:
    sections = defaultdict(list)
    for name, item in _names(sitting).items():
        rule = masked(item).learning
        if why := own_look(item):
            sections[sitting.section(item)].append(f"# Needs its own look, as {why}:")
        labels = [summary(item)] * (item.action != "add")
        labels += (
            ["core"]
            if rule.tier == "core"
            else ["core?"] * proposal_notes.load(sitting.ws.folder, item.id).is_core
        )
        labels += [f"for {', '.join(rule.paths)}"] if rule.paths else []
        labels += (
            [f"on {', '.join(rule.commands + rule.adds)}"] if rule.commands or rule.adds else []
        )
        label = f"  [{'; '.join(labels)}]" if labels else ""
        sections[sitting.section(item)].append(
            f"skip {name} {one_line(rule.text, TEXT_CHARACTERS)}{label}"
        )
    lines = [line for name, rows in sections.items() for line in ("", f"# {name}", *rows)]
    return _HELP + "".join(printable(" ".join(line.splitlines())) + "\n" for line in lines)


def read(sitting: Sitting, text: str) -> dict[int, str]:
    """Take the list's verdicts as the sitting's, and return what is wrong, by the line's place."""
    names, errors = _names(sitting), {}
    places: dict[str, int] = {}
    sitting.rulings = {}
    for place, line in enumerate(_lines(text)):
        word, name, *_ = [*line.split(), "", ""]
        if not word or word.startswith("#"):
            continue
        verb = next((verb for verb in VERBS if word.lower() in (verb, verb[0])), None)
        item = names.get(name)
        if verb is None:
            errors[place] = f"'{word}' is no verb: use keep, core, drop or skip"
        elif item is None:
            errors[place] = f"no pending change has the id '{name}': correct or delete the line"
        elif item.handle in sitting.rulings:
            errors[place] = f"{name} is listed twice: delete one line"
        else:
            sitting.rulings[item.handle], places[item.id] = VERBS[verb], place
    _hold_back(sitting)
    for refusal in [] if errors else sitting.refusals():
        errors[places[refusal.id]] = f"{refusal.message.rstrip('.')}: change its verb"
    return errors


def _hold_back(sitting: Sitting) -> None:
    for item in sitting.items:
        if sitting.rulings.get(item.handle, VERBS["skip"]).verb == "keep" and (
            why := own_look(item)
        ):
            del sitting.rulings[item.handle]
            sitting.ws.note(f"{item.id} stays pending, as {why}: see it in `gitlearn review`.")


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if not line.startswith(_ERROR)]


def with_errors(text: str, errors: Mapping[int, str]) -> str:
    """The list as the reviewer left it, with each mistake named above its line."""
    lines = [f"{_ERROR}nothing was applied yet. Mend the lines marked below."]
    for place, line in enumerate(_lines(text)):
        lines += (
            [f"{_ERROR}{printable(one_line(errors[place]))}", line] if place in errors else [line]
        )
    return "\n".join(lines) + "\n"


def carried_over(text: str, unfinished: str) -> str:
    """Today's list, with the verbs of one that was never applied."""
    rows = (line.split() for line in _lines(unfinished) if not line.startswith("#"))
    verbs = {words[1]: words[0] for words in rows if words[1:]}
    return re.sub(r"(?m)^skip (\S+)", lambda line: f"{verbs.get(line[1], 'skip')} {line[1]}", text)
