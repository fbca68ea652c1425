"""Reviewing in a terminal, one key for each change."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from gitlearn.cli.common import say
from gitlearn.cli.editor import edit_in_editor
from gitlearn.cli.render.changes import show_change
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.core.triggers import in_words
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.local import proposal_notes
from gitlearn.workflows import inputs
from gitlearn.workflows.enforce import replay
from gitlearn.workflows.lint.rules.relations import clash_with
from gitlearn.workflows.sitting.verdicts import Ruling, Sitting, Verb, own_look

_KEYS = {
    "a": ("[a]ccept", "keep it"),
    "r": ("[r]eject", "drop it with a reason, so that agents do not propose it again"),
    "b": ("[b]lock", "accept it, and always refuse what it forbids"),
    "o": ("[o]nce", "accept it, and refuse that once in each session"),
    "p": ("re[p]lace", "accept it and retire the related learning"),
    "k": ("[k]eep both", "accept it and mark it as distinct from the related learning"),
    "e": ("[e]dit", "reword it in git's editor"),
    "c": ("[c]ore", "accept it as a core rule, which every session is given"),
    "f": ("[f]iles", "set its scope"),
    "m": ("[m]ine", "this is only my preference: keep it as a personal rule"),
    "t": ("[t]he same", "repeat the last verdict for the rest of this section"),
    "u": ("[u]ndo", "take back the last verdict"),
    "s": ("[s]kip", "leave it pending"),
    "?": ("[?]", "show all the keys"),
    "q": ("[q]uit", "leave it and the rest pending, and apply the verdicts so far"),
}
# These work too, but the prompt stays short.
_ONLY_IN_HELP = "cfm"
# For fingers that know `git add -p`.
_ALIASES = {"y": "a", "n": "s", "": "q"}
_VERBS: dict[str, Verb] = {"m": "mine", "s": "skip", "q": "skip"}
MANY = 20


def ask_about_each(sitting: Sitting) -> None:
    sitting.resume()
    if sitting.rulings:
        say(f"Taking up {count(len(sitting.rulings), 'verdict')} from an interrupted review.")
    elif len(sitting.items) > MANY:
        say(f"{len(sitting.items):,} changes: `gitlearn review --edit` shows them all as one list.")
    _Keys(sitting).run()


class _Keys:
    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.past = sitting, replay.RecentWork(sitting.ws)
        # Undo takes back a verdict, and not the edits before it.
        self.reworded: dict[str, Learning] = {}
        # The changes that each key settled, for undo.
        self.steps = [[item] for item in sitting.items if item.handle in sitting.rulings]

    def run(self) -> None:
        items, rulings = self.sitting.items, self.sitting.rulings
        while todo := next((n for n, item in enumerate(items, 1) if item.handle not in rulings), 0):
            if not self._decide(items[todo - 1], f"({todo}/{len(items)}) "):
                return
            self.sitting.save()

    def _decide(self, listed: Item, position: str) -> bool:
        """Whether to go on."""
        learning = self.reworded.get(listed.handle, listed.learning)
        while True:
            item = self.sitting.annotated(replace(listed, learning=learning))
            offered = self._show(item, position)
            key = _ask(self._keys(item, offered))
            try:
                if key == "e":
                    learning = edit_in_editor(learning) or learning
                elif key == "f":
                    typed = click.prompt(
                        "Paths, with commas (empty for all)", default="", show_default=False
                    )
                    learning = replace(
                        learning, **inputs.checked(self.sitting.ws.git, {"paths": [typed]})
                    )
                else:
                    self.reworded[listed.handle] = learning
                    self._act(key, listed, offered if key in "bo" and offered else learning)
                    return key != "q"
            except GitlearnError as error:
                say(error.message, fg="red", bold=True)

    def _show(self, item: Item, position: str) -> Learning | None:
        """Returns the learning as it would be enforced, if that is offered."""
        say()
        show_change(item, position)
        if proposal_notes.load(self.sitting.ws.folder, item.id).is_core:
            say("Suggested for the core: press c.", fg="cyan")
        offered = replay.offer(self.sitting.ws, item)
        if offered:
            refused = in_words.refused(replace(offered, enforce="block")) or ""
            say(f"Can be enforced, refusing: {refused.removesuffix(' (always)')}", fg="magenta")
        if offered or item.binds_anew:
            tried = self.past.replay(offered or item.learning)
            catches = {
                True: ", and catches the mistake",
                False: ", but misses the mistake",
                None: "",
            }
            ending = "" if tried.catches_mistake is None else " that prompted it"
            say(f"It {tried.counts}{catches[tried.catches_mistake]}{ending}.", fg="magenta")
            for example in tried.examples:
                say(f"  {one_line(example)}", fg="magenta")
        return offered

    def _keys(self, item: Item, offered: Learning | None) -> list[str]:
        states = {other.state for other in item.related}
        last = self.steps[-1][-1] if self.steps else None
        is_team_rule = item.action != "remove" and not item.learning.shared_from
        available = {
            **dict.fromkeys("ecf", is_team_rule),
            **dict.fromkeys("bo", offered is not None),
            "m": is_team_rule and item.action == "add" and item.proposal is not None,
            "p": "accepted" in states,
            "k": bool(states & {"accepted", "pending", "sent"}),
            # What a person typed one by one forms no section.
            "t": last is not None
            and not item.is_typed
            and self.sitting.section(last) == self.sitting.section(item),
            "u": last is not None,
        }
        return [key for key in _KEYS if available.get(key, True)]

    def _act(self, key: str, item: Item, learning: Learning) -> None:
        rulings = self.sitting.rulings
        if key == "u":
            for undone in self.steps.pop():
                del rulings[undone.handle]
        elif key == "t":
            self._repeat(item)
        elif key != "q" or learning != item.learning:
            rulings[item.handle] = self._ruling(key, item, learning)
            self.steps.append([item])

    def _repeat(self, first: Item) -> None:
        """Only the verdict is repeated. A change that needs its own look is still shown."""
        sitting = self.sitting
        last, section = sitting.rulings[self.steps[-1][-1].handle], sitting.section(first)
        rest = [
            i
            for i in sitting.items
            if i.handle not in sitting.rulings and sitting.section(i) == section
        ]
        if last.verb in ("keep", "mine"):
            rest = [item for item in rest if not own_look(item)]
        if last.verb == "mine":
            rest = [item for item in rest if item.action == "add" and item.proposal]
        if not rest:
            raise GitlearnError("review", "This change needs a verdict of its own.")
        sitting.rulings.update(
            {item.handle: Ruling(last.verb, reason=last.reason) for item in rest}
        )
        self.steps.append(rest)
        say(f"The same for {count(len(rest), 'change')}.")

    def _ruling(self, key: str, item: Item, learning: Learning) -> Ruling:
        if key == "r":
            reason = click.prompt("Reason (optional)", default="", show_default=False).strip()
            inputs.storable(reason)
            return Ruling("drop", reason=reason)
        learning, replaces = (
            (learning, ())
            if item.action == "remove" or key in "sq"
            else self._answered(key, learning)
        )
        values = {
            name: value
            for name, value in vars(learning).items()
            if value != vars(item.learning)[name]
        }
        return Ruling(_VERBS.get(key, "keep"), values, replaces)

    def _answered(self, key: str, learning: Learning) -> tuple[Learning, tuple[str, ...]]:
        """The learning as the key leaves it, and the ids that it replaces."""
        matches = self.sitting.matches(learning)
        accepted = [match for match in matches if match.state == "accepted"]
        if key == "k":
            living = [m.learning.id for m in matches if m.state in ("accepted", "pending", "sent")]
            return replace(learning, distinct=learning.distinct + living), ()
        if key == "p":
            ids = tuple(m.learning.id for m in accepted if m.relation.sure or m is accepted[0])
            return replace(learning, derived_from=[*learning.derived_from, *ids]), ids
        for match in accepted if key != "m" else []:
            if match.relation.sure and not scopes.differ(learning.scope, match.learning.scope):
                clash = clash_with(match.relation.kind, match.learning)
                raise GitlearnError("review", f"It {clash}", "replace it or keep both")
        changed = {"b": {"enforce": "block"}, "o": {"enforce": "once"}, "c": {"tier": "core"}}
        values: dict[str, Any] = changed.get(key, {})
        learning = replace(learning, **values)
        if key == "c" and not self.sitting.has_room_in_core(learning):
            raise GitlearnError("core-cap", "The core is full", "accept it as it is")
        return learning, ()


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
            say("  To enforce it, name the mistake: `gitlearn edit ID --command …` or `--adds …`.")
            continue
        for label, meaning in (_KEYS[each] for each in keys if typed not in "\r\n"):
            say(f"  {label:12} {meaning}")
