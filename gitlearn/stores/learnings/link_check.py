"""Comparing linked rules with the instruction files that their words came from."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gitlearn.adapters.rulefiles import discovery, wording
from gitlearn.adapters.rulefiles.matching import Found, Matcher, mark
from gitlearn.adapters.rulefiles.passages import Passage
from gitlearn.core import scopes
from gitlearn.core.events import digest
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Draft, Hint, Learning
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings import instructions
from gitlearn.stores.learnings.instructions import Instructions
from gitlearn.stores.learnings.links import Links, Place
from gitlearn.stores.workspace import Workspace

# The `link` of a rule that stands by itself, though it was imported.
UNLINKED = "none"


class Stale(NamedTuple):
    rule: Learning
    file: str
    # What the file says in its place. None if its passage has gone.
    successor: Found | None

    def problem(self, where: str = "") -> str:
        if self.successor:
            now = one_line(redact(self.successor.text), 80)
            return f'{self.successor.id}{where} has changed, to "{now}"'
        return f"{self.file}{where} no longer says it"

    @property
    def fix(self) -> str:
        if self.successor:
            return "`gitlearn import` proposes the edit"
        return "`gitlearn import` proposes to retire it, and `gitlearn import --keep` to keep it"


@dataclass
class Checked:
    # Each place that holds a rule, by the rule's id. That in its own file is first.
    found: dict[str, list[Found]] = field(default_factory=dict)
    stale: list[Stale] = field(default_factory=list)
    # Rules that 0.2.0 imported, and that have left their file as it advised. They stay in force.
    moved_out: list[Stale] = field(default_factory=list)


def link_to(passage: Passage) -> str:
    """A rule's `link` is a digest of where its passage holds, so that a new scope is seen."""
    return digest(*sorted(passage.paths), digits=4)


def linked_draft(found: Found | Passage, draft: Draft | None = None) -> Draft:
    """A rule in a passage's own words and scope. Its triggers and the rest come from `draft`."""
    if isinstance(found, Passage):
        found = Found(found)
    passage = found.passage
    draft = draft or Draft("")
    section = f"{passage.file}: {passage.heading}".removesuffix(": ")
    return replace(
        draft,
        body=found.text,
        category=wording.category(found.text) if draft.category == "tip" else draft.category,
        paths=draft.paths or passage.paths,
        ref=f"{passage.file}#L{found.line}",
        original=mark(found.text),
        link=link_to(passage),
        hint=(draft.hint or Hint())._replace(section=section),
    )


def source_file(rule: Learning, files: Instructions) -> str | None:
    """The instruction file that a rule is linked to, if there is one."""
    name, has_line, _ = (rule.ref or "").rpartition("#L")
    if not (has_line and rule.original) or rule.link == UNLINKED:
        return None
    if rule.shared_from or rule.is_personal or not rule.active:
        return None
    # Version 0.2.0 wrote no `link`, so there the file's name decides.
    real = files.real_paths.get(name)
    if real and rule.link is None:
        return (
            None if any(p.file == real and not p.is_instruction for p in files.passages) else real
        )
    if rule.link or (discovery.is_team_file(name) and not name.endswith(".jsonl")):
        return real or name
    return None


def matcher_for(files: Instructions) -> Matcher:
    return Matcher([passage for passage in files.passages if passage.is_instruction])


def contradicted(
    rule: Learning, matcher: Matcher, overlap: float, *, sure: bool = False
) -> list[Found]:
    """The lines that cannot be followed together with a rule, the surest first."""
    opposed = []
    for found, relation in matcher.related(rule.text, overlap):
        is_conflict = relation.kind == "conflict" and (relation.sure or not sure)
        may_meet = not scopes.differ(rule.scope, found.passage.paths)
        if is_conflict and may_meet and found.passage.is_rule:
            opposed.append((not relation.sure, found))
    # The authors of a file meant all its lines, so a rule that says one of them opposes none.
    if not opposed or matcher.holding(rule.text, rule.original):
        return []
    return [found for _, found in sorted(opposed, key=lambda pair: pair[0])]


