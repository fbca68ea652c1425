"""Rule files: an entry for each top-level bullet, and for each paragraph that instructs."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import takewhile

from gitlearn.adapters.rulefiles import lists, wording
from gitlearn.adapters.rulefiles.outline import Block, Section
from gitlearn.adapters.rulefiles.result import Rules, line_of
from gitlearn.core import markdown
from gitlearn.core.model import CATEGORIES
from gitlearn.core.text import derive_title, sentences

_REASONS = {
    "block_code": "code",
    "block_html": "a comment or HTML",
    "table": "a table",
    # mistune gives link definitions no token of their own.
    "blank_line": "a link",
}
_BOLD_LEAD = re.compile(r"\*\*([^*\n]{1,100})\*\*(:| [-–—] |$)?", re.M)
_LINK = re.compile(r"\[[^\[\]]*\]\([^()]*\)|<?https?://\S+|@[\w./-]+")
_PATH = re.compile(r"[*`]{0,3}(?:[\w.*/-]*/|[\w*/-]*\.\w{1,5})[*`]{0,3}(?::| +[-–—#]|$)")
_BLOCK_START = re.compile(r"\s|[>|#]|```|~~~|$")
_POINTING = re.compile(r"\b(?:these|this|them|following|below|here)\b")
_EXAMPLE_LABEL = re.compile(
    r"(?:do|don['’]t|do not|good|bad|right|wrong|(?:in)?correct|avoid|prefer(?:red)?|instead|not"
    r"|(?:for )?examples?|before|after)(?: this| example)?"
)
# How AgentUse writes a rule that it has moved into the agent file.
_GRADUATED = re.compile(rf"\[({'|'.join(CATEGORIES)})\] +(?=\S)")
_PROJECT_FILES = ("agents.md", "claude.md", "gemini.md")
_EXAMPLES = ("block_code", "table")
# The line that opens a GitHub alert, or an admonition of MkDocs.
_ALERT = re.compile(r"\A\s*(?:\[!\w+\]|!!! \w+.*)[ \t]*\n?\s*")
MAX_REMARK_CHARACTERS = 200


def read_section(section: Section, rules: Rules, date: str | None = None) -> None:
    reader = _Reader(section, rules, date)
    blocks = lists.rejoined(section.blocks)
    index = 0
    while index < len(blocks):
        index += reader.read(*blocks[index : index + 3])


class _Reader:
    def __init__(self, section: Section, rules: Rules, date: str | None) -> None:
        self.section, self.rules, self.date = section, rules, date
        # Whether the last passage became an entry, to which the next one may belong.
        self._is_open = False
        # Whether that entry is a paragraph, and so is plainly what the next paragraph is about.
        self._is_paragraph = False
        # The places among the drafts of the last list's entries.
        self._last_list = range(0)
        # A label such as "Never:", which governs the paragraphs below it.
        self._label = ""
        # Such a label over lists that have labels of their own, and the first of those labels.
        self._outer_label = self._first_inner_label = ""
        rules.heading = section.heading

    def read(self, block: Block, following: Block | None = None, third: Block | None = None) -> int:
        """Read a block, with the next if that belongs to it. Returns how many blocks that took."""
        if block.kind == "list":
            self.introduced(None, block)
        elif block.kind in _EXAMPLES and self._awaits_example:
            self.extend(block.text)
        elif block.kind not in ("paragraph", "block_quote"):
            self.rules.leave_out(block.line, block.text, _REASONS[block.kind])
        elif not (following and _introduces(block)):
            self.prose(block)
        elif following.kind == "list":
            self.introduced(block, following)
            return 2
        elif following.kind in _EXAMPLES:
            is_kept = self.illustrate(block, following) or self.prose(block, following.text)
            return 2 if is_kept else 1
        elif third and third.kind == "list" and _is_outer_label(block, following):
            self._outer_label = _unwrap(block.text).strip("*_:：")
            self._first_inner_label = following.text
            self._is_open = False
        else:
            self.prose(block)
        return 1

    @property
    def _awaits_example(self) -> bool:
        return self._is_open and self.rules.drafts[-1].body.rstrip("*").endswith((":", "："))

    def extend(self, text: str, place: int = -1) -> None:
        draft = self.rules.drafts[place]
        self.rules.drafts[place] = replace(draft, body=markdown.storable(f"{draft.body}\n\n{text}"))

    def illustrate(self, label: Block, example: Block) -> bool:
        """An example under a label such as "Do:" or "Bad:" belongs to the rule above it."""
        words = wording.plain(label.text).strip(" :")
        if not (_EXAMPLE_LABEL.fullmatch(words) or (label.text.strip() and not words)):
            return False
        if self._is_open:
            self.extend(f"{label.text}\n\n{example.text}")
        else:
            self._add(label.line, f"{label.text}\n\n{example.text}")
        return True

    def _leave_out(self, line: int, text: str, reason: str) -> None:
        self._is_open = False
        self.rules.leave_out(line, text, reason)

    def prose(self, block: Block, example: str = "") -> bool:
        """Keep a paragraph that instructs, with what it introduces; say whether it was kept."""
        text = _unwrap(block.text)
        follows_list = self._last_list and self._last_list.stop == len(self.rules.drafts)
        if follows_list and wording.amends_several(text):
            for place in self._last_list:
                self.extend(text, place)
            return not example
        if self._is_open and (_belongs_to_last(text) or self._may_qualify_last(text)):
            self.extend(f"{text}\n\n{example}")
            return True
        if text.rstrip("*_").endswith((":", "：")) and not example:
            self._label = text.replace("**", "") if wording.forbids(text) else ""
        elif self._label and not wording.is_firm(text):
            self._add(block.line, f"{text}\n\n{example}", self._label)
            return True
        if wording.is_placeholder(text):
            self._leave_out(block.line, text, "a placeholder")
        elif not example and not _LINK.sub("", text).strip():
            self._leave_out(block.line, text, "a link")
        elif not (wording.instructs(text) or wording.is_other_language(text)):
            self._leave_out(block.line, text, "prose that gives no instruction")
        elif wording.is_signpost(text) or (text.endswith(":") and not example):
            self._leave_out(block.line, text, "an introduction")
        else:
            self._add(block.line, f"{text}\n\n{example}")
            self._is_paragraph = True
            return True
        return False

    def _may_qualify_last(self, text: str) -> bool:
        """A short remark under a rule, such as "Fixtures are exempt", is not safe to drop."""
        may_be_rule = wording.instructs(text) or wording.is_other_language(text)
        is_remark = len(text) <= MAX_REMARK_CHARACTERS and not may_be_rule
        is_other = text.rstrip("*_").endswith((":", "：")) or not _LINK.sub("", text).strip()
        return (
            self._is_paragraph and is_remark and not is_other and not wording.is_placeholder(text)
        )

    def introduced(self, intro: Block | None, block: Block) -> None:
        """Read a list, and the paragraph that leads into it if there is one."""
        lead = self._lead(intro) if intro else ""
        line = intro.line if intro else block.line
        if intro and not self._is_under_outer_label(intro.text):
            self._outer_label = ""
        whole = f"{lead}\n\n{block.text}".strip()
        if wording.names_reasons(lead) and self._is_open:
            self.extend(whole)
        elif wording.names_reasons(lead) and not _instructs_throughout(block):
            self._leave_out(line, whole, "a description")
        elif lists.is_whole(self.section.heading, lead, block):
            if self.rules.drafts and line_of(self.rules.drafts[-1]) == line:
                line = block.line  # The paragraph's earlier sentences have that line.
            if lead:
                self._add(line, whole)
            else:
                self._add(line, whole, title=self.section.heading or None)
        else:
            self._bullets(block, lead)

    def _lead(self, intro: Block) -> str:
        """The sentences that lead into a list. Those before them are read as a paragraph."""
        *earlier, last = sentences(_unwrap(intro.text)) or [""]
        pointing = [number for number, sentence in enumerate(earlier) if _points_down(sentence)]
        first = pointing[0] if pointing else len(earlier)
        if earlier[:first]:
            self.prose(replace(intro, text=" ".join(earlier[:first])))
        lead = " ".join([*earlier[first:], last])
        if _BOLD_LEAD.fullmatch(lead):
            lead = lead.replace("**", "")
        return lead.rstrip(":：.") + ":" if lead else ""

    def _is_under_outer_label(self, label: str) -> bool:
        """Until a label says the opposite, or is written unlike those before it."""
        is_alike = _form(label) == _form(self._first_inner_label)
        words = wording.plain(label).strip(" :")
        return is_alike and not (wording.urges(label) or _EXAMPLE_LABEL.fullmatch(words))

    def _bullets(self, block: Block, lead: str) -> None:
        self._label = ""
        first = len(self.rules.drafts)
        # The labels, such as "Mistake" and "Rule", of the bullets that make up the open entry.
        parts: list[str] = []
        for item in block.items():
            text = _unwrap(item.text)
            label = wording.label_of(text)
            is_part = wording.names_a_part(label)
            is_next_part = is_part and parts and label not in parts
            if self._is_open and (_belongs_to_last(text) or is_next_part):
                self.extend(text)
                parts.append(label)
            elif reason := self._not_a_rule(text, lead):
                self._leave_out(item.line, text, reason)
            else:
                self._add(item.line, text, lead)
                parts = [label] if is_part else []
        self._last_list = range(first, len(self.rules.drafts))
        self._is_paragraph = False

    def _not_a_rule(self, text: str, lead: str) -> str | None:
        if not re.search(r"\w", text):
            return "empty"
        if wording.is_placeholder(text):
            return "a placeholder"
        if self._outer_label or wording.instructs(text) or wording.instructs(lead):
            return None
        lines = [markdown.unbulleted(line) for line in text.split("\n")]
        if all(_LINK.match(line) for line in lines[1:] or lines):
            return "a link"
        if _PATH.match(text) and not wording.is_firm(self.section.heading):
            return "a file or folder listing"
        return "a description" if self._is_descriptive() else None

    def _is_descriptive(self) -> bool:
        """Whether a heading such as "Tech stack" is over it, with none about rules in between."""
        if wording.names_reasons(self.section.heading) and len(self.section.heading.split()) == 1:
            return True
        for section in self.section.lineage():
            heading = section.heading
            if wording.describes(heading) and (section is self.section or not section.is_title):
                return True
            if wording.names_rules(heading) or wording.forbids(heading) or wording.is_firm(heading):
                return False
        return False

    def _add(self, line: int, text: str, lead: str = "", *, title: str | None = None) -> None:
        if found := _GRADUATED.match(text):
            self._add_graduated(line, text[found.end() :], found[1])
            return
        says_enough = len(lead.split()) > 3 and not _POINTING.search(wording.plain(lead))
        context = lead
        if not says_enough and (topic := self._topic(f"{lead} {text}")):
            context = f"{topic}: {lead}".rstrip()
        context = self._with_governing(context, text)
        gap = "\n\n" if _starts_block(text) else " "
        body = (context + gap + text).strip()
        category = wording.category(body)
        title = title or _bold_title(text) or _own_title(text, body)
        self.rules.add(line, body, title=title, category=category, date=self.date)
        self.rules.contexts[line] = context
        self._is_open, self._is_paragraph = True, False

    def _add_graduated(self, line: int, text: str, category: str) -> None:
        """It was a rule of its own before, so it needs no heading to stand alone."""
        self.rules.add(line, text, category=category, date=self.date)
        self.rules.contexts[line] = ""
        self._is_open = True

    def _with_governing(self, context: str, text: str) -> str:
        """However far above, a heading that forbids or limits what is under it is never lost."""
        headings = [section.heading for section in self.section.lineage()]
        for above in [self._outer_label, *headings, self.section.tag]:
            heading = above.replace("\\", "").rstrip(":：")
            is_said = heading in context or (wording.forbids(heading) and wording.is_firm(text))
            if not is_said and (wording.forbids(heading) or wording.qualifies(heading)):
                context = f"{heading}: {context}".rstrip()
        # A cross alone is easily missed, by a reader and by a search for conflicts.
        return re.sub(r"^([❌🚫⛔✗✘❎👎]\ufe0f?):", r"\1 Do not:", context)

    def _topic(self, text: str) -> str:
        """As much of the headings as the text needs in order to stand alone."""
        headings: list[str] = []
        said = wording.topic_words(wording.plain(text))
        for section in self.section.lineage():
            heading = section.heading.replace("\\", "").rstrip(":：")
            words = wording.topic_words(heading)
            if not words or wording.describes(heading):
                continue
            is_long_title = section.is_title and (len(words) > 1 or len(heading.split()) > 2)
            if is_long_title and (headings or wording.instructs(text)):
                break
            # The title of a project's own file is only its name.
            is_project = section.is_title and self.rules.name.lower() in _PROJECT_FILES
            if headings and (is_project or len(heading.split()) > 3):
                break
            # "Do not" turns a bullet into its opposite, even one that has those words elsewhere.
            if not words <= said or (wording.is_firm(heading) and not wording.is_firm(text)):
                headings.insert(0, heading)
            # The heading above may say where it holds, as "Windows" does over "Shell scripts".
            if len(headings) == 2:
                break
        return " / ".join(headings)


def _introduces(block: Block) -> bool:
    text = block.text.strip()
    is_label = _BOLD_LEAD.fullmatch(text) and not text.endswith(".**")
    points_down = any(map(_points_down, sentences(text)))
    return bool(is_label or points_down) or text.rstrip("*_").endswith((":", "："))


def _is_outer_label(block: Block, following: Block) -> bool:
    """Whether a label that forbids or limits stands straight over the label of a list."""
    label = _unwrap(block.text)
    # A long "When…" only introduces the lists, whose own labels say when each holds.
    governs = wording.forbids(label) or (wording.qualifies(label) and len(label.split()) <= 6)
    return governs and len(sentences(label)) == 1 and _introduces(following)


def _form(label: str) -> tuple[bool, bool]:
    return label.startswith("**"), label.rstrip("*").endswith((":", "："))


def _belongs_to_last(text: str) -> bool:
    return wording.amends(text) or wording.names_reasons(wording.label_of(text))


def _instructs_throughout(block: Block) -> bool:
    return all(wording.instructs(item.text) for item in block.items())


def _points_down(sentence: str) -> bool:
    """Whether it forbids what follows it."""
    points = re.search(r"\b(?:following|below|these)\b[^.]{0,20}[.!]$", sentence)
    return bool(points) and wording.forbids(sentence)


def _bold_title(text: str) -> str | None:
    """A bold opening that is a phrase of its own, and not just a stressed word."""
    match = _BOLD_LEAD.match(text)
    if not match or " " not in match[1] or (match[2] is None and match[1][-1] not in ".:"):
        return None
    return match[1].rstrip(".: ")


def _own_title(text: str, body: str) -> str | None:
    """Needed when the body's title would be spent on an opening that its siblings share."""
    title = derive_title(text)
    return None if title in derive_title(body) else title


def _starts_block(line: str) -> bool:
    return bool(_BLOCK_START.match(line) or markdown.BULLET.match(line))


def _unwrap(text: str) -> str:
    """The text with its opening paragraph on one line, and out of its block quote."""
    if text.lstrip().startswith(">"):
        text = re.sub(r"^ *> ?", "", text, flags=re.M)
    lines = _ALERT.sub("", text).strip().split("\n")
    opening = [line.strip() for line in takewhile(lambda line: not _starts_block(line), lines)]
    return "\n".join([" ".join(opening), *lines[len(opening) :]]).strip()
