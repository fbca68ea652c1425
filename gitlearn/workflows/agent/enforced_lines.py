"""An agent's edit of an enforced line of AGENTS.md, which would lift the rule that refuses it."""

from __future__ import annotations

from gitlearn.adapters.rulefiles import statements
from gitlearn.adapters.rulefiles.matching import Found
from gitlearn.core.hook_event import REFUSAL_MARK, Reply
from gitlearn.core.model import Learning
from gitlearn.core.relate.words import text_key
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import instructions, link_check, links
from gitlearn.stores.workspace import Workspace, within
from gitlearn.workflows.agent.session import Session

MAX_LINES_NAMED = 3


def ask_person(session: Session, edited: dict[str, str | None]) -> Reply | None:
    """The question for the person, if these new texts may change or remove an enforced line."""
    lines = within(
        session.repo.root, lambda ws: _lines_changed(ws, edited), session.notes.append, hurried=True
    )
    if not lines:
        return None
    named = "; ".join(f'{line.id} "{one_line(line.text, 100)}"' for line in lines[:MAX_LINES_NAMED])
    verb = "may change" if None in edited.values() else "changes"
    refusal = (
        f"{REFUSAL_MARK} This call was not run: it {verb} {named}, and only a person may change "
        "an enforced rule. Leave that line as it is and edit the others with your edit tool, "
        "or ask the user to make the change."
    )
    question = f"gitlearn: this {verb} an enforced rule, which only a person may do: {named}."
    return Reply(refusal=refusal, question=f"{question} Allow it?")


def _lines_changed(ws: Workspace, edited: dict[str, str | None]) -> list[Found]:
    rules = _enforced_rules(ws)
    before = link_check.check(rules, instructions.on_disk(ws.git)).found
    texts = {path: text or "" for path, text in edited.items()}
    after = link_check.check(rules, instructions.on_disk(ws.git, texts)).found
    changed = []
    for id, places in before.items():
        if _words(places[0]) not in map(_words, after.get(id, [])):
            changed.append(places[0])
    return changed


def _enforced_rules(ws: Workspace) -> list[Learning]:
    trusted = ws.trusted()
    enforced = trusted.load(trusted.enforced(trusted.everything))
    places = links.places(ws)
    return [rule for rule in enforced if rule.id in places]


def _words(found: Found) -> list[str]:
    """Without its headings, so that moving a line or renaming its section asks nothing."""
    return [text_key(part.words) for part in found.parts or statements.of_passage(found.passage)]
