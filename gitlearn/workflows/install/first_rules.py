"""The lines of AGENTS.md and the like that `init` offers to enforce.

Each becomes a rule that is linked to its line: the file keeps the words, and the rule the trigger.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from gitlearn.adapters.hosts import HOSTS
from gitlearn.adapters.rulefiles import statements
from gitlearn.adapters.rulefiles.loaded import Finder
from gitlearn.adapters.rulefiles.matching import Found
from gitlearn.adapters.rulefiles.passages import Passage
from gitlearn.core.errors import GitlearnError
from gitlearn.core.fileformat.editing import apply_changes
from gitlearn.core.model import Change, Draft, Learning
from gitlearn.core.text import count
from gitlearn.stores.learnings import instructions, link_check
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs, model_choice
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import propose
from gitlearn.workflows.enforce.replay import Replay
from gitlearn.workflows.install.edits import Edits, Written
from gitlearn.workflows.maintain import by_model
from gitlearn.workflows.model_triggers import Repository
from gitlearn.workflows.review.apply import refusals
from gitlearn.workflows.review.offers import Offer, Offers
from gitlearn.workflows.review.verdict import Verdict, needs_reading

# As many as a person will read before answering one question.
MAX_LINES = 10
MAX_MODEL_CALLS = 3
_TRIGGERS = ("paths", *inputs.TRIGGER_LISTS, "enforce", "model")
_LINK = ("ref", "original", "link")


class Line(NamedTuple):
    found: Found
    # Ready to be written, with the `enforce` that is advised.
    rule: Learning
    # The same rule as it is now, if the line was imported earlier.
    before: Learning | None
    replay: Replay

    @property
    def words(self) -> str:
        """Without the headings above it."""
        passage, parts = self.found
        return parts[0].words if parts else passage.text.removeprefix(passage.context)


class Survey(NamedTuple):
    # How many rules each instruction file holds, the fullest first.
    files: dict[str, int]
    # The titles of the connected agents that load the first of them by themselves, and the others.
    loaded_by: list[str]
    not_loaded_by: list[str]
    lines: list[Line]
    # How many more could be enforced than are listed.
    left_off: int


def survey(ws: Workspace, hosts: list[str], *, with_model: bool) -> Survey | None:
    """None if the repository has no instruction file with a rule in it."""
    found = instructions.on_disk(ws.git)
    for message in found.unread.values():
        ws.note(message)
    passages = [passage for passage in found.passages if passage.is_instruction]
    sizes = Counter(passage.file for passage in passages if passage.is_rule)
    if not sizes:
        return None
    files = dict(sorted(sizes.items(), key=lambda pair: ("/" in pair[0], -pair[1])))

    offers = Offers(ws)
    offered = _by_wording(passages, offers)
    if with_model:
        covered = {line.passage.id for line, _ in offered}
        offered += _by_model(ws, [each for each in passages if each.id not in covered], offers)
    lines = _as_rules(ws, _without_repeats(offered))
    lines.sort(key=lambda line: line.rule.enforce != "block")

    loaded_by, not_loaded_by = [], []
    for host in [HOSTS[name] for name in hosts if name in HOSTS]:
        finder = Finder(host.loads(ws.git.root, ws.git.root), ws.git.root, ws.git.root)
        if any(file.path == next(iter(files)) for file in finder.files(files)):
            loaded_by.append(host.title)
        else:
            not_loaded_by.append(host.title)
    return Survey(files, loaded_by, not_loaded_by, lines[:MAX_LINES], len(lines[MAX_LINES:]))


def _rule_for(found: Found, id: str = "") -> Learning:
    return Learning(id or found.passage.id, "", found.text, paths=found.passage.paths)


def _by_wording(passages: list[Passage], offers: Offers) -> list[tuple[Found, Offer]]:
    offered = []
    for passage in passages:
        parts = statements.of_passage(passage)
        # A bullet's sub-bullets say what to do instead, so a refusal should quote them too.
        is_one_rule = all(len(part.labels) > len(parts[0].labels) for part in parts[1:])
        for part in parts:
            found = Found(passage, (part,))
            if offer := offers.for_rule(_rule_for(found)):
                if is_one_rule and part is parts[0]:
                    found = Found(passage)
                offered.append((found, offer))
    return offered


def _by_model(ws: Workspace, passages: list[Passage], offers: Offers) -> list[tuple[Found, Offer]]:
    """Only a passage that quotes code is likely to name a command or a text to look for."""
    quoting = [passage for passage in passages if passage.is_rule and "`" in passage.text]
    model = model_choice.choose(ws, None) if quoting else None
    if model is None:
        return []
    quoting.sort(key=lambda passage: bool(passage.paths))
    size = by_model.RULES_AT_ONCE
    batches = [quoting[start : start + size] for start in range(0, len(quoting), size)]
    batches = batches[:MAX_MODEL_CALLS]
    ws.note(
        f"Asking {model.label} which lines can be enforced, in {count(len(batches), 'call')}..."
    )
    repository = Repository.of(ws)
    offered = []
    for batch in batches:
        rules = [_rule_for(Found(passage), str(number)) for number, passage in enumerate(batch, 1)]
        try:
            answers = by_model.ask_triggers(model, rules, repository)
        except GitlearnError as error:
            ws.note(f"{error.message} Going on with the lines whose wording is plain.")
            break
        for passage, bare in zip(batch, rules, strict=True):
            rule, is_mistake = by_model.with_triggers(bare, answers.get(bare.id, {}), repository)
            if not (is_mistake or rule.needs):
                continue
            if offer := offers.for_rule(replace(rule, model=model.label), is_mistake=is_mistake):
                offered.append((Found(passage), offer))
    return offered


def _without_repeats(offered: list[tuple[Found, Offer]]) -> list[tuple[Found, Offer]]:
    """A file often says one thing in several places. The first is enforced."""
    seen: set[tuple[str, ...]] = set()
    kept = []
    for found, offer in offered:
        rule = offer.rule
        acts = rule.needs[:1] or rule.commands + rule.adds + rule.tools
        keys = {(act, *rule.paths) for act in acts}
        if keys.isdisjoint(seen):
            kept.append((found, offer))
        seen |= keys
    return kept


def _as_rules(ws: Workspace, offered: list[tuple[Found, Offer]]) -> list[Line]:
    """Those that are not enforced already, were not rejected, and would pass lint."""
    if not offered:
        return []
    drafts = []
    for found, offer in offered:
        triggers = {name: getattr(offer.rule, name) for name in _TRIGGERS}
        drafts.append(link_check.linked_draft(found, Draft("", **triggers)))
    only_tried = Options(no_commit=True, dry_run=True, semantic=False)
    tried = propose(ws, drafts, only_tried, kind="import")
    changes = [Change(None, rule) for rule in tried.proposed]
    known = {each.text: each.related for each in tried.skipped if each.reason == "duplicate"}
    working = ws.working()
    for draft in drafts:
        rule = working.get(known.get(draft.body) or "")
        if rule and _may_gain_triggers(rule):
            gained = {name: getattr(draft, name) for name in (*_TRIGGERS, *_LINK)}
            gained["paths"] = draft.paths or rule.paths
            changes.append(Change(rule, replace(rule, **gained)))

    items = [Item.of(change, "uncommitted") for change in changes]
    verdicts = [Verdict(item, "accept") for item in items]
    failing = {refusal.id for refusal in refusals(ws, verdicts)}
    failing |= {item.id for item in items if needs_reading(item)}
    passing = {(i.learning.ref, i.learning.original): i for i in items if i.id not in failing}
    lines = []
    for draft, (found, offer) in zip(drafts, offered, strict=True):
        if item := passing.get((draft.ref, draft.original)):
            lines.append(Line(found, item.learning, item.before, offer.replay))
    return lines


def _may_gain_triggers(rule: Learning) -> bool:
    """A linked rule that has triggers and does not block was left so by a person, in review."""
    was_declined = rule.link and (rule.names_an_act or rule.needs)
    return not (rule.enforce or was_declined or rule.folder or rule.shared_from)


def write(ws: Workspace, lines: list[Line], dry_run: bool) -> Written:
    """Into the working tree. They apply once the person commits them or, in a team, merges them."""
    edits = Edits(ws)
    for line in lines:
        file, change = line.rule.file, Change(line.before, line.rule)
        text = edits.read(file)
        written = apply_changes(text.encode() if text else None, file, [change])
        edits.put(file, (written or b"").decode())
    return edits.finish(dry_run)
