"""Reviewing in a terminal, one key for each change."""

from __future__ import annotations

from dataclasses import replace

import click

from gitlearn.cli.common import say
from gitlearn.cli.editor import edit_in_editor
from gitlearn.cli.render.changes import show_change
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.workflows import inputs
from gitlearn.workflows.enforce.replay import Replay
from gitlearn.workflows.lint.rules.relations import clash_with
from gitlearn.workflows.review.batch import ReviewBatch
from gitlearn.workflows.review.verdict import (
    Choice,
    Verdict,
    keeping_both,
    needs_reading,
    replacing,
    without_old_words,
)

_KEYS = {
    "a": ("[a]ccept", "make it a rule"),
    "r": ("[r]eject", "drop it with a reason, so that agents do not propose it again"),
    "b": ("[b]lock", "accept it, and block what it forbids"),
    "o": ("[o]nce", "the same, but let a second try pass"),
    "p": ("re[p]lace", "accept it and retire the related rule"),
    "k": ("[k]eep both", "accept it and keep the related rule too"),
    "e": ("[e]dit", "reword it in git's editor"),
    "x": ("[x]", "leave the quotation out of the commit"),
    "c": ("[c]ore", "accept it, and give it to every session"),
    "f": ("[f]iles", "set the files that it applies to"),
    "m": ("[m]ine", "this is only my preference: keep it as a personal rule"),
    "t": ("[t]he same", "repeat the last answer for the rest of this section"),
    "u": ("[u]ndo", "take back the last answer"),
    "s": ("[s]kip", "leave it for later"),
    "?": ("[?]", "show all the keys"),
    "q": ("[q]uit", "apply the answers so far, and leave the rest"),
}
# These work too, but the prompt stays short.
_ONLY_IN_HELP = "cfmx"
# For fingers that know `git add -p`.
_ALIASES = {"y": "a", "n": "s", "": "q"}
_CHOICES: dict[str, Choice] = {"m": "personal", "s": "skip", "q": "skip"}
MANY = 20


def ask_about_each(batch: ReviewBatch) -> None:
    batch.resume()
    if batch.verdicts:
        say(f"Taking up {count(len(batch.verdicts), 'answer')} from an interrupted review.")
    elif len(batch.items) > MANY:
        say(f"{len(batch.items):,} proposals: `gitlearn review --edit` shows them all as one list.")
    _Keys(batch).run()