def check(rules: Iterable[Learning], files: Instructions) -> Checked:
    matcher = matcher_for(files)
    unread = {files.real_paths.get(name, name) for name in files.unread}
    checked = Checked()
    missing: list[tuple[Learning, str, list[Found]]] = []
    for rule in rules:
        file = source_file(rule, files)
        # A file that cannot be read has taken nothing back.
        if file is None or file in unread:
            continue
        places = matcher.holding(rule.text, rule.original)
        places.sort(key=lambda place: place.passage.file != file)
        if any(_has_scope_of(rule, place.passage) for place in places):
            checked.found[rule.id] = places
        else:
            missing.append((rule, file, places))

    taken = {p.passage.id for places in checked.found.values() for p in places if not p.parts}
    for rule, file, rescoped in missing:
        successor = rescoped[0] if rescoped else matcher.successor(rule.text, file, taken)
        if successor and not successor.parts:
            taken.add(successor.passage.id)
        checked.stale.append(Stale(rule, file, successor))
    checked.moved_out = _moved_out(checked)
    checked.stale = [each for each in checked.stale if each not in checked.moved_out]
    return checked


def _has_scope_of(rule: Learning, passage: Passage) -> bool:
    """Whether the passage still holds wherever the rule does."""
    # The rule's own paths may have been narrowed or replaced on purpose, so the digest decides.
    if rule.link == link_to(passage) or (rule.link is None and rule.scope):
        return True
    return covers(passage, rule)


def covers(passage: Passage, rule: Learning) -> bool:
    """Whether a passage plainly holds wherever a rule does."""
    return not passage.paths or (bool(rule.scope) and set(rule.scope) <= set(passage.paths))


def _moved_out(checked: Checked) -> list[Stale]:
    """Version 0.2.0 advised taking rules out of a file once they were imported.

    Where most of what it imported from a file has gone, that is the likely cause.
    """
    gone = [each for each in checked.stale if each.rule.link is None and each.successor is None]
    gone_from = Counter(each.file for each in gone)
    left_in = Counter(places[0].passage.file for places in checked.found.values())
    left_in.update(each.file for each in checked.stale if each.successor)
    return [each for each in gone if gone_from[each.file] > max(left_in[each.file], 1)]


def trusted_links(
    ws: Workspace, numbers: list[int], known: Links | None
) -> tuple[Links, dict[str, Place] | None]:
    """The links of these rows of the index, and their places if those differ from `known`."""
    files = instructions.at(ws, ws.trust.commit)
    key = digest(json.dumps([numbers, files.key, ws.trust.local]))
    if known and known.key == key and not known.watched:
        return known, None

    rules = ws.trusted().load(numbers)
    checked = check(rules, files)
    watched = []
    missing = checked.stale + checked.moved_out
    if missing and ws.trust.local:
        # Working alone, a person may accept a rule before they commit its line.
        watched = sorted({each.file for each in missing})
        uncommitted = check([each.rule for each in missing], instructions.on_disk(ws.git))
        checked.found |= uncommitted.found
        checked.stale = [each for each in checked.stale if each.rule.id not in checked.found]
        checked.moved_out = [e for e in checked.moved_out if e.rule.id not in checked.found]
        key = digest(key, json.dumps(uncommitted.found))

    held = defaultdict(list)
    for id, found in checked.found.items():
        for file in {each.passage.file for each in found}:
            held[file].append(id)
    where = "" if ws.trust.local else f" on {ws.trust.name}"
    stale = {each.rule.id: _sentence(each, where) for each in checked.stale}
    places = {id: _place(found[0]) for id, found in checked.found.items()}
    remarks = [
        f"{file} no longer holds {count(total, 'rule')} that came from it, and that still apply: "
        "`gitlearn import --keep` confirms that, and `gitlearn import` proposes to retire them."
        for file, total in Counter(each.file for each in checked.moved_out).items()
    ]
    guarded = []
    if any(rule.enforce and rule.id in places for rule in rules):
        guarded = sorted({*files.real_paths, *held})
    return Links(held, stale, watched, key, remarks, guarded), places


def _place(found: Found) -> Place:
    passage = found.passage
    return Place(passage.file, found.line, found.text, passage.id, not found.parts)


def _sentence(stale: Stale, where: str) -> str:
    rule = stale.rule
    state = "given or enforced" if rule.enforce else "given"
    title = one_line(redact(rule.title), 60)
    return f'Rule {rule.id} "{title}" is no longer {state}: {stale.problem(where)}. {stale.fix}.'
