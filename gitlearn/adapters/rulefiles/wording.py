"""What English wording says about a passage: whether it instructs, and of what kind it is."""

from __future__ import annotations

import re

from gitlearn.core.relate import wordlists
from gitlearn.core.text import CODE_SPAN, sentences

_VERBS = """
add aim apply ask assume avoid be bump call catch check choose clean commit confirm consider convert
copy create declare default define delete describe document double-check edit enable ensure escape
explain export extract favor favour find fix follow format generate give group handle implement
import include install invoke keep leave let limit load log look maintain make mark match mention
minimize mock move name note open pass pin place prefer prefix preserve provide push put raise read
rebase record refer regenerate rely remember remove rename replace report respect restart return
reuse review run sanitize save search separate set skip sort specify split start state stay stick
stop store tag target tell test throw treat try update use validate verify wait wrap write
"""
_VERB = "|".join(_VERBS.split())
_FIRM = r"always|never|do not|don['’]t"
_OPENING = r"^(?:if|when|whenever|before|after|for|in|to|unless|while)\b.{0,200}?, "
# At the start, or after a label or an opening clause; and not a noun, as in "Test files are…".
_IMPERATIVE = re.compile(
    rf"(?:^|[:;—] |{_OPENING})"
    rf"(?:please |only |also |first |then )?"
    rf"(?:(?:{_FIRM}|no)\b|(?:{_VERB}) (?!(?:\w+ )?(?:is|are|was|were|has|have)\b|of\b))"
    # Its object is the block that follows.
    rf"|{_OPENING}(?:{_VERB}):$"
)
_MODAL = re.compile(
    r"\b(?:must|should|shall|do not|don['’]t|forbidden|prohibited|not allowed|mandatory)\b"
    r"|\b(?:gotcha|pitfall)\b|^(?:important|warning|caution|rule):"
    r"|必须|不要|禁止|务必|应该|ください|しないこと|必ず|こと。|ならない|いけない|반드시|마세요|하세요"
)
_WARNING = re.compile(
    r"(?:^|: )(?:never|do not|don['’]t|avoid|no|forbidden|warning|beware)\b|\b(?:must|should) not\b"
    r"|\b(?:gotchas?|pitfalls?|anti-?patterns?|mistakes)\b"
)
_CROSS = re.compile("[❌🚫⛔✗✘❎👎]|:(?:x|no_entry\\w*):")
_FORBIDDING = re.compile(
    r"\b(?:never|(?:do|must|should) not|not to|don['’]?ts?|avoid|forbidden|prohibited|banned"
    r"|disallowed|stop doing|refrain from|not allowed|anti-?patterns?)\b"
    r"|^(?:bad|wrong|incorrect)\b|禁止|不要"
)
_QUALIFYING = re.compile(
    r"^(?:if|when|unless|only|before|after)\b|\b(?:optional|only|ask first|allowed|nice to have)\b"
)
_URGING = re.compile(r"do|do['’]?s|always|must|required|good|prefer(?:red)?|")
_FIX = re.compile(r"\b(?:fix|workaround|resolution|root cause|solution):")
_TOOL = re.compile(r"\brun(?:ning)?:? `|`[\w./-]+ (?:[\w:.-]+ )*--?\w", re.I)
_PATTERN = re.compile(r"\b(?:always|prefer|must|should|follow)\b")
_GENERIC = """
a additional agent agents ai and assistant basic best claude code coding common conventions copilot
core critical cursor development entries for gemini general global guidance guide guidelines
important instructions journal key learned learning learnings learnt lessons log md misc my notes of
other our practices principles project repo repository required rules standards the tips
"""
_GENERIC_WORDS = frozenset(_GENERIC.split())
_DESCRIBING = re.compile(
    r"\b(?:overview|about|introduction|(?:project|repo|repository|directory|folder) "
    r"(?:structure|layout)|tech(?:nology)? stack|contents|changelog|what changed|licen[cs]e"
    r"|see also|further reading|key files|purpose|this (?:file|document))\b"
)
_RULE_LIST = re.compile(r"\b(?:rules|guidelines|conventions|principles|standards|lessons)\b")
# The labels of the parts of one entry in a log.
_PART = re.compile(
    r"(?:the )?(?:summary|details?|context|problem|issue|symptoms?|error|mistake|(?:root )?cause"
    r"|what happened|why|solution|fix|resolution|(?:suggested )?(?:action|fix)|lesson|learning"
    r"|rule|prevention|takeaway|example|impact|metadata):?"
)
_REASON_LABEL = re.compile(r"(?:why|rationale|reason(?:s|ing)?|because)\b.{0,40}")
_AMENDING = re.compile(
    r"(?:(?:the |one |only )*exceptions?|except|however|otherwise|but)\b"
    r"|(?:note: )?(?:this|that|these|it|none of|the above)\b.{0,30}\bappl(?:y|ies)\b"
)
_ABOUT_ITSELF = re.compile(
    r"^(?:th(?:is|ese) (?:file|document|guide|instruction)s?|use this (?:rule )?when)\b"
    r"|\b(?:see|read|follow|refer to|are in) (?:the )?[`@\[]?(?:agents|claude|gemini)\.md"
)


