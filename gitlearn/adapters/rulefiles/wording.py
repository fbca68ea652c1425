"""What English wording says about a passage: whether it instructs, and of what kind it is."""

from __future__ import annotations

import re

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
# At the start, or after a label or an opening clause; and not a noun, as in "Test files are…".
_IMPERATIVE = re.compile(
    rf"(?:^|[:;—] |^(?:if|when|whenever|before|after|for|in|to|unless|while)\b[^,]*, )"
    rf"(?:please |only |also |first |then )?"
    rf"(?:(?:{_FIRM}|no)\b|(?:{_VERB}) (?!(?:\w+ )?(?:is|are|was|were|has|have)\b|of\b))"
)
_MODAL = re.compile(
    r"\b(?:must|should|shall|do not|don['’]t|forbidden|prohibited|not allowed|mandatory)\b"
    r"|\b(?:gotcha|pitfall)\b|^(?:important|warning|caution|rule):"
    r"|必须|不要|禁止|务必|应该|ください|しないこと"
)
_WARNING = re.compile(
    r"(?:^|: )(?:never|do not|don['’]t|avoid|no|forbidden|warning|beware)\b|\b(?:must|should) not\b"
    r"|\b(?:gotchas?|pitfalls?|anti-?patterns?|mistakes)\b"
)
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
    return any(_MODAL.search(part) or _IMPERATIVE.search(part) for part in parts)


def is_signpost(text: str) -> bool:
    """Whether it opens by introducing the file, or by pointing at another instruction file."""
    return any(_ABOUT_ITSELF.search(first.casefold()) for first in sentences(text)[:1])


def is_firm(text: str) -> bool:
    """Whether it opens as a standing rule does, and a step of a procedure does not."""
    return bool(re.match(rf"(?:{_FIRM}|prefer|avoid)\b", plain(text)))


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