class _Keys:
    def __init__(self, batch: ReviewBatch) -> None:
        self.batch = batch
        # By handle. Undo takes back a verdict, and not the edits before it.
        self.edited: dict[str, Learning] = {}
        # The handles of the changes whose quotation is to stay in this clone.
        self.unquoted: set[str] = set()
        # The changes that each key settled, for undo.
        self.steps = [[verdict.item] for verdict in batch.verdicts.values()]

    def run(self) -> None:
        items = self.batch.items
        while True:
            undecided = [n for n, i in enumerate(items) if i.handle not in self.batch.verdicts]
            if not undecided:
                return
            position = undecided[0]
            if not self._decide(items[position], f"({position + 1}/{len(items)}) "):
                return
            self.batch.save()

    def _decide(self, listed: Item, position: str) -> bool:
        """Returns whether to go on."""
        while True:
            learning = self.edited.get(listed.handle, listed.learning)
            item = self.batch.annotated(replace(listed, learning=learning))
            if listed.handle in self.unquoted or (item.quotation and not item.quotes_more):
                item = replace(item, evidence=None)
            offered = self._show(item, position)
            key = _ask(self._keys(item, offered))
            try:
                if key in "efx":
                    self._edit(key, listed, learning)
                else:
                    self._act(key, listed, offered if key in "bo" and offered else learning)
                    return key != "q"
            except GitlearnError as error:
                say(error.message, fg="red", bold=True)

    def _edit(self, key: str, item: Item, learning: Learning) -> None:
        if key == "e":
            learning = without_old_words(item, edit_in_editor(learning) or learning)
        elif key == "f":
            question = "Paths, with commas (empty for all)"
            typed = click.prompt(question, default="", show_default=False)
            learning = replace(learning, **inputs.checked(self.batch.ws.git, {"paths": [typed]}))
        # A quotation may hold the very words that the reviewer took out.
        if key == "x" or learning.text != item.learning.text:
            self.unquoted.add(item.handle)
        self.edited[item.handle] = learning

    def _show(self, item: Item, position: str) -> Learning | None:
        """Returns the rule as it would be enforced, if that is offered."""
        say()
        show_change(item, position)
        if item.quotation:
            say("The quotation goes into the commit, unless you press x.", fg="cyan")
        if proposal_notes.load(self.batch.ws.folder, item.id).is_core:
            say("Every session may need this one: press c.", fg="cyan")
        offer = self.batch.offers.of(item)
        if offer:
            say(f"Can block: {offer.refuses}", fg="magenta")
            _show_replay(offer.replay)
            if offer.rule.enforce == "once":
                say(
                    "If it may have exceptions, press o, which lets a second try pass.",
                    fg="magenta",
                )
        elif item.is_newly_enforced:
            _show_replay(self.batch.offers.past.replay(item.learning))
        return offer.rule if offer else None

    def _keys(self, item: Item, offered: Learning | None) -> list[str]:
        states = {other.state for other in item.related}
        last = self.steps[-1][-1] if self.steps else None
        is_editable = item.action != "remove" and not item.learning.shared_from
        same_section = last is not None and self.batch.section(last) == self.batch.section(item)
        available = {
            **dict.fromkeys("ecf", is_editable),
            **dict.fromkeys("bo", offered is not None),
            "x": item.quotation is not None,
            "m": is_editable and item.action == "add" and item.proposal is not None,
            "p": "accepted" in states,
            "k": bool(states & {"accepted", "pending", "sent"}),
            # What a person typed one by one forms no section.
            "t": same_section and not item.is_typed,
            "u": last is not None,
        }
        return [key for key in _KEYS if available.get(key, True)]

    def _act(self, key: str, item: Item, learning: Learning) -> None:
        if key == "u":
            for undone in self.steps.pop():
                del self.batch.verdicts[undone.handle]
        elif key == "t":
            self._repeat(item)
        elif key != "q" or learning != item.learning:
            self.batch.add(self._verdict(key, item, learning))
            self.steps.append([item])

    def _repeat(self, first: Item) -> None:
        """Only the choice is repeated. A change that needs reading is still shown."""
        batch = self.batch
        last, section = batch.verdicts[self.steps[-1][-1].handle], batch.section(first)
        rest = [item for item in batch.items if item.handle not in batch.verdicts]
        rest = [item for item in rest if batch.section(item) == section]
        if last.choice in ("accept", "personal"):
            unseen = {item.handle for item in rest if item.holds_persons_words} - {first.handle}
            rest = [item for item in rest if not needs_reading(item) and item.handle not in unseen]
        if last.choice == "personal":
            rest = [item for item in rest if item.action == "add" and item.proposal]
        if not rest:
            raise GitlearnError("review", "This proposal needs an answer of its own.")
        for item in rest:
            batch.add(Verdict(item, last.choice, self.edited.get(item.handle), reason=last.reason))
        self.steps.append(rest)
        say(f"The same for {count(len(rest), 'proposal')}.")

    def _verdict(self, key: str, item: Item, learning: Learning) -> Verdict:
        if key == "r":
            reason = click.prompt("Reason (optional)", default="", show_default=False).strip()
            inputs.storable(reason)
            return Verdict(item, "reject", reason=reason)
        if key == "c":
            learning = replace(learning, tier="core")
            if not self.batch.has_room_in_core(learning):
                raise GitlearnError(
                    "core-cap", "Every session is given as many rules as fit", "accept it as it is"
                )
        elif key in "bo":
            learning = replace(learning, enforce="block" if key == "b" else "once")
        verdict = Verdict(
            item,
            _CHOICES.get(key, "accept"),
            edited=None if learning == item.learning else learning,
            with_quotation=item.handle not in self.unquoted,
        )
        if verdict.choice != "accept" or item.action == "remove":
            return verdict
        related = self.batch.matches(learning)
        if key == "k":
            return keeping_both(verdict, related)
        if key == "p":
            return replacing(verdict, related)
        for match in related:
            is_clash = match.state == "accepted" and match.relation.sure
            if is_clash and not scopes.differ(learning.scope, match.learning.scope):
                clash = clash_with(match.relation.kind, match.learning)
                raise GitlearnError("review", f"It {clash}", "replace it or keep both")
        return verdict


def _show_replay(replay: Replay) -> None:
    say(replay.sentence, fg="magenta")
    for example in replay.examples:
        say(f"  {one_line(example)}", fg="magenta")


def _ask(keys: list[str]) -> str:
    labels = ", ".join(_KEYS[key][0] for key in keys if key not in _ONLY_IN_HELP)
    while True:
        say(f"{labels}? ", fg="blue", bold=True, nl=False)
        typed = click.getchar()[:1].lower()
        key = _ALIASES.get(typed, typed)
        say(key if key in keys else "")
        if key in keys and key != "?":
            return key
        if key in ("b", "o"):
            say("  To block it, name the mistake: `gitlearn edit ID --command …` or `--adds …`.")
            say("  For a step that must be run, `--needs …`.")
            continue
        for label, meaning in (_KEYS[each] for each in keys if typed not in "\r\n"):
            say(f"  {label:12} {meaning}")