def plain(text: str) -> str:
    """One lower-case line without emphasis or leading symbols, each code span as a word."""
    text = re.sub(CODE_SPAN, "code", " ".join(text.split())).replace("*", "")
    return re.sub(r"^[\W_]+", "", text).casefold()


def instructs(text: str) -> bool:
    """Whether any sentence tells its reader what to do."""
    parts = (plain(sentence) for sentence in sentences(text))
    is_shouted = re.search(r"\b(?:NEVER|ALWAYS)\b", text) is not None
    return is_shouted or any(_MODAL.search(part) or _IMPERATIVE.search(part) for part in parts)


def is_english_sentence(text: str) -> bool:
    """Whether it is more than a name or a phrase, in the language whose headings can be judged."""
    words = plain(text).split()
    return len(words) >= 4 and not wordlists.FILLER.isdisjoint(w for w in words if len(w) > 2)


def is_other_language(text: str) -> bool:
    """Whether it is a sentence whose wording cannot be judged here, and so must be kept."""
    prose = re.sub(rf"{CODE_SPAN}|\S*[/@]\S*", " ", text).casefold()
    letters = [letter for letter in prose if letter.isalpha()]
    if 2 * sum(letter >= "\u0370" for letter in letters) > len(letters):
        return len(letters) >= 6  # Another script than Latin.
    words = re.findall(r"[^\W\d_]+", prose)
    english = sum(word in wordlists.FILLER for word in words)
    other = sum(word in wordlists.OTHER_FILLER or not word.isascii() for word in words if word[1:])
    return (len(words) >= 4 and other > english) or (len(words) >= 10 and english == 0)


def is_signpost(text: str) -> bool:
    """Whether it opens by introducing the file, or by pointing at another instruction file."""
    return any(_ABOUT_ITSELF.search(first.casefold()) for first in sentences(text)[:1])


def is_firm(text: str) -> bool:
    """Whether it opens as a standing rule does, and a step of a procedure does not."""
    return bool(re.match(rf"(?:{_FIRM}|prefer|avoid)\b", plain(text)))


def forbids(label: str) -> bool:
    """Whether what stands under a heading or label is what not to do."""
    has_both = re.search(r"✅|\b(?:do['’]?s|good)\b", label.casefold())
    return not has_both and bool(_CROSS.search(label) or _FORBIDDING.search(plain(label)))


def qualifies(label: str) -> bool:
    """Whether what stands under it holds only sometimes, or is only allowed."""
    return bool(_QUALIFYING.search(plain(label)))


def is_bare_label(line: str) -> bool:
    """Whether a line of plain text, such as "DO NOT", heads the list below it."""
    words = line.strip(" *_:：")
    is_short = 0 < len(words.split()) <= 5 and words[-1] not in ".!?。" and "`" not in words
    return is_short and (
        forbids(words) or qualifies(words) or bool(_URGING.fullmatch(plain(words)))
    )


def amends(text: str) -> bool:
    """Whether a passage is an exception to the one before it."""
    return bool(_AMENDING.match(plain(text))) and not is_signpost(text)


def amends_several(text: str) -> bool:
    """Whether it speaks of all the rules above it, as "These do not apply to tests" does."""
    return amends(text) and bool(re.match(r"(?:note: )?(?:these|none of|the above)\b", plain(text)))


def label_of(text: str) -> str:
    """The few words before a passage's first colon, made plain. Empty if it has none."""
    label, colon, _ = plain(text).partition(":")
    return label.strip() if colon and len(label.split()) <= 4 else ""


def names_a_part(label: str) -> bool:
    """Whether a label, such as "Mistake" or "Fix", heads only a part of one entry."""
    return bool(_PART.fullmatch(plain(label)))


def names_reasons(label: str) -> bool:
    return bool(_REASON_LABEL.fullmatch(plain(label)))


def names_rules(heading: str) -> bool:
    return bool(_RULE_LIST.search(plain(heading)))


def urges(label: str) -> bool:
    """Whether a label, such as "Do", heads what is wanted."""
    return "✅" in label or bool(_URGING.fullmatch(plain(label).rstrip(":")))


def is_placeholder(text: str) -> bool:
    """Whether it is a template's blank, perhaps after a label."""
    blank = r"\[[^\[\]]{3,}\]|\{\{[^{}]*\}\}|<[^<>=]* [^<>=]*>|TODO|TBD|\.\.\."
    return bool(re.fullmatch(rf"(?:[\w *]{{1,30}}:\**\s*)?[*_]*(?:{blank})[*_.]*", text.strip()))


def topic_words(heading: str) -> set[str]:
    """The words that name a subject. "Important rules" has none."""
    return set(re.findall(r"[^\W\d_]+", heading.casefold())) - _GENERIC_WORDS


def describes(heading: str) -> bool:
    """Whether a heading introduces facts about the project rather than rules."""
    return bool(_DESCRIBING.search(plain(heading)))


def category(text: str) -> str:
    words = plain(text)
    if _FIX.search(words):
        return "error-fix"
    if _WARNING.search(words) or "❌" in text:
        return "warning"
    if _TOOL.search(text):
        return "tool-usage"
    return "pattern" if _PATTERN.search(words) else "tip"
