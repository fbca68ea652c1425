"""Logs such as LEARNINGS.md: an entry for each heading."""

from __future__ import annotations

import datetime
import re

from gitlearn.adapters.rulefiles import bullets, wording
from gitlearn.adapters.rulefiles.outline import Section
from gitlearn.adapters.rulefiles.result import Rules
from gitlearn.core import markdown
from gitlearn.core.text import sentences

_DATE = re.compile(r"(?<!\d)(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?!\d)")
_DAY = r"[\[(]?\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d[\d:]*Z?)?[\])]?"
_STAMP = re.compile(rf"^(?:\[[A-Z]+-[\w-]+\]|{_DAY})[ :|–—-]*| (?:[|–—-] )?{_DAY}$")
_BOOKKEEPING = re.compile(
    r"(?:- )?\*{0,2}(?:logged|date|priority|status|area|tags)(?:\*\*:|:\*\*|:)", re.I
)


def is_stamped(section: Section) -> bool:
    """Whether the heading carries a date or a serial number."""
    return bool(_STAMP.search(section.heading))


def read_log(sections: list[Section], rules: Rules) -> None:
    entries: dict[Section, list[Section]] = {}
    for section in sections:
        owner = next((each for each in section.lineage()[1:] if _owns(each, section)), None)
        if owner in entries:
            entries[owner].append(section)
        else:
            entries[section] = []
    parents = {section.parent for section in entries}
    for section, parts in entries.items():
        # A title, a day or a group's heading stands over separate entries, and is not one itself.
        gathers = section in parents or (section.is_title and not is_stamped(section))
        is_diary = is_stamped(section) and section.blocks and section.blocks[0].kind != "list"
        if parts or is_diary or (wording.topic_words(_title(section)) and not gathers):
            _read_entry(section, parts, rules)
        else:
            bullets.read_section(section, rules, _date(section))


def _owns(holder: Section, section: Section) -> bool:
    if is_stamped(section) or not holder.level:
        return False
    if is_stamped(holder) and _title(holder) and not holder.is_title:
        return True
    lineage = section.lineage()
    child_of_holder = lineage[lineage.index(holder) - 1]
    return wording.names_a_part(child_of_holder.heading)


def _title(section: Section) -> str:
    return _STAMP.sub("", section.heading.partition("\\n**")[0]).strip()


def _read_entry(section: Section, parts: list[Section], rules: Rules) -> None:
    title = _title(section)
    # An agent that appends with `echo` can leave a whole entry on the heading's line.
    _, escaped, rest = section.heading.partition("\\n**")
    passages = []
    if escaped:
        passages.append("**" + rest.replace("\\n", "\n"))
    passages.append(_text(section, rules))
    for part in parts:
        name = wording.plain(part.heading).rstrip(":")
        if name == "metadata":
            rules.leave_out(part.line, " ".join(block.text for block in part.blocks), "metadata")
            continue
        text = _text(part, rules)
        if text and name == "summary":
            # Beside a serial number, the heading holds only a kind, such as "correction".
            if " " not in title:
                title = sentences(text)[0]
            passages.append(text)
        elif text:
            passages.append(f"**{part.heading.strip('*:')}:**\n\n{text}")
    body = "\n\n".join(filter(None, passages))
    if not body and not wording.instructs(title):
        rules.leave_out(section.line, section.heading, "a heading with nothing under it")
        return
    if title and markdown.BULLET.match(body):
        body = f"{title}:\n\n{body}"  # Bare notes do not say what they are about.
    category = wording.category(f"{title}: {body}")
    rules.add(
        section.line, body or title, title=title or None, category=category, date=_date(section)
    )


def _text(section: Section, rules: Rules) -> str:
    kept = []
    for block in section.blocks:
        if block.text.startswith("<!--"):
            rules.leave_out(block.line, block.text, "a comment or HTML")
        elif all(_BOOKKEEPING.match(line) for line in block.text.split("\n")):
            rules.leave_out(block.line, block.text, "metadata")
        else:
            kept.append(block.text)
    return "\n\n".join(kept)


def _date(section: Section) -> str | None:
    lines = "\n".join(block.text for block in section.blocks).split("\n")
    places = [*filter(_BOOKKEEPING.match, lines), *(each.heading for each in section.lineage())]
    return find_date("\n".join(places))


def find_date(text: str) -> str | None:
    """The first real date in the text, as YYYY-MM-DD."""
    for match in _DATE.finditer(text):
        try:
            return datetime.date(*map(int, match.groups())).isoformat()
        except ValueError:
            continue
    return None
