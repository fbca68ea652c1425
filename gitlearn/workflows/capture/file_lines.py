"""How a new rule relates to the lines of the team's instruction files."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from gitlearn.adapters.instructions import names_a_line
from gitlearn.adapters.rulefiles.matching import Found, Matcher
from gitlearn.core.errors import UsageError
from gitlearn.core.model import Draft, Learning
from gitlearn.stores.learnings import instructions, link_check, links
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import has_trigger


class FileLines:
    def __init__(self, ws: Workspace) -> None:
        self._ws = ws

    @cached_property
    def _on_disk(self) -> Matcher:
        return link_check.matcher_for(instructions.on_disk(self._ws.git))

    @cached_property
    def _for_whole_repository(self) -> Matcher:
        return link_check.matcher_for(instructions.for_whole_repository(self._ws))

    def _matcher(self, rule: Learning | Draft) -> Matcher:
        """Finding every nested file takes a listing of the repository, which most rules skip."""
        needs_nested = rule.paths or has_trigger(rule) or names_a_line(rule.body)
        return self._on_disk if needs_nested else self._for_whole_repository

    def said_at(self, rule: Learning | Draft) -> Found | None:
        """The line that a rule quotes, or names as `FILE:LINE`. An agent's may paraphrase it."""
        matcher = self._matcher(rule)
        if found := matcher.quoted(rule.body, to_forbid=bool(rule.enforce)):
            return found
        if names_a_line(rule.body):
            raise UsageError(
                f"{rule.body} is not a line of an instruction file's text: "
                "give the file from the repository's root, or type the line's words."
            )
        if rule.source == "manual":
            return None
        for found, relation in matcher.related(rule.body, self._ws.config.duplicate_overlap):
            if relation.kind == "duplicate":
                return found
        return None

    def repeated_by(self, rule: Learning) -> Found | None:
        """The line that makes a rule needless. One that a rule is linked to does not."""
        found = None if rule.link else self.said_at(rule)
        if found and (link_check.covers(found.passage, rule) or names_a_line(rule.body)):
            return found
        return None

    def contradicted_by(self, rule: Learning) -> list[Found]:
        overlap = self._ws.config.duplicate_overlap
        return link_check.contradicted(rule, self._matcher(rule), overlap)

    def linked(self, draft: Draft) -> Draft:
        """A draft that gives triggers to a line becomes that line's rule. Others are unchanged."""
        if draft.link or not has_trigger(draft):
            return draft
        found = self.said_at(draft)
        if found is None:
            return draft
        title = draft.title if draft.source == "manual" else None
        return link_check.linked_draft(found, replace(draft, title=title))

    def plain_rule_for(self, draft: Draft) -> Learning | None:
        """The accepted rule, not yet enforced, whose words are the line that a draft quotes."""
        found = self.said_at(draft) if has_trigger(draft) else None
        if found is None:
            return None
        for id, place in links.places(self._ws).items():
            if (place.file, place.text) == (found.passage.file, found.text):
                rule = self._ws.trusted().get(id)
                return rule if rule and not rule.enforce else None
        return None
