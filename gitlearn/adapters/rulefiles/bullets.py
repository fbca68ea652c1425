"""Rule files: an entry for each top-level bullet, and for each paragraph that instructs."""

from __future__ import annotations

import re
from dataclasses import replace

from gitlearn.adapters.rulefiles import wording
from gitlearn.adapters.rulefiles.outline import Block, Section
from gitlearn.adapters.rulefiles.result import Rules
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
_RULE_LIST = re.compile(r"\b(?:rules|guidelines|conventions|principles|standards|lessons)\b")


def read_section(section: Section, rules: Rules, date: str | None = None) -> None:
    reader = _Reader(section, rules, date)
    blocks = section.blocks
    index = 0
    while index < len(blocks):
        block = blocks[index]
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        index += 1
        has_example = following is not None and following.kind in ("block_code", "table")
        if block.kind == "list":
            reader.bullets(block)
        elif block.kind in ("block_code", "table") and reader.awaits_example:
            reader.extend(block.text)
        elif block.kind not in ("paragraph", "block_quote"):
            rules.leave_out(block.line, block.text, _REASONS[block.kind])
        elif following and following.kind == "list" and _introduces(block):
            reader.introduced(block, following)
            index += 1
        elif following and has_example and _introduces(block):
            if reader.illustrate(block, following) or reader.prose(block, example=following.text):
                index += 1
        else:
            reader.prose(block)


class _Reader:
    def __init__(self, section: Section, rules: Rules, date: str | None) -> None:
        self.section, self.rules, self.date = section, rules, date
        # Whether the last passage became an entry, to which the next one may belong.
        self._is_open = False
        # A label such as "Never:", which governs the paragraphs below it.
        self._label = ""
        rules.heading = section.heading

    @property
    def awaits_example(self) -> bool:
        return self._is_open and self.rules.drafts[-1].body.rstrip("*").endswith((":", "："))

    def extend(self, text: str) -> None:
        last = self.rules.drafts[-1]
        self.rules.drafts[-1] = replace(last, body=markdown.storable(f"{last.body}\n\n{text}"))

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
        if self._is_open and wording.amends(text):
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
        elif not wording.instructs(text):
            self._leave_out(block.line, text, "prose that gives no instruction")
        elif wording.is_signpost(text) or (text.endswith(":") and not example):
            self._leave_out(block.line, text, "an introduction")
        else:
            self._add(block.line, f"{text}\n\n{example}")
            return True
        return False

    def introduced(self, intro: Block, bullets: Block) -> None:
        *earlier, lead = sentences(_unwrap(intro.text))
        first = next((n for n, each in enumerate(earlier) if _points_down(each)), len(earlier))
        earlier, lead = earlier[:first], " ".join([*earlier[first:], lead])
        if earlier:
            self.prose(replace(intro, text=" ".join(earlier)))
        lead = lead.replace("**", "") if _BOLD_LEAD.fullmatch(lead) else lead
        lead = lead.rstrip(":：.") + ":"
        if self._is_procedure(lead, bullets):
            self._add(intro.line, f"{lead}\n\n{bullets.text}")
        else:
            self.bullets(bullets, lead)

    def bullets(self, block: Block, lead: str = "") -> None:
        self._label = ""
        for item in block.items():
            text = _unwrap(item.text)
            if self._is_open and wording.amends(text):
                self.extend(text)
            elif reason := self._not_a_rule(text, lead):
                self._leave_out(item.line, text, reason)
            else:
                self._add(item.line, text, lead)

    def _is_procedure(self, lead: str, block: Block) -> bool:
        """Numbered steps or parts mean little apart, unlike rules that happen to be numbered."""
        return (
            block.ordered
            and not _RULE_LIST.search(wording.plain(f"{self.section.heading} {lead}"))
            and not any(wording.is_firm(item.text) for item in block.items())
        )

    def _not_a_rule(self, text: str, lead: str) -> str | None:
        if not re.search(r"\w", text):
            return "empty"
        if wording.is_placeholder(text):
            return "a placeholder"
        if wording.instructs(text) or wording.instructs(lead):
            return None
        lines = [markdown.unbulleted(line) for line in text.split("\n")]
        if all(_LINK.match(line) for line in lines[1:] or lines):
            return "a link"
        if _PATH.match(text) and not wording.is_firm(self.section.heading):
            return "a file or folder listing"
        return "a description" if wording.describes(self.section.heading) else None

    def _add(self, line: int, text: str, lead: str = "") -> None:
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
        title = _bold_title(text) or _own_title(text, body)
        self.rules.add(line, body, title=title, category=category, date=self.date)
        self.rules.contexts[line] = context
        self._is_open = True

    def _add_graduated(self, line: int, text: str, category: str) -> None:
        """It was a rule of its own before, so it needs no heading to stand alone."""
        self.rules.add(line, text, category=category, date=self.date)
        self.rules.contexts[line] = ""
        self._is_open = True

    def _with_governing(self, context: str, text: str) -> str:
        """However far above, a heading that forbids or limits what is under it is never lost."""
        for above in [*(section.heading for section in self.section.lineage()), self.section.tag]:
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
    lines = text.strip().split("\n")
    end = next((index for index, line in enumerate(lines) if _starts_block(line)), len(lines))
    return "\n".join([" ".join(line.strip() for line in lines[:end]), *lines[end:]]).strip()
