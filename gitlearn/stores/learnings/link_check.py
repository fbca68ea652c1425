"""Comparing linked rules with the instruction files that their words came from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gitlearn.adapters.rulefiles import discovery, wording
from gitlearn.adapters.rulefiles.matching import Found, Matcher, mark
from gitlearn.adapters.rulefiles.passages import Passage
from gitlearn.core import scopes
from gitlearn.core.events import digest
from gitlearn.core.guards.checks import redact
from gitlearn.core.model import Draft, Learning, ProposalNote
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings.instructions import Instructions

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
        return (
            f"`gitlearn retire {self.rule.id} --accept` removes it, "
            "and `gitlearn import --keep` proposes to keep it"
        )

    def sentence(self, where: str) -> str:
        state = "given or enforced" if self.rule.enforce else "given"
        title = one_line(redact(self.rule.title), 60)
        problem = self.problem(where)
        return f'Rule {self.rule.id} "{title}" is no longer {state}: {problem}. {self.fix}.'


@dataclass
class Checked:
    # Each place that holds a rule, by the rule's id. The one to cite is first.
    found: dict[str, list[Found]] = field(default_factory=dict)
    stale: list[Stale] = field(default_factory=list)
    # Rules that 0.2.0 imported, and that have left their file as it advised. They stay in force.
    moved_out: list[Stale] = field(default_factory=list)

    def add_found(self, found: dict[str, list[Found]]) -> None:
        self.found |= found
        self.stale = [each for each in self.stale if each.rule.id not in found]
        self.moved_out = [each for each in self.moved_out if each.rule.id not in found]

    @property
    def remarks(self) -> list[str]:
        totals = Counter(each.file for each in self.moved_out)
        return [
            f"{count(total, 'rule')} that came from {file} still apply, though it no longer holds "
            "them: `gitlearn import --keep` confirms that, and `gitlearn import` proposes to "
            "retire them."
            for file, total in totals.items()
        ]


def link_to(scope: list[str]) -> str:
    """A rule's `link` is a digest of where its passage holds, so that a new scope is seen."""
    return digest(*sorted(scope), digits=4)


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
        link=link_to(passage.paths),
        note=(draft.note or ProposalNote())._replace(section=section),
    )


def source_file(rule: Learning, files: Instructions) -> str | None:
    """The instruction file that a rule is linked to, if there is one."""
    name, has_line, _ = (rule.ref or "").rpartition("#L")
    if not (has_line and rule.original) or rule.link == UNLINKED:
        return None
    if rule.shared_from or rule.is_personal or not rule.active:
        return None
    real = files.real_paths.get(name)
    if rule.link:
        return real or name
    # Version 0.2.0 wrote no `link`. A shared rule's local rewording cites its source's file.
    if rule.derived_from and rule.original != mark(rule.text):
        return None
    if real:
        return None if real in files.logs else real
    return name if discovery.is_team_file(name) and not name.endswith(".jsonl") else None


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
    """Only the rules that are linked are looked for."""
    unread = {files.real_paths.get(name, name) for name in files.unread}
    linked = []
    for rule in rules:
        file = source_file(rule, files)
        # A file that cannot be read has taken nothing back.
        if file and file not in unread:
            linked.append((rule, file))
    checked = compare(linked, matcher_for(files))
    checked.moved_out = _moved_out(checked)
    moved_out = {each.rule.id for each in checked.moved_out}
    checked.stale = [each for each in checked.stale if each.rule.id not in moved_out]
    return checked


def compare(
    rules: list[tuple[Learning, str]], matcher: Matcher, *, with_scopes: bool = True
) -> Checked:
    """Look for each rule's words. Beside each rule is the file that it came from."""
    checked = Checked()
    missing: list[tuple[Learning, str, list[Found]]] = []
    # The passages that are wholly some rule's, and so have replaced no other.
    taken: set[str] = set()
    for rule, file in rules:
        places = matcher.holding(rule.text, rule.original)
        places.sort(key=lambda place: place.passage.file != file)
        in_scope = [
            place for place in places if not with_scopes or _has_scope_of(rule, place.passage)
        ]
        if in_scope:
            checked.found[rule.id] = in_scope + [p for p in places if p not in in_scope]
            taken.update(place.passage.id for place in places if not place.parts)
        else:
            missing.append((rule, file, places))

    for rule, file, rescoped in missing:
        successor = rescoped[0] if rescoped else matcher.successor(rule.text, file, taken)
        if successor and not successor.parts:
            taken.add(successor.passage.id)
        checked.stale.append(Stale(rule, file, successor))
    return checked


def _has_scope_of(rule: Learning, passage: Passage) -> bool:
    """Whether the passage still holds wherever the rule does."""
    # The rule's own paths may have been narrowed or replaced on purpose, so the digest decides.
    if rule.link == link_to(passage.paths) or (rule.link is None and rule.scope):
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
