"""Read the rules that teams keep in other tools' files."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import PurePosixPath

from gitlearn.adapters import markup
from gitlearn.adapters.rulefiles import bullets, coderabbit, front_matter, logs, mulch
from gitlearn.adapters.rulefiles.outline import Section, outline, select
from gitlearn.adapters.rulefiles.result import LeftOut, Rules
from gitlearn.core import markdown
from gitlearn.core.errors import GitlearnError

__all__ = ["LeftOut", "Rules", "read_rules"]

_EXPORTED = "exported by gitlearn"
_LOG_NAME = re.compile(r"(?<![a-z])(?:learnings?|lessons?|journal|mistakes|gotchas)(?![a-z])")
_RULE_NAME = re.compile(r"\.mdc\b|\.instructions\.md")


def read_rules(
    name: str, text: str, section: str | None = None, *, cited_as: str | None = None
) -> Rules:
    """The entries in the file at repo-relative path `name`, and what was left out of them.

    Where `name` is a link, `cited_as` is the real file, which the entries' `ref` should give.
    """
    cited_as = cited_as or name
    lines = markdown.split_lines(text)
    if ".jsonl" in name.lower() or re.match(r'\s*\{\s*"', "\n".join(lines)):
        if section is not None:
            raise GitlearnError(
                "section", f"{name} is JSON Lines and has no headings: drop --section."
            )
        rules = Rules(cited_as, "mulch")
        mulch.read_records(lines, rules)
    elif name.lower().endswith((".yaml", ".yml")):
        rules = coderabbit.read(cited_as, text)
    elif markup.is_export(text):
        rules = Rules(cited_as, "rules")
        rules.leave_out(1, text.partition("-->")[2], _EXPORTED)
    else:
        rules = _read_markdown(name, cited_as, lines, section)
    return rules


def _read_markdown(name: str, cited_as: str, lines: list[str], wanted: str | None) -> Rules:
    fields, rest = front_matter.split_fields(name, lines)
    if why := front_matter.why_not_for_agents(name, fields):
        rules = Rules(cited_as, "rules")
        rules.leave_out(1, rest, why)
        return rules
    body = rest.split("\n")
    lines = [""] * (len(lines) - len(body)) + body  # Blanked, so that line numbers hold.
    sections = outline(markup.without_exported(lines))
    loaded = front_matter.is_loaded(name, fields)
    kind = "log" if not loaded and _is_log(name, sections) else "rules"
    rules = Rules(cited_as, kind, has_file_scope=True)
    if wanted is not None:
        sections = select(sections, wanted, name)
    if rules.kind == "log":
        logs.read_log(sections, rules)
    else:
        for section in sections:
            bullets.read_section(section, rules)
    for index, marker in markup.markers(lines):
        if marker == markup.BEGIN:
            rules.leave_out(index + 1, marker, _EXPORTED)
    paths = front_matter.paths(name, fields)
    occasion = front_matter.occasion(name, fields)
    for drafts in (rules.drafts, rules.doubtful):
        drafts[:] = [
            replace(draft, paths=list(paths), body=draft.body + occasion) for draft in drafts
        ]
    rules.left_out.sort()
    return rules


def _is_log(name: str, sections: list[Section]) -> bool:
    if _RULE_NAME.search(name.lower()):
        return False
    path = PurePosixPath(name.lower())
    titles = [section.heading.lower() for section in sections if section.is_title]
    if _LOG_NAME.search(" ".join([path.parent.name, path.name, *titles])):
        return True
    stamped = [each for each in sections if any(map(logs.is_stamped, each.lineage()))]
    return 2 * len(stamped) > len(sections) - 1 - len(titles)
