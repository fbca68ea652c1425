"""The queue as a list to edit, like that of `git rebase --interactive`."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from gitlearn.core.errors import GitlearnError
from gitlearn.core.fileformat.grammar import clean_body
from gitlearn.core.model import ENFORCEMENTS, Learning
from gitlearn.core.text import derive_title, one_line, printable
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.local.files import REVIEW
from gitlearn.workflows import inputs
from gitlearn.workflows.review.batch import ReviewBatch
from gitlearn.workflows.review.listing import masked, summary
from gitlearn.workflows.review.verdict import Choice, Verdict, needs_reading, without_old_words

VERBS: dict[str, Choice] = {
    "keep": "accept",
    "block": "accept",
    "once": "accept",
    "core": "accept",
    "drop": "reject",
    "skip": "skip",
}
TEXT_CHARACTERS = 400
_ERROR = "# ERROR: "
_HELP = """\
# Change the first word of each line, then save and close. You may reword a rule too.
#   keep (k)   make it a rule
#   block (b)  the same, and block what the comment above it names
#   once (o)   as block, but a second try passes
#   core (c)   make it a rule that every session is given
#   drop (d)   reject it
#   skip (s)   leave it for later, as deleting its line does
"""


class TodoList:
    def __init__(self, batch: ReviewBatch) -> None:
        self.batch, self.ws = batch, batch.ws
        times = Counter(item.id for item in batch.items)
        # By the name that its line shows.
        self.items = {item.handle if times[item.id] > 1 else item.id: item for item in batch.items}

    def render(self, unfinished: str = "") -> str:
        """`unfinished` is an earlier list that was never applied. Its edits are carried over."""
        wording = {name: _text(item) + self._labels(item) for name, item in self.items.items()}
        rows = {name: f"skip {name} {words}" for name, words in wording.items()}
        earlier = REVIEW.get(self.ws.folder, "list") or {}
        for line in _lines(unfinished):
            verb, name, words = _fields(line)
            if name in rows and not verb.startswith("#"):
                # If the proposal has changed since, the words in that list are out of date.
                is_same = earlier.get(name) == wording[name]
                rows[name] = f"{verb} {name} {words if is_same else wording[name]}"
        REVIEW.put(self.ws.folder, "list", wording)

        sections: dict[str, list[str]] = defaultdict(list)
        for name, item in self.items.items():
            heading = "Rules that can block" if item.can_block else self.batch.section(item)
            sections[heading] += [*self._comments(item), rows[name]]
        lines = []
        for heading, section in sections.items():
            lines += ["", f"# {heading}", *section]
        return _HELP + "".join(_printable_line(line) + "\n" for line in lines)

    def _comments(self, item: Item) -> list[str]:
        comments = []
        if item.is_from_session and item.learning.has_own_title:
            comments.append(f"# Title: {masked(item).learning.title}")
        if offer := self.batch.offers.of(item):
            advised = f"{offer.rule.enforce}: {masked(item).can_block}"
            comments.append(f"# {advised}. {offer.replay.sentence}")
            comments += [f"#   {example}" for example in offer.replay.examples]
        if refusal := needs_reading(item):
            comments.append(f"# Read this one in `gitlearn review`, as {refusal.message}:")
        return comments

    def _labels(self, item: Item) -> str:
        rule = masked(item).learning
        labels = []
        if item.action != "add":
            labels.append(summary(item))
        if rule.tier == "core":
            labels.append("core")
        elif proposal_notes.load(self.ws.folder, item.id).is_core:
            labels.append("core?")
        if rule.paths:
            labels.append(f"for {', '.join(rule.paths)}")
        if rule.commands or rule.adds:
            labels.append(f"on {', '.join(rule.commands + rule.adds)}")
        if rule.needs:
            labels.append(f"needs {', '.join(rule.needs)}")
        if rule.enforce:
            labels.append(rule.enforce)
        return _printable_line(f"  [{'; '.join(labels)}]") if labels else ""

    def read(self, text: str) -> dict[int, str]:
        """Give the list's verdicts to the batch. Returns what is wrong, by the line's position."""
        errors = {}
        positions = {}
        self.batch.verdicts = {}
        for position, line in enumerate(_lines(text)):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                verdict = self._verdict(*_fields(line))
            except GitlearnError as error:
                errors[position] = error.message.rstrip(".")
            else:
                self.batch.add(verdict)
                positions[verdict.item.id] = position
        if not errors:
            for refusal in self.batch.refusals():
                errors[positions[refusal.id]] = f"{refusal.message.rstrip('.')}: change its verb"
        return errors

    def _verdict(self, word: str, name: str, words: str) -> Verdict:
        verb = next((verb for verb in VERBS if word.lower() in (verb, verb[0])), None)
        item = self.items.get(name)
        if verb is None:
            raise GitlearnError("review", f"'{word}' is no verb", f"use {', '.join(VERBS)}")
        if item is None:
            problem = f"no proposal has the id '{name}'"
            raise GitlearnError("review", problem, "correct or delete the line")
        if item.handle in self.batch.verdicts:
            raise GitlearnError("review", f"{name} is listed twice", "delete one line")
        if verb == "drop":
            return Verdict(item, "reject")

        rule, choice = self._reworded(item, name, words), VERBS[verb]
        if choice == "accept" and (refusal := needs_reading(replace(item, learning=rule))):
            advice = "read it in `gitlearn review`"
            self.ws.note(f"{item.id} stays pending, as {refusal.message}: {advice}.")
            choice = "skip"
        elif verb == "core":
            rule = replace(rule, tier="core")
        elif verb in ENFORCEMENTS:
            rule = self._enforced(item, rule, verb)
        return Verdict(item, choice, None if rule == item.learning else rule)

    def _enforced(self, item: Item, rule: Learning, how: str) -> Learning:
        """Only what the list showed is enforced, so a rewording must leave the offer as it was."""
        offer = self.batch.offers.of(replace(item, learning=rule))
        if rule.enforce:
            return replace(rule, enforce=how)
        if offer is None or offer.refuses != item.can_block:
            problem = f"the list names nothing that {item.id} can block in these words"
            advice = f"keep it, then run `gitlearn edit {item.id} --command … --enforce {how}`"
            raise GitlearnError("review", problem, advice)
        return replace(offer.rule, enforce=how)

    def _reworded(self, item: Item, name: str, words: str) -> Learning:
        rule, shown, labels = item.learning, _text(item), one_line(self._labels(item))
        words = one_line(words)
        if words in ("", shown):
            return rule
        advice = f"put the line back, and use `gitlearn edit {name}`"
        if labels and words.endswith(labels):
            words = words.removesuffix(labels).strip()
        elif re.search(r"\s\[[^\[\]]*\]$", words) and not shown.endswith("]"):
            raise GitlearnError("review", "what is in brackets cannot be changed here", advice)
        if words in ("", shown):
            return rule
        if item.action == "remove" or rule.shared_from:
            raise GitlearnError("review", "this change cannot be reworded", "put its words back")
        if shown != rule.text:
            raise GitlearnError("review", "this rule is too long to reword on one line", advice)
        inputs.storable(words)
        edited = replace(rule, body=clean_body(words))
        if not rule.has_own_title:
            edited = replace(edited, title=derive_title(edited.body))
        return without_old_words(item, edited)


def _text(item: Item) -> str:
    """Words from a session are never cut short, since keeping them sends them all."""
    limit = None if item.is_from_session else TEXT_CHARACTERS
    return _printable_line(one_line(masked(item).learning.text, limit))


def _printable_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))


def _fields(line: str) -> tuple[str, str, str]:
    """The verb, the id and the rest."""
    verb, name, rest, *_ = [*line.split(maxsplit=2), "", "", ""]
    return verb, name, rest


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if not line.startswith(_ERROR)]


def with_errors(text: str, errors: Mapping[int, str]) -> str:
    """The list as the reviewer left it, with each mistake named above its line."""
    lines = [f"{_ERROR}nothing was applied yet. Fix the lines marked below."]
    for position, line in enumerate(_lines(text)):
        if position in errors:
            lines.append(_ERROR + printable(one_line(errors[position])))
        lines.append(line)
    return "\n".join(lines) + "\n"
